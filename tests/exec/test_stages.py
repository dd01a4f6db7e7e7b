"""Stages, constants, INPUT and derived streams."""

import unittest

import harness

READINGS = "ts,k,v\n0,a,1\n1,b,9\n2,a,7\n3,a,8\n4,b,\n5,b,6\n12,a,9\n30,a,9\n31,,9\n32,,9\n"


def readings(rules, *options):
    return harness.run(rules, READINGS, *options, form="csv").succeeded()


class Stages(unittest.TestCase):
    def test_which_rows_pass(self):
        table = {
            "WHERE v > 7": [1, 3, 12, 30, 31, 32],
            "WHERE v > 7 WHERE k = 'a'": [3, 12, 30],
            "WHEN v > 5": [1],
            "WHEN coalesce(v, 0) > 5": [1, 5],
            "BY k WHEN v < 9": [0, 5],
            "BY k WHEN v > 5": [1, 2, 31],
            "BY k WHERE v IS NOT NULL WHEN v > 5": [1, 2, 31],
            "BY k FORGET AFTER 9s WHEN v > 5": [1, 2, 30, 31],
            "BY k FORGET AFTER 8s WHEN v > 5": [1, 2, 12, 30, 31],
            "THROTTLE 3s": [0, 3, 12, 30],
            "BY k THROTTLE 12s": [0, 1, 12, 30, 31],
            "BY k WHERE v > 5 THROTTLE 1 min": [1, 2, 31],
            "BY k THROTTLE 1 min WHERE v > 5": [1, 31],
            "BY k FORGET AFTER 10s THROTTLE 1h": [0, 1, 30, 31],
            "BY k SELECT v THROTTLE 1h": [0, 1, 31],
            "BY k, v > 7 THROTTLE 1h": [0, 1, 3, 4, 5, 31],
            "WHERE _line = 3 AND _stream = 'e' AND _source = 'events.csv'": [1],
        }
        for stages, expected in table.items():
            with self.subTest(stages):
                rows = readings(f"FROM e {stages}").rows
                self.assertEqual([row["_time"] for row in rows], expected)

    def test_fields_and_their_order(self):
        event = {"ts": 5, "a": 1, "o": {"p": 2}, "l": [1, None], "odd name": 3}
        table = {
            "SELECT o.p, a + 1, a AS b": [{"p": 2, "a + 1": 2, "b": 1}],
            'select "odd name", A as count': [{"odd name": 3, "count": 1}],
            "SELECT *": [event],
            "SELECT 0 AS z, *": [{"z": 0} | event],
            "SELECT *, 0 AS a": [event | {"a": 0}],
            "LET a = a + 1, b = a * 10": [event | {"a": 2, "b": 20}],
            "BY a + 1 AS key SELECT key": [{"key": 2}],
            "SELECT a AS x LET y = x + 1 SELECT y, x": [{"y": 2, "x": 1}],
            "SELECT _time, a": [{"a": 1}],
            "EXPLODE l AS x SELECT a, x": [{"a": 1, "x": 1}, {"a": 1, "x": None}],
            "EXPLODE a AS x SELECT x": [{"x": 1}],
            "EXPLODE l[2] AS x": [],
            "EXPLODE [o, o] AS x EXPLODE [10, 20] AS y SELECT x.p + y AS z": [{"z": 12},
                                                                              {"z": 22}] * 2,
        }
        for stages, expected in table.items():
            with self.subTest(stages):
                rows = harness.run(f"FROM e {stages}", [event]).succeeded().rows
                self.assertEqual([list(row.items()) for row in rows],
                                 [[("_rule", "rule1"), ("_time", 5), *row.items()]
                                  for row in expected])

    def test_a_number_and_its_text_are_one_key(self):
        events = [{"ts": 0, "k": key} for key in (42, "42", 42.0, "042", 43)]
        result = harness.run("FROM e BY k THROTTLE 1h SELECT k", events)
        self.assertEqual(result.fields, [{"k": 42}, {"k": "042"}, {"k": 43}])


