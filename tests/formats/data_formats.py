"""Public tables, logs and suites, which are not shipped: ENSUE_DATA names their folder."""

import csv
import gzip
import json
import os
import re
import unittest
from pathlib import Path

import harness

AT_MOST_A_NOTE = r"\A(ensue: note: .*, so it is sorted\n)?\Z"


def lines_of(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()


def as_text(rows):
    return [{name: "" if value is None else str(value) for name, value in row.items()}
            for row in rows]


class DataFormats(unittest.TestCase):
    def files(self, pattern):
        self.assertIn("ENSUE_DATA", set(os.environ), "set ENSUE_DATA to the data folder")
        paths = sorted(Path(os.environ["ENSUE_DATA"]).glob(pattern))
        self.assertTrue(paths, f"{pattern} is missing")
        return paths

    def test_csv_spectrum(self):
        for path in self.files("csv-spectrum/csvs/*.csv"):
            with self.subTest(path.name):
                rows = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_bytes())
                result = harness.ensue("run", "-e", "FROM e", path, "--text", ",".join(rows[0]))
                self.assertEqual(result.succeeded().fields,
                                 [{name: row[name] or None for name in row} for row in rows])

    def test_tables(self):
        for folder in ("stocks", "maintenance", "nab", "transfers", "xes"):
            for path in self.files(f"{folder}/*.csv*"):
                with self.subTest(path.name):
                    time = ["--time", "time:timestamp"] if folder == "xes" else []
                    result = harness.ensue("run", "-e", "FROM e", path, "--to=csv",
                                           "--raw-csv", *time).succeeded()
                    self.assertRegex(result.stderr, AT_MOST_A_NOTE)
                    rows = [row[2:] for row in csv.reader(result.stdout.splitlines())]
                    self.assertTrue(sorted(rows) == sorted(csv.reader(lines_of(path))))

    def test_logs(self):
        table = [
            ("OpenSSH_2k.log", "--format=syslog", 0,
             r".{15} (?P<host>\S+) (?P<program>\w+)\[(?P<pid>\d+)\]: (?P<message>.*)"),
            ("Apache_2k.log", r"--regex=^\[(?<ts>.+?)\] \[(?<level>\w+)\] (?<text>.*)", 0,
             r"\[(?P<ts>.{24})\] \[(?P<level>\w+)\] (?P<text>.*)"),
            ("access.log.gz", "--format=combined", 3,
             r'(?P<ip>\S+) - (?:-|(?P<user>\S+)) \[.*?\] "(?P<method>\w+) (?P<path>\S+) '
             r'(?P<protocol>\S+)" (?P<status>\d+) (?:-|(?P<bytes>\d+)) "(?:-|(?P<referer>.*))" '
             r'"(?:-|(?P<agent>.*))"'),
        ]
        for name, option, status, pattern in table:
            with self.subTest(name):
                path, = self.files(f"logs/{name}")
                result = harness.ensue("run", "-e", "FROM e SELECT *, _line", path, option)
                matches = enumerate((re.fullmatch(pattern, line) for line in lines_of(path)), 1)
                expected = [match.groupdict() | {"_line": n} for n, match in matches if match]
                self.assertEqual(result.status, status)
                self.assertTrue(as_text(sorted(result.fields, key=lambda row: row["_line"]))
                                == as_text(expected))

    def test_zeek_logs_give_the_values_of_their_json_twins(self):
        def values(path):
            result = harness.ensue("run", "-e", "FROM e", path).succeeded()
            self.assertRegex(result.stderr, AT_MOST_A_NOTE)
            # Zeek's JSON leaves out what is unset, and gives every time six decimals.
            return [{name: re.sub(r"(\.\d{3})000Z$", r"\1Z", value).replace(".000Z", "Z")
                     if isinstance(value, str) else value for name, value in row.items()
                     if value is not None and name != "_write_ts"} for row in result.rows]

        for path in self.files("zeek/*.log.gz"):
            with self.subTest(path.name):
                rows = values(path)
                twins = values(path.with_name(path.name.replace(".log", ".json")))
                self.assertEqual(len(rows), sum(line[0] != "#" for line in lines_of(path)))
                self.assertEqual(len(rows), len(twins))
                for row, twin in zip(rows, twins):
                    self.assertEqual(row, twin)

    def test_nested_json_lines(self):
        path, = self.files("logs/nginxplus_status.jsonl.gz")
        self.assertTrue(harness.ensue("run", "-e", "FROM e", path).succeeded().fields
                        == [json.loads(line) for line in lines_of(path)])

    def test_valid_json(self):
        for path in self.files("json-valid/y_*.json"):
            text = '{"v":' + path.read_bytes().decode().replace("\n", " ") + "}"
            for rules in ("FROM e", "FROM e SELECT v"):
                with self.subTest(path.name, rules=rules):
                    self.assertEqual(harness.run(rules, text).succeeded().fields,
                                     [json.loads(text)])
