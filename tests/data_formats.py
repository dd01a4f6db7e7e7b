"""Public suites for CSV and JSON, which are not shipped: ENSUE_DATA names their folder."""

import json
import os
import unittest
from pathlib import Path

import harness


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

    def test_valid_json(self):
        for path in self.files("json-valid/y_*.json"):
            text = '{"v":' + path.read_bytes().decode().replace("\n", " ") + "}"
            for rules in ("FROM e", "FROM e SELECT v"):
                with self.subTest(path.name, rules=rules):
                    self.assertEqual(harness.run(rules, text).succeeded().fields,
                                     [json.loads(text)])
