"""ensue test"""

import unittest

import harness
from harness import ROOT

EXAMPLES = ROOT / "examples"
UNPAID = "unpaid = PATTERN SEQ(order o, NOT payment p) BY id WITHIN 15 min;\n"
LATE = "GIVEN order [{'ts': 0, 'id': 1, 'total': 5}] GIVEN payment [{'ts': 1000, 'id': 1}]"


def tested(rules, *options):
    return harness.ensue("test", "-e", rules, *options)


class Tests(unittest.TestCase):
    maxDiff = None

    def passes(self, rules, *options):
        result = tested(rules, *options)
        self.assertEqual((result.status, result.stdout, result.stderr), (0, "1 test passed\n", ""))

    def failure(self, rules):
        result = tested(rules)
        self.assertEqual(result.status, 1, result.stdout + result.stderr)
        return result.stdout

    def test_every_example_has_tests_that_pass(self):
        for path in EXAMPLES.rglob("*.ensue"):
            with self.subTest(path.name):
                self.assertRegex(harness.ensue("test", path).succeeded().stdout,
                                 r"\A\d+ tests? passed\n\Z")

    def test_rows_need_only_the_fields_named(self):
        self.passes(f"{UNPAID} TEST 't' {LATE} EXPECT unpaid "
                    "[{'id': 1, '_time': 900, '_start': 0, 'o': {'total': 5}}]")

    def test_a_misspelt_field_is_pointed_out_though_the_test_passes(self):
        result = tested("r = FROM e WHERE totl > 1; TEST 'a' GIVEN e [{'total': 5}] EXPECT r []")
        self.assertIn("did you mean 'total'?", result.succeeded().stdout)

    def test_advice_names_the_clause_of_a_test(self):
        self.assertIn("UNTIL end moves the clock", self.failure(
            f"{UNPAID} TEST 't' GIVEN order [{{'ts': 0, 'id': 1}}] EXPECT unpaid [{{'id': 1}}]"))

    def test_until(self):
        given = "GIVEN order [{'ts': '2025-01-01T00:00:00Z', 'id': 1}]"
        row = "[{'_time': '2025-01-01T01:15:00+01:00'}]"
        self.passes(f"{UNPAID} TEST 't' {given} EXPECT unpaid []")
        self.passes(f"{UNPAID} TEST 't' {given} UNTIL '2025-01-01T00:14:59Z' EXPECT unpaid []")
        self.passes(f"{UNPAID} TEST 't' {given} UNTIL '2025-01-01T00:15:00Z' EXPECT unpaid {row}")
        self.passes(f"TEST 't' {given} UNTIL end EXPECT unpaid {row}; {UNPAID}")

    def test_hidden_rules_constants_and_options(self):
        self.passes("CONST c = 1; STREAM s = FROM e WHERE v > c; r = FROM s; "
                    "TEST 't' GIVEN e [{'v': 2}, {'v': 4}] REPEAT 2 EXPECT s [{'v': 4}, {'v': 4}]",
                    "--set", "c=3")
        self.passes("INPUT (format = 'csv', columns = 'at,v', delimiter = ';', time = 'at', "
                    "time_unit = 'ms'); r = FROM e THROTTLE 1 s; TEST 't' "
                    "GIVEN e [{'at': 1000}, {'at': 0}, {'at': 999}] EXPECT r [{'at': 0}, {}]")
        self.passes("INPUT (format = 'text', regex = '(?<v>.)', encoding = 'UTF-16'); r = FROM e; "
                    "TEST 't' GIVEN e [{'v': 'é'}] EXPECT r [{'v': 'é'}]")

    def test_each_has_a_fresh_engine(self):
        one = "TEST 't' GIVEN e [{'v': 1}] EXPECT r [{'n': 1}];"
        self.assertEqual(tested(f"r = FROM e SELECT count(*) OVER ALL AS n; {one} {one}").stdout,
                         "2 tests passed\n")

    def test_values(self):
        for value, expected, status in (
            ("0.1 + 0.2", "0.3", 0), ("2", "2.0", 0), ("0.3001", "0.3", 1), ("2", "'2'", 1),
            ("null", "null", 0), ("0", "null", 1), ("[1, 2]", "[1]", 1), ("[]", "[]", 0),
            ("{'a': 1, 'b': 2}", "{'a': 1}", 1), ("9007199254740993", "9007199254740992", 1),
        ):
            with self.subTest(value, expected=expected):
                self.assertEqual(tested(f"r = FROM e SELECT {value} AS x; TEST 't' GIVEN e [{{}}] "
                                        f"EXPECT r [{{'x': {expected}}}]").status, status)

    def test_a_missing_row_comes_with_its_nearest_miss(self):
        self.assertEqual(self.failure(
            "paid = PATTERN SEQ(order o, payment p) BY id WITHIN 15 min;\n"
            f"TEST 'in time' {LATE} EXPECT paid [{{'id': 1}}]"), """\
-e:2: the test 'in time' failed
  paid gave 0 rows, and should give 1
    row 1 is missing: {'id': 1}
  Funnel, for the key 1
    1  event of order, for o
    1  event of payment, for p
    1  attempt, one from each event that can start a match
    0    reached p
    1    expired
    0    became part of a match
    0  rows reported
  Nearest miss, with id = 1
    o  GIVEN order:1 at 0
    p  GIVEN payment:1 came 1 min 40 s after the window closed
  Likeliest cause
    The window is too short: WITHIN is 15 min, and p came 16 min 40 s after the first event.

1 of 1 test failed
""")

    def test_the_miss_may_be_in_a_rule_above(self):
        self.assertIn("v > 5 was false: v = 4", self.failure(
            "STREAM s = FROM e WHERE v > 5; r = FROM s; TEST 't' GIVEN e [{'v': 4}] EXPECT r [{}]"))

    def test_wrong_and_extra_rows(self):
        text = self.failure("r = FROM e SELECT total; TEST 't' "
                            "GIVEN e [{'ts': 1, 'total': 1}, {'ts': 2, 'total': 2}] REPEAT 5 "
                            "EXPECT r [{'total': 2}, {'totl': 1}]")
        self.assertIn("""\
  r gave 10 rows, and should give 2
    row 1: total is 1, and should be 2
    row 2: it has no field 'totl'; did you mean 'total'?
    row 3 was not expected: {'_time': 1, 'total': 1}
""", text)
        self.assertIn("and 5 more", text)

    def test_a_flood_of_rows_is_stopped(self):
        self.assertIn("gave at least", self.failure(
            "r = PATTERN e+ s WITHIN 1 h SLIDE 1 h MATCH ALL SELECT len(s) AS n; "
            "TEST 't' GIVEN e [{'ts': 0}] REPEAT 60 EXPECT r []"))

    def test_events_that_cannot_be_used(self):
        self.assertIn("GIVEN order:2", self.failure(
            f"{UNPAID} TEST 't' GIVEN order [{{'ts': 0}}, {{'ts': 'soon'}}] EXPECT unpaid []"))

    def test_refusals(self):
        for test, words in {
            "": "there is no TEST",
            "TEST 't' GIVEN ordr []": "no rule reads a stream 'ordr'; did you mean 'order'?",
            "TEST 't' EXPECT unpayd []": "there is no rule 'unpayd'; did you mean 'unpaid'?",
            "TEST 't' GIVEN unpaid []": "GIVEN takes the name of an input",
            "TEST 't' EXPECT order []": "EXPECT takes the name of a rule",
            "TEST 't' GIVEN order [1]": "GIVEN takes a list of maps",
            "TEST 't' EXPECT unpaid [] EXPECT unpaid []": "already has an EXPECT",
            "TEST 't' UNTIL 5 min": "UNTIL takes a time",
        }.items():
            with self.subTest(test):
                result = tested(UNPAID + test)
                self.assertEqual(result.status, 2)
                self.assertIn(words, result.stderr)

    def test_a_bad_file_does_not_stop_the_others(self):
        result = harness.ensue("test", "absent.ensue", EXAMPLES / "unpaid.ensue")
        self.assertEqual((result.status, result.stdout), (2, "2 tests passed\n"))
