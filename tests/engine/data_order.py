"""Public files that are out of time order, with no option: ENSUE_DATA names their folder."""

import csv
import gzip
import os
import re
import unittest
from collections import Counter
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import harness


class DataOrder(unittest.TestCase):
    def path(self, name):
        self.assertIn("ENSUE_DATA", set(os.environ), "set ENSUE_DATA to the data folder")
        return Path(os.environ["ENSUE_DATA"], name)

    def run_on(self, path, rules):
        named = ["--format=combined"] if path.name.startswith("access") else []
        return harness.on_any_threads(harness.ensue, "run", "-e", rules, path, *named)

    def assert_order(self, path, times, status=0):
        """`times` has the time of each line that is a record."""
        lines = sorted(times, key=times.get)
        result = self.run_on(path, "FROM e SELECT _line, lag(_line) AS was")
        self.assertEqual((result.status, "so it is sorted" in result.stderr),
                         (status, lines != list(times)), result.stderr)
        self.assertTrue([(row["_line"], row["was"]) for row in result.rows]
                        == list(zip(lines, [None, *lines])))

    def test_the_access_log(self):
        path = self.path("logs/access.log.gz")
        found = (re.fullmatch(r'\S+ \S+ \S+ \[(.*?)\] ".*" (\d+) \S+ ".*" ".*"', line)
                 for line in gzip.decompress(path.read_bytes()).decode().splitlines())
        records = {n: (datetime.strptime(each[1], "%d/%b/%Y:%H:%M:%S %z").timestamp(), each[2])
                   for n, each in enumerate(found, 1) if each}
        # One line is cut short.
        self.assert_order(path, {n: time for n, (time, _) in records.items()}, status=3)
        hours = Counter(time // 3600 for time, status in records.values() if status == "404")
        result = self.run_on(path, "FROM e WHERE status = 404 AGGREGATE count(*) AS n WITHIN 1 h")
        self.assertEqual([row["n"] for row in result.rows], [hours[hour] for hour in sorted(hours)])
        self.assertEqual(hours.total(), 213)

    def test_the_zeek_logs(self):
        for name in "notice", "smtp", "x509":
            path = self.path(f"zeek/{name}.log.gz")
            lines = gzip.decompress(path.read_bytes()).decode().split("\n")
            with self.subTest(name):
                self.assert_order(path, {n: Decimal(line.split("\t")[0])
                                         for n, line in enumerate(lines, 1) if line[:1].isdigit()})

    def test_stocks_that_are_grouped_by_symbol(self):
        path = self.path("stocks/stocks.csv")
        rows = csv.DictReader(path.read_text().splitlines())
        self.assert_order(path, {n: datetime.strptime(row["date"], "%b %d %Y")
                                 for n, row in enumerate(rows, 2)})
