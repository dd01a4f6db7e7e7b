"""Lists every candidate of a pattern among the events of one key."""

import bisect

from .conditions import Conjunct
from .expressions import RowScope, evaluate
from .row import END


class TooManyCandidates(Exception):
    """Brute force would take longer than the caller allows."""


class Search:
    """A candidate is a tuple of (event, step number) pairs in event order."""

    def __init__(self, pattern, budget):
        self.pattern = pattern
        self.steps = pattern.steps
        self.budget = budget
        self.conjuncts = [Conjunct(node, self.steps) for node in pattern.conjuncts]
        self.positive = [n for n, step in enumerate(self.steps) if not step.negated]
        self.negated = [n for n, step in enumerate(self.steps) if step.negated]
        plain = [conjunct for conjunct in self.conjuncts if conjunct.negated_step is None]
        # More events cannot repair a conjunct that failed, unless they change a [last].
        self.tested_early = [conjunct for conjunct in plain if not conjunct.names_last]
        self.tested_late = [conjunct for conjunct in plain if conjunct.names_last]

    def candidates(self, events):
        self.fitting = [[event for event in events if fits(event, step)] for step in self.steps]
        self.fitting_places = [[event.place for event in own] for own in self.fitting]
        places = sorted({event.place for event in events})
        self.next_place = dict(zip(places, places[1:]))
        # Two rows of one input event are one event, so they make one candidate.
        return list({signature(pairs): pairs for pairs in self.grow(())}.values())

    def grow(self, pairs):
        counts = [0] * len(self.steps)
        for _, number in pairs:
            counts[number] += 1
        if pairs and self.is_candidate(pairs, counts):
            yield pairs
        for number in self.open_steps(counts):
            conjuncts = [conjunct for conjunct in self.tested_early if number in conjunct.named]
            for event in self.passing(self.followers(pairs, number), conjuncts, pairs, number):
                yield from self.grow((*pairs, (event, number)))

    def passing(self, events, conjuncts, pairs, number):
        """Those of `events` that the conjuncts allow as the next of step `number`."""
        self.budget -= len(events)
        if self.budget < 0:
            raise TooManyCandidates
        for conjunct in conjuncts:
            events = events and list(filter(conjunct.test_of_next(pairs, number), events))
        return events

    def open_steps(self, counts):
        """The steps that may take the next event."""
        for number in self.positive:
            step = self.steps[number]
            passed = self.pattern.ordered and any(counts[number + 1:])
            if counts[number] < step.most and not passed:
                yield number
            if self.pattern.ordered and counts[number] < step.least:
                return

    def followers(self, pairs, number):
        if not pairs:
            return self.fitting[number]
        after = pairs[-1][0].place
        furthest = (pairs[0][0].time + self.pattern.within, END)
        if self.pattern.policy == "CONTIGUOUS":
            furthest = min(furthest, self.next_place.get(after, after))
        places = self.fitting_places[number]
        return self.fitting[number][bisect.bisect(places, after):bisect.bisect(places, furthest)]

    def is_candidate(self, pairs, counts):
        return (all(counts[number] >= self.steps[number].least for number in self.positive)
                and all(conjunct.holds(pairs) for conjunct in self.tested_late)
                and not any(self.is_hit(pairs, number) for number in self.negated))

    def is_hit(self, pairs, number):
        conjuncts = [conjunct for conjunct in self.conjuncts if conjunct.negated_step == number]
        return bool(self.passing(self.forbidden(pairs, number), conjuncts, pairs, number))

    def forbidden(self, pairs, number):
        """The events of a negated step that lie where they can hit."""
        events = self.fitting[number]
        first, last = pairs[0][0], pairs[-1][0]
        oldest, deadline = last.time - self.pattern.within, first.time + self.pattern.within
        if not self.pattern.ordered:
            own = {event.place for event, _ in pairs}
            return [e for e in events
                    if e.place < last.place and e.time >= oldest and e.place not in own]
        before = [event.place for event, step in pairs if step < number]
        after = [event.place for event, step in pairs if step > number]
        if not before:
            return [e for e in events if e.place < first.place and e.time >= oldest]
        if not after:
            return [e for e in events if e.place > last.place and e.time <= deadline]
        return [e for e in events if before[-1] < e.place < after[0]]


def fits(event, step):
    return event.stream in step.streams and evaluate(step.condition, RowScope(event)) is True


def signature(pairs):
    """A candidate as numbers, which compare from the front: earlier event, then earlier step."""
    return tuple((event.place, number) for event, number in pairs)
