"""The worked cases in cases/, against the command and against the reference."""

import json
import unittest

import harness
from harness import ROOT
from reference.rules import answer


class CaseFile:
    """Each line has a `rule`, its `events` and its `rows`, without `_rule` and `_time`."""

    options = ("--type", "type")

    def assert_rows(self, found, expected):
        self.assertCountEqual(found, expected)

    def check_each_case(self, rows_of):
        lines = (ROOT / "tests/cases" / self.file_name).read_text().splitlines()
        self.assertTrue(lines)
        for number, case in enumerate(map(json.loads, lines), 1):
            with self.subTest(line=number, rule=" ".join(case["rule"].split())):
                self.assert_rows(rows_of(case["rule"], case["events"]), case["rows"])

    def check_command(self, form):
        self.check_each_case(lambda rule, events: harness.run(
            rule, events, *self.options, form=form).succeeded().fields)

    def test_json_lines(self):
        self.check_command("jsonl")

    def test_csv(self):
        self.check_command("csv")

    def test_reference(self):
        self.check_each_case(
            lambda rule, events: [row.fields for row in answer(rule, events)["rule1"]])


class Patterns(CaseFile, unittest.TestCase):
    file_name = "patterns.jsonl"


class Trends(CaseFile, unittest.TestCase):
    file_name = "trends.jsonl"


class Windows(CaseFile, unittest.TestCase):
    file_name = "windows.jsonl"
    options = ()

    def assert_rows(self, found, expected):
        self.assertEqual(len(found), len(expected))
        for row, right in zip(found, expected):
            self.assertTrue(harness.close(row, right), f"found {row}, expected {right}")
