"""Work that is done for many rows at once gives what it gives row by row."""

import operator
import random
import statistics
import unittest

import harness

SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne,
         ">=": operator.ge, ">": operator.gt}
SMALL = [0, 1, 2, 3, 2**31 - 2, 2**31 - 1]
OTHERS = [-1, 2**31, 2**32 + 1, 1.5, None]


def comparisons(rng, count):
    return [(rng.choice("ab"), rng.choice(list(SIGNS)), rng.choice(SMALL + OTHERS[:2]))
            for _ in range(count)]


class Batches(unittest.TestCase):
    def test_arithmetic_conditions(self):
        rng = random.Random(1)
        values = [0, 1, -3, 2.5, -0.25, 1e300, 2**53, 2**53 + 1, 2**62, 94906267, 2**70, None, "7"]
        events = [{"ts": n, **{name: rng.choice(values) for name in "abc"}} for n in range(3000)]
        for condition in ("a + 1 > b", "a - b = c", "abs(a - b) <= 3 * c", "a / b != c",
                          "a * a - 1 >= b + c", "a * b * c < 0.5", "a + b - b = a"):
            # After a LET, a condition sees one row at a time.
            rules = f"""FROM e WHERE {condition} SELECT ts;
                        FROM e LET z = 0 WHERE {condition} SELECT ts"""
            rows = harness.run(rules, events).succeeded().rows
            with self.subTest(condition):
                self.assertGreater(len(rows), 20)
                self.assertEqual([(row["_rule"], row["ts"]) for row in rows],
                                 [(rule, row["ts"]) for row in rows[::2]
                                  for rule in ("rule1", "rule2")])

    def compares_rightly(self, rng, conditions):
        events = [{"ts": n, **{name: rng.choice(OTHERS if rng.random() < 0.0005 else SMALL)
                               for name in "abc"}} for n in range(5003)]
        rules = "".join(
            f"FROM e WHERE {' AND '.join(f'{name} {sign} {limit}' for name, sign, limit in tests)} "
            "SELECT ts;" for tests in conditions)
        expected = [(f"rule{number}", event["ts"]) for event in events
                    for number, tests in enumerate(conditions, 1)
                    if all(event[name] is not None and SIGNS[sign](event[name], limit)
                           for name, sign, limit in tests)]
        for form in "csv", "jsonl":
            rows = harness.run(rules, events, form=form).succeeded().rows
            self.assertTrue([(row["_rule"], row["ts"]) for row in rows] == expected, rules)

    def test_comparisons_of_whole_numbers(self):
        rng = random.Random(3)
        self.compares_rightly(rng, [comparisons(rng, rng.randint(1, 3)) for _ in range(40)])

    def test_rules_for_one_value_each(self):
        rng = random.Random(4)
        for size in 1, 2, 2, 3, 3, 4, 30:
            shared = comparisons(rng, size)
            self.compares_rightly(rng, [[("c", "=", value), *rng.choices(shared, k=2)]
                                        for value in SMALL * 2])

    def test_many_rules_of_which_some_get_many_rows(self):
        rng = random.Random(5)

        def value():
            return int(rng.paretovariate(0.6)) % 40

        events = [{"ts": n, "a": rng.choice([value(), [value(), value(), value()]]),
                   "b": rng.randrange(6), "c": rng.randrange(9)} for n in range(4000)]
        # Low values have enough rules for a second lookup, and some rules are alike.
        tests = [(value(), rng.choice([None, rng.randrange(6)]), rng.choice([0, 4, 7]))
                 for _ in range(150)]
        rules = "".join(f"FROM e WHERE a = {a} AND {'' if b is None else f'b = {b} AND'} c >= {c} "
                        "SELECT ts;" for a, b, c in tests)
        expected = [(f"rule{number}", event["ts"]) for event in events
                    for number, (a, b, c) in enumerate(tests, 1)
                    if a in (event["a"] if isinstance(event["a"], list) else [event["a"]])
                    and b in (None, event["b"]) and event["c"] >= c]
        rows = harness.run(rules, events, form="jsonl").succeeded().rows
        self.assertTrue([(row["_rule"], row["ts"]) for row in rows] == expected)

    def test_deviations(self):
        rng = random.Random(2)
        events = [{"ts": n, "k": rng.randrange(5 + n // 3000),
                   "x": rng.choice([None, 3] + [round(rng.gauss(0, 1), 3)] * 300)}
                  for n in range(9000)]
        windows, expected = {}, []
        for event in events:
            window = windows[event["k"]] = [*windows.get(event["k"], []), event["x"]][-12:]
            xs = [x for x in window if x is not None]
            if len(window) == 12 and event["x"] is not None:
                mean = statistics.fmean(xs)
                if abs(event["x"] - mean) > 2 * statistics.stdev(xs):
                    expected.append({"ts": event["ts"], "mean": mean})
        rule = """FROM e BY k WHERE abs(x - avg(x) OVER 12 EVENTS) > 2 * stddev(x) OVER 12 EVENTS
                  SELECT ts"""
        self.assertEqual(harness.run(rule, events, form="csv").succeeded().fields,
                         [{"ts": row["ts"]} for row in expected])
        rule = """FROM e BY k LET mean = avg(x) OVER 12 EVENTS, spread = stddev(x) OVER 12 EVENTS
                  WHERE abs(x - mean) > 2 * spread SELECT ts, mean"""
        self.assertTrue(harness.close(harness.run(rule, events).succeeded().fields, expected))
