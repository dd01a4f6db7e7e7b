"""The rows of a pattern: candidates, then the policy, then each match's time and order."""

from .candidates import Search, signature
from .policies import POLICIES, last_place
from .row import Row, by_key
from .windows import hopping


def matches(rule, events, clock, budget):
    search = Search(rule.pattern, budget)
    answer_key = window_matches if rule.pattern.slide else running_matches
    return [row for key, own in by_key(events).items() if None not in key
            for row in answer_key(rule, search, own, clock)]


def window_matches(rule, search, events, _clock):
    pattern = rule.pattern
    for start, inside in hopping(events, pattern.within, pattern.slide, events[-1].time):
        for candidate in POLICIES[pattern.policy](search.candidates(inside)):
            row = row_of(rule, candidate, start + pattern.within, (start, signature(candidate)))
            row.fields["_window"] = start
            yield row


def running_matches(rule, search, events, clock):
    pattern = rule.pattern
    is_absence = pattern.ordered and pattern.steps[-1].negated

    def deadline(candidate):
        return candidate[0][0].time + pattern.within

    def standard_order(candidate):
        return deadline(candidate) if is_absence else 0, last_place(candidate), signature(candidate)

    candidates = sorted(search.candidates(events), key=standard_order)
    for candidate in POLICIES[pattern.policy](candidates):
        if is_absence and deadline(candidate) >= clock:
            continue
        time = deadline(candidate) if is_absence else candidate[-1][0].time
        if pattern.policy in ("ONCE", "DISJOINT"):
            rank = standard_order(candidate)
        else:
            # No order is stated, beyond that of the moments when the matches become certain.
            rank = time if is_absence else last_place(candidate)
        row = row_of(rule, candidate, time, rank)
        if pattern.policy == "CONTIGUOUS" and any(s.least < s.most for s in pattern.steps):
            row.latest_time = clock
        yield row


def row_of(rule, candidate, time, rank):
    first, last = candidate[0][0], candidate[-1][0]
    fields = {name: first.get(name) for name, _ in rule.keys}
    fields.update(_start=first.time, _end=last.time)
    for number, step in enumerate(rule.pattern.steps):
        bound = [event for event, own in candidate if own == number]
        fields[step.variable] = bound if step.most > 1 else next(iter(bound), None)
    return Row(time, fields, key=first.key, rank=rank)
