"""Operators and functions: over constants, which the compiler folds, and over fields."""

import json
import unittest

import harness

BIGGEST = 2**63 - 1
FIELDS = {"i": 7, "r": 2.5, "t": "Grüße", "digits": "42", "n": None, "yes": True, "big": BIGGEST,
          "l": [3, 1, None, 2, 2], "m": {"a": {"b": 5}}, "at": "2024-02-29T23:30:00Z"}
CONSTANTS = """
    CONST i = 7; CONST r = 2.5; CONST t = 'Grüße'; CONST digits = '42'; CONST n = NULL;
    CONST yes = TRUE; CONST big = 9223372036854775807; CONST l = [3, 1, NULL, 2, 2];
    CONST m = {'a': {'b': 5}}; CONST at = '2024-02-29T23:30:00Z';"""

ARITHMETIC = {
    "i + 1": 8, "i - 9": -2, "i * r": 17.5, "i / 2": 3.5, "i % 4": 3, "-i % 4": -3, "i % r": 2.0,
    "-i": -7, "- -r": 2.5, "1 + i * 2": 15, "(1 + i) * 2": 16, "i - 2 - 1": 4, "i / 7 / 2": 0.5,
    "i / 0": None, "i % 0": None, "r / 0.0": None, "r * 1e308": None, "i + n": None, "-n": None,
    "digits + 1": 43, "-digits": -42, "t + 1": None, "yes + 1": 2, "l + 1": [4, 2, None, 3, 3],
    "big + 0": BIGGEST, "big + 1": 2.0**63, "big * 2": 2.0**64, "-big - 2": -2.0**63,
    "(-big - 1) % -1": 0, "-(-big - 1)": 2.0**63, "i + 2 min": 127, "i + 500ms": 7.5,
    "1h + 1 d + 1 week + i": 694807,
}
COMPARISONS = {
    "i = 7.0": True, "i != 7": False, "i <> 8": True, "i < r": False, "i <= 7": True,
    "3 > r": True, "7 >= i": True, "i = n": None, "n != i": None, "digits = 42": True,
    "digits < 100": True, "digits < '100'": True, "t = 1": False, "t != 1": True, "t < 1": None,
    "t > 'G'": True, "t = 'grüße'": False, "yes = TRUE": True, "yes = 'true'": True,
    "big > 9223372036854775806": True, "big < 9223372036854775808": True,
    "l = [3, 1, NULL, 2, 2]": True, "l = [3]": False, "n IS NULL": True, "i IS NULL": False,
    "i IS NOT NULL": True, "i BETWEEN 7 AND 8": True, "i NOT BETWEEN 1 AND r": True,
    "i BETWEEN n AND 8": None, "i BETWEEN n AND 6": False, "i IN (1, 7)": True,
    "i NOT IN (1, 2)": True, "i IN (1, n)": None, "i IN (7, n)": True, "n IN (1)": None,
    "digits IN (42)": True, "i IN ('7')": True, "2 IN l": True, "9 IN l": None, "i IN []": False,
    "'a' IN m": True,
}
LOGIC = {
    "yes AND n": None, "NOT yes AND n": False, "n AND NOT yes": False, "yes OR n": True,
    "n OR yes": True, "NOT yes OR n": None, "NOT n": None, "NOT i = 8": True,
    "yes OR yes AND FALSE": True, "NOT (i - 7)": True, "if(yes, 1, 2)": 1, "if(n, 1, 2)": 2,
    "if(i < 0, 1)": None, "coalesce(n, n, i, 1)": 7, "coalesce(n)": None,
}
NUMBERS = {
    "abs(-i)": 7, "abs(-r)": 2.5, "abs(-big - 1)": 2.0**63, "sqrt(i + 2)": 3.0, "sqrt(-i)": None,
    "ln(exp(r))": 2.5, "ln(i - 7)": None, "exp(i * 1000)": None, "pow(i, 2)": 49.0,
    "pow(-i, r)": None, "floor(r)": 2, "floor(-r)": -3, "ceil(r)": 3, "ceil(i)": 7,
    "round(r)": 3, "round(-r)": -3, "round(i / 3, 2)": 2.33, "round(i * 111, -2)": 800,
    "round(r, n)": None, "least(i, r, n)": 2.5, "greatest(n, i, r)": 7, "least(n, n)": None,
    "greatest(t, 'Z')": "Z", "number(digits)": 42, "number(t)": None, "number('007')": 7,
    "number(yes)": 1, "ABS(digits)": 42, "abs(t)": None,
}
TEXTS = {
    "t || '!' || i": "Grüße!7", "t || n": None, "'x' || i + 1": "x8", "'it''s\\'": "it's\\",
    "text(r)": "2.5", "text(yes)": "true", "text(l)": "[3,1,null,2,2]", "length(t)": 5,
    "length(i * 100)": 3, "lower(t || 'Ä')": "grüßeä", "upper(t)": "GRÜßE",
    "trim(' ' || t || '  ')": "Grüße", "substr(t, 3)": "üße", "substr(t, 2, 2)": "rü",
    "substr(t, -2)": "ße", "substr(t, 9)": "", "substr(t, 0, 2)": "G", "substr(t, 2, -1)": "",
    "contains(t, 'üß')": True, "contains(t, '')": True, "starts_with(t, 'g')": False,
    "ends_with(digits, 2)": True, "split(t || ',,b', ',')": ["Grüße", "", "b"],
    "split(t, '')": ["Grüße"], "t LIKE 'Gr__e'": True, "t LIKE 'g%'": False, "t LIKE '%'": True,
    "t ILIKE '%Ü%E'": True, "t NOT LIKE '%x%'": True, "n LIKE '%'": None,
    "t MATCHES 'r.ß'": True, "t NOT MATCHES '^r'": True, "i MATCHES '^\\d$'": True,
    "extract(t, 'r(.)')": "ü", "extract(t, 'r.')": "rü", "extract(t, '(x)?G')": None,
    "extract(t, '(x)')": None, "cidr('10.1.2.' || i, '10.0.0.0/8')": True,
    "cidr('11.0.0.' || i, ['10.0.0.0/8', '11.0.0.6'])": False,
    "cidr('2001:db8::' || i, '2001:db8::/32')": True, "cidr('10.0.0.7', '10.0.0.' || i)": True,
    "cidr(t, '10.0.0.0/8')": None,
}
TIMES = {
    "hour(at)": 23, "weekday(at)": 4, "date(at)": "2024-02-29", "date(at + 1h)": "2024-03-01",
    "at - '2024-02-29T23:00:00Z'": 1800, "at + r - at": 2.5,
    "date(i)": "1970-01-01", "hour(t)": None, "at + at": None, "at + big": None,
}
COLLECTIONS = {
    "l[1]": 3, "l[-1]": 2, "l[0]": None, "l[6]": None, "l[n]": None, "i[1]": 7, "m.a.b": 5,
    "m['a']['b']": 5, "m.a": {"b": 5}, "m['x']": None, "[i, [r]]": [7, [2.5]],
    "{'b': i, 'a': n}": {"a": None, "b": 7}, "{42: i}[digits]": 7, "len(l)": 5, "len(t)": 1,
    "len(n)": 0, "len(m)": 1, "count(l)": 4, "count_distinct(l)": 3, "distinct(l)": [1, 2, 3],
    "sum(l)": 8, "sum([big, i])": 2.0**63, "avg(l)": 2.0, "min(l)": 1, "max(l)": 3, "first(l)": 3,
    "last(l)": 2, "variance(l)": 2 / 3, "stddev([i, 9, 11])": 2.0, "stddev([i])": None,
    "median(l)": 2.0, "quantile(l, 0.25)": 1.75, "moments(l, 2)": [2.0, 4.5],
    "counts(l)": {"1": 1, "2": 2, "3": 1}, "distribution(l)": {"1": 0.25, "2": 0.5, "3": 0.25},
    "histogram(l, [2, 3])": [0.25, 0.5, 0.25], "sum(n)": None, "count(n)": 0, "distinct(n)": [],
    "sum([digits, t, 1])": 43,
}
NULL_GIVES_NULL = dict.fromkeys(
    [f"{name}(n)" for name in "abs sqrt ln exp floor ceil round number text length lower upper "
                              "trim hour weekday date".split()]
    + [f"{name}({both})" for name in "pow substr contains starts_with ends_with split".split()
       for both in ("n, i", "i, n")] + ["extract(n, 'a')", "cidr(n, '::/0')", "n MATCHES 'a'"])


