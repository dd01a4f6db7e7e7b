"""Random patterns against the brute-force reference, twenty in each round."""

from trials import random_patterns as patterns
from trials import random_streams as streams
from trials.random_events import dense_input, long_input, short_input
from trials.rounds import RandomTest


class Patterns(RandomTest):
    def hold(self, *arguments, **options):
        super().hold(*arguments, until_end=0.5, **options)

    def test_sequences(self):
        self.hold(short_input, patterns.sequence_rule, rounds=60)

    def test_conjunctions(self):
        self.hold(short_input, patterns.conjunction_rule, rounds=30)

    def test_negation(self):
        self.hold(short_input, patterns.negation_rule, rounds=60)

    def test_contiguous(self):
        self.hold(short_input, patterns.contiguous_rule, rounds=35)

    def test_no_condition_between_events(self):
        self.hold(short_input, patterns.unlinked_rule, rounds=45)

    def test_streams_derived_by_from(self):
        self.hold(short_input, streams.from_fed_rule, rounds=25)

    def test_streams_derived_by_patterns(self):
        self.hold(short_input, streams.pattern_fed_rule, rounds=25)

    def test_long_inputs_with_short_windows(self):
        self.hold(long_input, patterns.any_rule, rounds=10, budget=3000)

    # An engine scans a few stored events, and only many make it use an index.

    def test_long_windows_with_conditions_between_events(self):
        self.hold(dense_input, patterns.indexed_rule, rounds=16, budget=5000)

    def test_long_windows_with_no_condition_between_events(self):
        self.hold(dense_input, patterns.crowded_rule, rounds=10, budget=3000)
