"""Aggregates of lists of numbers against recomputation, of stray text, and of many values."""

import random
import unittest

import harness
from reference.aggregates import aggregate

CALLS = [("sum",), ("avg",), ("min",), ("max",), ("variance",), ("stddev",), ("median",),
         ("quantile", 0.9), ("moments", 2), ("histogram", [2, 5]), ("slope",), ("count",),
         ("first",), ("last",)]
RUNNING = [("ewma", 0.3), ("cusum", 3, 0.5)]


def number(rng):
    return rng.choice([None, rng.randint(0, 9), rng.randint(0, 9), rng.randint(0, 36) / 4 + 0.125])


def draw(rng, count=60):
    """Stretches of single numbers and of lists, with a few lists of another length."""
    events = []
    while len(events) < count:
        length = rng.choice([0, 1, 2, 2, 3])
        for _ in range(rng.randint(1, 12)):
            is_list = length and rng.random() < 0.7
            value = [number(rng) for _ in range(length)] if is_list else number(rng)
            events.append({"ts": len(events), "v": value})
    return events


def items(calls, suffix=""):
    return ", ".join(f"{name}({', '.join(['v', *map(str, rest)])}) {suffix} AS f_{name}"
                     for name, *rest in calls)


def expected(calls, events):
    samples = [(event["ts"], event["v"]) for event in events]
    return {f"f_{name}": aggregate(name, samples, rest) for name, *rest in calls}


class Components(harness.WithFolder):
    def check(self, rule, events, wanted):
        rows = harness.run(rule, events).succeeded().fields
        self.assertEqual(len(rows), len(wanted))
        for row, one in zip(rows, wanted):
            row = harness.without(row, "_window")
            self.assertTrue(harness.close(row, one), f"{rule}\n{events}\n{row}\n{one}")

    def test_over(self):
        for seed in range(20):
            rng = random.Random(seed)
            events, size, offset = draw(rng), rng.randint(1, 9), rng.randint(0, 3)
            calls = rng.choice([CALLS, [("avg",), ("stddev",)], [("sum",)]])
            self.check(f"FROM e SELECT {items(calls, f'OVER {size} s OFFSET {offset} s')}", events,
                       [expected(calls, events[max(0, end - size):max(0, end)])
                        for end in range(1 - offset, len(events) + 1 - offset)])

    def test_over_all(self):
        for seed in range(10):
            events, calls = draw(random.Random(seed), 15), CALLS + RUNNING
            self.check(f"FROM e SELECT {items(calls, 'OVER ALL')}", events,
                       [expected(calls, events[:end + 1]) for end in range(len(events))])

    def test_aggregate(self):
        for seed in range(20):
            rng = random.Random(seed)
            events, within, slide = draw(rng), 6, rng.choice([2, 6, 6])
            calls = rng.choice([CALLS, [("avg",)], [("sum",)]])
            self.check(f"FROM e AGGREGATE {items(calls)} WITHIN {within} s SLIDE {slide} s", events,
                       [expected(calls, events[max(0, start):start + within])
                        for start in range(slide - within, len(events), slide)])

    def test_lists_of_lists(self):
        calls = [call for call in CALLS if call != ("slope",)]
        lists = [draw(random.Random(seed), 4) for seed in range(40)]
        self.check(f"FROM e SELECT {items(calls)}",
                   [{"v": [event["v"] for event in events]} for events in lists],
                   [expected(calls, events) for events in lists])

    def test_checkpoints(self):
        path = self.folder / "events.jsonl"
        path.write_text(harness.jsonl_text(draw(random.Random(1), 30)))
        harness.cut_everywhere(f"a = FROM e SELECT {items(CALLS, 'OVER 4 s OFFSET 1 EVENT')};"
                               f"b = FROM e AGGREGATE {items(CALLS)}, counts(v) AS c WITHIN 5 s",
                               path, only_reloads=True)

    def test_different_lengths_draw_a_warning(self):
        result = harness.run("FROM e SELECT sum(v) OVER 2 EVENTS AS s",
                             [{"v": [1, 2]}, {"v": [1, 2, 3]}, {"v": [1, 1, 1]}]).succeeded()
        self.assertEqual([row["s"] for row in result.rows], [None, None, [2, 3, 4]])
        self.assertIn("lists of 2 and of 3 numbers", result.stderr)

    def test_lists_with_text_are_compared_whole(self):
        result = harness.run("FROM e AGGREGATE max(v) AS best", [{"v": [1, "z"]}, {"v": [2, "a"]}])
        self.assertEqual(result.fields, [{"best": [2, "a"]}])