class Constants(unittest.TestCase):
    def test_constants_stand_for_values_durations_and_counts(self):
        rules = ("CONST low = 2; CONST high = low * 3; CONST span = 5s; "
                 "PATTERN e(v > high){low} x BY k WITHIN (span * 2) SELECT x.v")
        self.assertEqual(readings(rules).fields, [{"v": [7, 8]}])
        self.assertEqual(readings(rules, "--set", "span=10s").fields,
                         [{"v": [7, 8]}, {"v": [9, 9]}])
        self.assertEqual(readings(rules, "--set=low=1", "--set", "high=8", "--count").fields,
                         [{"count": 3}])

    def test_set_reads_a_literal_and_else_text(self):
        table = {"5": 5, "-2.5": -2.5, "2min": 120, "true": True, "null": None, "root": "root",
                 "007": "007", "'5'": "5", "[1, 'a']": [1, "a"], "{'a': 1}": {"a": 1},
                 "a=b": "a=b", "": "", "10.0.0.1": "10.0.0.1"}
        for text, expected in table.items():
            with self.subTest(text):
                result = readings("FROM e SELECT c", "--set", f"c={text}", "--limit", 1)
                self.assertEqual(result.fields, [{"c": expected}])

    def test_flags_override_named_inputs_which_override_all(self):
        general = "INPUT (time = 'v', time_unit = 'min', text = ['k', 'ts'], sort = TRUE);"
        named = "INPUT e (time_unit = 's');"
        for statements, options, seconds in ((general, [], 120), (named + general, [], 2),
                                             (named + general, ["--time-unit", "h"], 7200)):
            result = harness.run(statements + "FROM e SELECT ts, _time - '1970-01-01' AS s",
                                 "ts,k,v\n0,a,3\n1,b,2\n", "--limit", 1, *options, form="csv")
            self.assertEqual(result.succeeded().fields, [{"ts": "1", "s": seconds}])

    def test_input_takes_a_duration_and_a_type(self):
        result = harness.run("INPUT (lateness = 2 min, type = 'k'); FROM a SELECT ts",
                             "ts,k\n100,a\n5,b\n0,a\n", form="csv")
        self.assertEqual(result.succeeded().fields, [{"ts": 0}, {"ts": 100}])


class DerivedStreams(unittest.TestCase):
    def test_rows_follow_their_cause_in_file_order(self):
        rules = ("STREAM early = FROM e WHERE ts < 2 LET w = v * 2; FROM early SELECT w; "
                 "both = FROM e, early WHERE ts = 1 SELECT _stream AS w")
        self.assertEqual([(row["_rule"], row["w"]) for row in readings(rules).rows],
                         [("rule2", 2), ("rule2", 18), ("both", "e"), ("both", "early")])

    def test_a_pattern_reads_the_rows_of_another(self):
        rules = ("STREAM rise = PATTERN SEQ(e a, e b) BY k WHERE b.v > a.v WITHIN 10s; "
                 "PATTERN rise{2} r BY k WITHIN 1 min SELECT k, r.b.v, _start")
        self.assertEqual(readings(rules).rows,
                         [{"_rule": "rule2", "_time": 12, "k": "a", "v": [7, 9], "_start": 2}])

    def test_rows_made_from_one_event_are_still_that_event(self):
        pattern = "PATTERN SEQ(x a, x b) WITHIN 1s SELECT a.ts"
        for stream, count in (("FROM e", 0), ("FROM e EXPLODE [1, 2] AS n", 1)):
            result = harness.run(f"STREAM x = {stream}; {pattern}", [{"ts": 0}]).succeeded()
            self.assertEqual(len(result.rows), count)

    def test_forgetting_closes_a_run(self):
        rules = "PATTERN e+ s BY k FORGET AFTER 10s MATCH CONTIGUOUS SELECT k, len(s) AS n"
        self.assertEqual([(row["_time"], row["k"], row["n"]) for row in readings(rules).rows],
                         [(15, "b", 3), (22, "a", 4), (32, "a", 1)])
