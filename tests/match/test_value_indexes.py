"""Indexes agree with the comparisons that they serve, on every kind of value."""

import itertools
import random

from harness import WithFolder, run
from test_values import EPOCH, column
from trials import random_patterns, random_trends
from trials.random_events import dense_input, short_input, with_lists
from trials.rounds import RandomTest

TESTS = ("=", "<", ">=")


class Indexes(WithFolder):
    """A comparison that an index serves accepts the pairs that the same one does without it."""

    @staticmethod
    def events(rng, first, unit):
        def scalar():
            second = first + rng.randrange(8)
            return rng.choice([
                second, second * 1000, str(second * 1000), second * 10**6, second + 0.5, None,
                rng.randrange(3) * 1000, f"2025-01-01T00:00:0{rng.randrange(8)}Z", "9", "10", "u",
                f"1 Jan 2025 00:00:0{rng.randrange(8)}"])

        def value():
            return scalar() if rng.random() < 0.8 else [scalar() for _ in range(rng.randrange(3))]

        return [{"ts": (first + place // 8) * unit, "id": place, "x": value(),
                 "y": value()} for place in range(64)]

    def test_between_events(self):
        rng = random.Random(1)
        sides = ["{}.x", "{}.y", "{}.ts", "{}._time", "{}.ts - {}.x", "{}.id * 1 s"]
        for first, unit, name in (EPOCH, 1, "s"), (EPOCH, 1000, "ms"), (0, 1000, "ms"):
            events = self.events(rng, first, unit)
            tests = [f"{left.replace('{}', 'b')} {test} {right.replace('{}', 'a')}"
                     for left, right, test in itertools.product(sides, sides, TESTS)]
            found = []
            for form in "{}", "coalesce({}, a.id < 0 AND b.id < 0)":
                rules = ";".join(
                    f"r{number} = PATTERN SEQ(e a, e b) WHERE {form.format(test)} WITHIN 1 h "
                    "MATCH ALL" for number, test in enumerate(tests))
                result = run(rules, events, "--time-unit", name, "--count")
                found.append(dict(zip(tests, column(result, "count"))))
            self.assertEqual(*found)


class Lists(RandomTest):
    """Against the brute-force reference."""

    def test_sequences(self):
        self.hold(with_lists(short_input), random_patterns.sequence_rule, rounds=10)

    def test_absences_and_runs(self):
        for rule in random_patterns.negation_rule, random_patterns.contiguous_rule:
            self.hold(with_lists(short_input), rule, rounds=6)

    def test_indexed_sequences(self):
        self.hold(with_lists(dense_input), random_patterns.indexed_rule, rounds=4, budget=5000)

    def test_trends(self):
        self.hold(with_lists(short_input), random_trends.listing_rule("COMPLETE"), rounds=6)
