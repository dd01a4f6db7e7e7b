"""Faults in windowed aggregates that users have reported against other engines."""

import math
import statistics
import unittest
from datetime import datetime, timedelta, timezone

import harness

# Each holds the same ten rows of a series, once it has ten.
TEN_ROWS = ("10 EVENTS", "10 s")


def series(values):
    return [{"ts": time, "x": value} for time, value in enumerate(values)]


def column(rule, events, form="jsonl"):
    return [row["y"] for row in harness.run(rule, events, form=form).succeeded().rows]


class EqualValuesHaveNoDeviation(unittest.TestCase):
    # No double holds these exactly, so their sum divided by n is not the value again.
    VALUES = (0.1, 19.99, 1e9 + 0.1, -123456.789)

    def test_sliding(self):
        for value in self.VALUES:
            events = series([3.7, -250.01, 1e6 / 3] + [value] * 60)
            for size in TEN_ROWS:
                rule = f"FROM t SELECT [stddev(x) OVER {size}, variance(x) OVER {size}] AS y"
                with self.subTest(size, value=value):
                    self.assertEqual(column(rule, events)[12:], [[0, 0]] * 51)

    def test_all_rows_and_hopping(self):
        for value in self.VALUES:
            events = series([value] * 60)
            with self.subTest(value=value):
                self.assertEqual(column("FROM t SELECT stddev(x) OVER ALL AS y", events),
                                 [None] + [0] * 59)
                rule = "FROM t AGGREGATE stddev(x) AS y WITHIN 30 s SLIDE 10 s"
                self.assertEqual(column(rule, events), [0] * 8)


class NotANumberIsSkipped(unittest.TestCase):
    CELLS = ("NaN", "nan", "inf", "-Infinity")

    def check(self, rule, expected):
        for cell in self.CELLS:
            for form in ("csv", "jsonl"):
                with self.subTest(cell, form=form):
                    self.assertEqual(column(rule, series([2, 4, cell, 6, 8, 10]), form), expected)

    def test_sliding(self):
        self.check("FROM t SELECT avg(x) OVER 2 EVENTS AS y", [None, 3, 4, 6, 7, 9])

    def test_all_rows(self):
        self.check("FROM t SELECT avg(x) OVER ALL AS y", [2, 3, 3, 4, 5, 6])

    def test_ewma(self):
        self.check("FROM t SELECT ewma(x, 0.5) OVER ALL AS y", [2, 3, 3, 4.5, 6.25, 8.125])

    def test_end_of_input(self):
        self.check("FROM t AGGREGATE avg(x) AS y", [6])


class SpikeLeavesNoTrace(unittest.TestCase):
    CALM = [(7 * n % 23 + 1) / 1000 for n in range(80)]
    AGGREGATES = {
        "sum(x)": math.fsum,
        "avg(x)": statistics.fmean,
        "variance(x)": statistics.variance,
        "stddev(x)": statistics.stdev,
        "max(x)": max,
        "moments(x, 3)": lambda xs: [statistics.fmean(x**k for x in xs) for k in (1, 2, 3)],
        "slope(x)": lambda xs: statistics.linear_regression(range(len(xs)), xs).slope,
    }

    def check(self, found, recompute, ends):
        """Each window holds the ten values before one of `ends`."""
        self.assertEqual(len(found), len(ends))
        for value, end in zip(found, ends):
            expected = recompute(self.CALM[end - 10:end])
            self.assertTrue(harness.close(value, expected), f"{value} != {expected} at {end}")

    def with_spike(self, place):
        return series(self.CALM[:place] + [1e12] + self.CALM[place + 1:])

    def test_sliding(self):
        for call, recompute in self.AGGREGATES.items():
            for size in TEN_ROWS:
                for place in (0, 14):
                    with self.subTest(call, size=size, place=place):
                        rule = f"FROM t SELECT {call} OVER {size} AS y"
                        found = column(rule, self.with_spike(place))
                        self.check(found[place + 10:], recompute, range(place + 11, 81))

    def test_hopping(self):
        for call, recompute in self.AGGREGATES.items():
            with self.subTest(call):
                rule = f"FROM t AGGREGATE {call} AS y WITHIN 10 s SLIDE 5 s"
                found = column(rule, self.with_spike(14))
                self.check(found[4:-1], recompute, range(25, 81, 5))


class DaysFollowTheCalendar(unittest.TestCase):
    DAILY = "FROM t AGGREGATE count(*) AS n WITHIN 1 day"
    SPRING = ["2024-03-30T00:00:00+01:00", "2024-03-31T00:00:00+01:00",
              "2024-04-01T00:00:00+02:00", "2024-04-02T00:00:00+02:00"]
    AUTUMN = ["2024-11-02T00:00:00-04:00", "2024-11-03T00:00:00-04:00",
              "2024-11-04T00:00:00-05:00", "2024-11-05T00:00:00-05:00"]

    def check(self, zone, rule, midnights, hours):
        """Sends an event an hour from the first midnight to the last, and expects `hours`."""
        start = datetime.fromisoformat(midnights[0]).astimezone(timezone.utc)
        end = datetime.fromisoformat(midnights[-1])
        events = [{"ts": (start + timedelta(hours=n)).isoformat()}
                  for n in range((end - start) // timedelta(hours=1))]
        rows = harness.run(rule, events, "--tz", zone).succeeded().rows
        self.assertEqual([(row["_window"], row["_time"], row["n"]) for row in rows],
                         list(zip(midnights, midnights[1:], hours)))

    def test_short_day(self):
        self.check("Europe/Berlin", self.DAILY, self.SPRING, [24, 23, 24])

    def test_long_day(self):
        self.check("America/New_York", self.DAILY, self.AUTUMN, [24, 25, 24])

    def test_hours_roll_up_into_days(self):
        rule = """FROM t AGGREGATE count(*) AS hourly WITHIN 1 h
                  AGGREGATE sum(hourly) AS n WITHIN 1 day"""
        self.check("America/New_York", rule, self.AUTUMN, [24, 25, 24])

    def test_windows_of_a_pattern(self):
        rule = "PATTERN t a WITHIN 1 day SLIDE 1 day AGGREGATE count(*) AS n"
        self.check("Europe/Berlin", rule, self.SPRING, [24, 23, 24])
