"""Where windows begin: on Mondays, and from midnight in the zone."""

import unittest
from collections import Counter
from datetime import datetime
from itertools import zip_longest
from zoneinfo import ZoneInfo

import harness

STEP = 300
HOUR = 3600
# Each is a day before the clocks change, if they do.
DAYS = [("Europe/Paris", "2025-03-29"), ("Europe/Paris", "2025-10-25"),
        ("Asia/Kolkata", "2025-03-03"), ("Asia/Kathmandu", "2025-03-03"),
        ("America/St_Johns", "2025-11-01"), ("America/Havana", "2025-03-08"),
        ("America/Havana", "2025-11-01"), ("Australia/Lord_Howe", "2025-04-05"),
        ("Australia/Lord_Howe", "2025-10-04"), ("Pacific/Apia", "2011-12-28")]
FORMS = ["FROM e AGGREGATE count(*) AS n WITHIN {0}",
         "PATTERN e a WITHIN {0} SLIDE {0} MATCH ALL AGGREGATE count(*) AS n"]


def counts_by_start(times, zone, size):
    """A window begins whenever the clock first shows a later multiple of the size."""
    counts, reached, start = Counter(), None, None
    for time in times:
        offset = int(datetime.fromtimestamp(time, ZoneInfo(zone)).utcoffset().total_seconds())
        window = (time + (offset % size if HOUR % size == 0 else offset)) // size
        if reached is None or window > reached:
            reached, start = window, time
        counts[start] += 1
    return list(counts.items())


class Alignment(unittest.TestCase):
    def test_windows_that_divide_a_day(self):
        for zone, day in DAYS:
            midnight = int(datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).timestamp())
            times = range(midnight, midnight + 72 * HOUR, STEP)
            sizes = [minutes * 60 for minutes in (10, 30, 45, 60, 120, 480, 1440)]
            forms = [*FORMS, FORMS[0] + " FILL"]
            rules = "".join(f"r{size}_{place} = {form.format(f'{size} s')};"
                            for size in sizes for place, form in enumerate(forms))
            rows = harness.run(rules, [{"ts": time} for time in times], "--tz", zone)
            for size in sizes:
                for place in range(len(forms)):
                    found = [(row["_window"], row["n"]) for row in rows.rows
                             if row["_rule"] == f"r{size}_{place}"]
                    for pair in zip_longest(found, counts_by_start(times, zone, size)):
                        self.assertEqual(*pair, (zone, day, size, forms[place]))

    def first_window(self, rules, *options):
        """For an event on Wednesday, 5 March 2025."""
        result = harness.run(rules, [{"ts": "2025-03-05T12:00:00Z"}], *options)
        return result.succeeded().rows[0]["_window"]

    def test_weeks(self):
        for form in FORMS:
            for duration, day in [("1 week", "03-03"), ("1w", "03-03"), ("(1 week)", "03-03"),
                                  ("2 weeks", "02-24"), ("7 days", "02-27"), ("168 h", "02-27")]:
                with self.subTest(form=form, duration=duration):
                    self.assertEqual(self.first_window(form.format(duration), "--tz", "Asia/Tokyo"),
                                     f"2025-{day}T00:00:00+09:00")

    def test_weeks_through_constants(self):
        for form in FORMS:
            rules = "CONST one = 1 week; CONST span = one; " + form.format("span")
            self.assertEqual(self.first_window(rules), "2025-03-03T00:00:00Z")
            self.assertEqual(self.first_window(rules, "--set", "one=7d"), "2025-02-27T00:00:00Z")
            self.assertEqual(self.first_window(rules, "--set", "one=2w"), "2025-02-24T00:00:00Z")

    def test_a_slide_in_weeks(self):
        self.assertEqual(self.first_window(FORMS[0].format("5 days SLIDE 1 week")),
                         "2025-03-03T00:00:00Z")