class StrayText(harness.WithFolder):
    RULE = "FROM e BY k AGGREGATE min(v) AS low, max(v) AS high WITHIN 1 s"

    def extremes(self, values, form):
        events = [{"ts": place, "k": place % 2, "v": value} for place, value in enumerate(values)]
        result = harness.on_any_threads(harness.run, self.RULE, events, form=form).succeeded()
        self.assertEqual([row["low"] for row in result.rows], [row["high"] for row in result.rows])
        return [row["high"] for row in result.rows]

    def test_text_in_a_column_of_numbers_is_skipped(self):
        for form in "csv", "jsonl":
            self.assertEqual(self.extremes(["unknown", 5, "unavailable", "unavailable", 7], form),
                             [None, 5, None, None, 7])

    def test_the_time_field_and_other_dates_are_ordered_together(self):
        rule = """FROM e AGGREGATE min(coalesce(sent, ts)) AS low, max(coalesce(sent, ts)) AS high,
                                   max(if(sent IS NULL, _time, ts)) AS last"""
        for spell in "2025-03-04T{}:00:00Z".format, lambda hour: (1741046400 + hour * 3600) * 1000:
            events = [{"ts": spell(10), "sent": "2025-03-04 09:00"},
                      {"ts": spell(11), "sent": None},
                      {"ts": spell(12), "sent": "2025-03-04 23:00"}]
            result = harness.run(rule, events).succeeded()
            self.assertEqual(result.fields, [{"low": "2025-03-04 09:00", "high": "2025-03-04 23:00",
                                              "last": spell(12)}])
            self.assertEqual(result.stderr, "")

    def test_columns_of_text_and_of_dates_have_extremes(self):
        for values in (["ana", "bo", "cy", 12, "di", "ed"], ["2025-03-03", "2025-01-01"]):
            self.assertEqual(self.extremes(values, "csv"), values)

    def test_checkpoints(self):
        path = self.folder / "events.csv"
        path.write_text("ts,k,v\n1,a,5\n2,b,off\n3,a,off\n")
        self.assertNotIn('"off"', harness.cut_everywhere(self.RULE, path))


class ManyValues(unittest.TestCase):
    def test_quantiles(self):
        rng = random.Random(1)
        shares = [0, 0.25, 0.5, 0.99, 1]
        rule = "FROM e AGGREGATE " + ", ".join(f"quantile(v, {share}) AS q{place}"
                                               for place, share in enumerate(shares))
        for values in ([rng.randint(0, 20) for _ in range(40000)], list(range(40000)), [7] * 50,
                       [rng.random() for _ in range(40000)]):
            row, = harness.run(rule, [{"v": value} for value in values]).succeeded().fields
            wanted = [aggregate("quantile", list(enumerate(values)), [share]) for share in shares]
            self.assertTrue(harness.close(list(row.values()), wanted), (row, wanted))

    def test_median_of_integers_that_no_double_tells_apart(self):
        events = [{"v": 2**60 + step} for step in (4, 0, 3, 1, 2)]
        self.assertEqual(harness.run("FROM e AGGREGATE median(v) AS m", events).fields,
                         [{"m": 2**60 + 2}])

    def test_distinct_texts_of_any_length(self):
        rng = random.Random(1)
        values = ["x" * rng.randint(0, 24) + rng.choice("abc") for _ in range(2000)]
        rows = harness.run("FROM e SELECT count_distinct(v) OVER 40 EVENTS AS n",
                           [{"v": value} for value in values]).succeeded().rows
        self.assertEqual([row["n"] for row in rows[39:]],
                         [len(set(values[end - 40:end])) for end in range(40, len(values) + 1)])
