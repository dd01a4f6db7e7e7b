"""Where timers, windows and derived streams meet, in the run and at its end."""

import unittest

import harness


def run(rules, times, *options):
    events = [{"ts": time, "k": "a", "x": time} for time in times]
    return harness.run(rules, events, *options).succeeded()


def timed(result, field):
    return [(row["_time"], row[field]) for row in result.rows]


class Windows(unittest.TestCase):
    def test_a_hold_that_ends_with_a_window_does_not_delay_it(self):
        for stage in ("", "THROTTLE 10 s", "LET c = count(*) OVER 10 s"):
            rules = f"""STREAM a = PATTERN e+ s WITHIN 10 s SLIDE 10 s {stage};
                        FROM a AGGREGATE count(*) AS n WITHIN 20 s"""
            with self.subTest(stage):
                self.assertEqual(timed(run(rules, [1, 15, 25]), "n"), [(20, 2), (40, 1)])

    def test_trends_stream_through_the_rules_that_read_them(self):
        trends = """STREAM a = PATTERN e+ s WHERE s[i].x > s[i-1].x WITHIN 1 h SLIDE 1 h MATCH ALL
                    SELECT len(s) AS n;"""
        limit = ("--max-memory", "16MB")
        self.assertEqual(run(trends + "FROM a WHERE n > 2", range(23), "--limit", 1, *limit).fields,
                         [{"n": 3}])
        self.assertEqual(run(trends + "FROM a AGGREGATE sum(n) AS n", range(18), *limit).fields,
                         [{"n": 18 * 2**17}])

    def test_having_on_a_named_or_long_length_still_counts(self):
        trends = "PATTERN e+ s WHERE s[i].x > s[i-1].x WITHIN 1 h SLIDE 1 h MATCH ALL "
        for stages in ("HAVING len(s) >= 99", "SELECT len(s) AS n HAVING n > 98"):
            self.assertEqual(run(trends + stages, range(100), "--count").fields, [{"count": 101}])

    def test_a_renamed_step_is_still_aggregated_by_its_events(self):
        rule = "PATTERN e+ s WITHIN 10 s SLIDE 10 s LET w = s.x AGGREGATE sum(w) AS n"
        self.assertEqual(timed(run(rule, [1, 3]), "n"), [(10, 4)])

    def test_windows_end_where_time_does(self):
        for rule in ("FROM e AGGREGATE count(*) WITHIN 10 s", "PATTERN e a WITHIN 10 s SLIDE 10 s"):
            self.assertEqual(run(rule, [2**63 - 2], "--count").fields, [{"count": 1}])


class EndOfInput(unittest.TestCase):
    WINDOWS = "STREAM a = FROM e BY k AGGREGATE count(*) AS n WITHIN 30 s SLIDE 10 s;"

    def test_keys_are_forgotten_between_the_last_windows(self):
        result = run(self.WINDOWS + "FROM a BY k FORGET AFTER 5 s AGGREGATE sum(n) AS n", [1])
        self.assertEqual(timed(result, "n"), [(15, 1), (25, 1), (30, 1)])

    def test_an_absence_that_they_pass_is_counted_and_not_reported(self):
        result = run(self.WINDOWS + "PATTERN SEQ(e x, NOT a y) WITHIN 2 s", [1], "--stats")
        self.assertEqual(result.rows, [])
        self.assertIn("1 absence not yet due", result.stderr)

    def test_until_end_dates_a_row_without_regard_to_other_rules(self):
        rules = self.WINDOWS + "FROM e AGGREGATE count(*) AS n"
        self.assertEqual(timed(run(rules, [1], "--until", "end"), "n"), [(1, 1)])

    def test_the_row_for_an_empty_input_is_in_no_window(self):
        rules = "a = FROM e AGGREGATE count(*) AS n; FROM a AGGREGATE sum(n) WITHIN 10 s FILL"
        self.assertEqual(run(rules, []).fields, [{"n": 0}])

    def test_a_fault_past_the_limit_is_none_of_a_strict_run(self):
        self.assertEqual(len(run("FROM e", [1, 2, "x"], "--limit", 1, "--strict").rows), 1)


class Memory(unittest.TestCase):
    def test_the_largest_key_is_the_one_with_the_most_events(self):
        events = [{"ts": 1, "k": "big" if n % 100 == 0 else n} for n in range(60_000)]
        result = harness.run("PATTERN SEQ(e a, e(k = 'none') b) BY k WITHIN 1 h", events,
                             "--max-memory", "8MB")
        self.assertEqual(result.status, 1)
        self.assertIn('its largest key is "big"', result.stderr)
