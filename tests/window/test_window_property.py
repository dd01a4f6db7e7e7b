"""Random sliding aggregates, distances and AGGREGATE stages against recomputation."""

from trials import random_windows as windows
from trials.random_events import NARROW, draw, long_input
from trials.rounds import RandomTest


def series(rng):
    """Equal times, and pauses that empty windows and end sessions."""
    return draw(rng, rng.randint(10, 35), NARROW, (0, 0, 1, 1, 1, 2, 3, 7))


class Sliding(RandomTest):
    def test_aggregates(self):
        self.hold(series, windows.over_rule, rounds=60)

    def test_wide_windows(self):
        self.hold(long_input, windows.wide_over_rule, rounds=8)

    def test_lag(self):
        self.hold(series, windows.lag_rule, rounds=8)

    def test_windows_hold_the_rows_that_reach_their_stage(self):
        self.hold(series, windows.staged_rule, rounds=12)

    def test_distances(self):
        self.hold(series, windows.distance_rule, rounds=20)


class Aggregate(RandomTest):
    def test_tumbling(self):
        self.hold(series, windows.tumbling_rule, rounds=15)

    def test_hopping(self):
        self.hold(series, windows.hopping_rule, rounds=20)

    def test_fill(self):
        self.hold(series, windows.fill_rule, rounds=12)

    def test_sessions(self):
        self.hold(series, windows.session_rule, rounds=15)

    def test_end_of_input(self):
        self.hold(series, windows.final_rule, rounds=10)

    def test_windows_roll_up_into_longer_ones(self):
        self.hold(series, windows.roll_up_rule, rounds=8)