class Expressions(unittest.TestCase):
    def assert_values(self, table):
        rule = "FROM e SELECT " + ", ".join(f"{text} AS v{i}" for i, text in enumerate(table))
        for rules, event in ((CONSTANTS + rule, {"ts": 0}), (rule, FIELDS)):
            row, = harness.run(rules, [event]).succeeded().fields
            wrong = {text: value for (text, expected), value in zip(table.items(), row.values())
                     if not harness.close(value, expected)}
            self.assertEqual((wrong, len(row)), ({}, len(table)))

    def test_arithmetic(self):
        self.assert_values(ARITHMETIC)

    def test_comparisons_and_logic(self):
        self.assert_values(COMPARISONS | LOGIC)

    def test_functions(self):
        self.assert_values(NUMBERS | TEXTS | TIMES | NULL_GIVES_NULL)

    def test_collections(self):
        self.assert_values(COLLECTIONS)

    def test_a_filter_passes_only_what_is_true(self):
        table = COMPARISONS | {text: LOGIC[text] for text in LOGIC if "(" not in text}
        rules = ";".join(f'"{text}" = FROM e WHERE {text}' for text in table)
        passed = [row["_rule"] for row in harness.run(rules, [FIELDS]).succeeded().rows]
        self.assertEqual(passed, [text for text in table if table[text]])

    def test_filters_on_a_column_of_mixed_kinds(self):
        values = [1, 2, 2.0, 2.5, "2", "x", None, 10**30]
        events = [{"id": place, "v": value} for place, value in enumerate(values)]
        table = {"v = 2": [1, 2, 4], "v != 2": [0, 3, 5, 7], "v > 2": [3, 7],
                 "2.5 >= v": [0, 1, 2, 3, 4], "v = '2'": [1, 4], "v = 'x'": [5],
                 "v IN (1, 'x')": [0, 5], "NOT v < 2": [1, 2, 3, 4, 7], "v IS NULL": [6]}
        # Many tests of one field become a single lookup.
        others = "".join(f"; FROM e WHERE v = {100 + i}" for i in range(20))
        for form in ("jsonl", "csv"):
            for condition, expected in table.items():
                with self.subTest(condition, form=form):
                    result = harness.run(f"FROM e WHERE {condition}{others}", events, form=form)
                    self.assertEqual([row["id"] for row in result.succeeded().rows], expected)

    def test_numbers_keep_their_spelling_until_they_are_calculated_with(self):
        table = {"1.10": ("1.10", "1.1"), "1e3": ("1e3", "1000"), "007": ('"007"', "7"),
                 "0.1": ("0.1", "0.1"), "+4915112345678": ('"+4915112345678"', "4915112345678"),
                 "123456789012345678901": ("123456789012345678901", "123456789012345680000")}
        result = harness.run("FROM e SELECT v, v + 0 AS w", "\n".join(["v", *table]), form="csv")
        lines = result.stdout.splitlines()
        for line, (kept, calculated) in zip(lines, table.values(), strict=True):
            self.assertIn(f'"v":{kept},', line)
            self.assertEqual(float(json.loads(line)["w"]), float(calculated))

    def test_times_follow_the_zone(self):
        result = harness.run(
            "FROM e WHERE _time > '2024-03-01' SELECT hour(_time) AS h, weekday(_time) AS w, "
            "date(_time) AS d, _time - 1h AS before", [{"ts": FIELDS["at"]}], "--tz", "Asia/Tokyo")
        self.assertEqual(result.fields, [
            {"h": 8, "w": 5, "d": "2024-03-01", "before": "2024-03-01T07:30:00+09:00"}])

    def test_text_in_place_of_a_number_is_reported_once_and_counted(self):
        result = harness.run("FROM e WHERE v > 1", "v\n2\nN/A\nnone\n", "--stats", form="csv")
        self.assertEqual(result.succeeded().fields, [{"v": 2}])
        warning, summary = result.stderr.splitlines()
        self.assertRegex(warning, r"^events.csv:3: warning: .*'N/A'")
        self.assertIn("2 values with text in place of a number", summary)

    def test_a_runaway_regular_expression_sets_its_event_aside(self):
        result = harness.run(r"FROM e WHERE v MATCHES '^(a+)+\1$'", [{"v": "a" * 60 + "b"}])
        self.assertEqual(result.status, 3)
        self.assertRegex(result.stderr, "^events.jsonl:1: .*passed its work limit")
