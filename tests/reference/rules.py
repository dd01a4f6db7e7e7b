"""Says what a rule file must print for a list of events."""

import math
from dataclasses import replace

from .expressions import RowScope, evaluate
from .patterns import matches
from .row import Row
from .stages import apply_stage
from .syntax import parse
from .values import identity


def answer(text, events, until_end=False, budget=math.inf):
    """Maps each printed rule's name to its rows.

    Events are dicts in time order, with whole seconds in `ts` and their stream in `type`
    (`e` if they have none). A pattern that takes more than `budget` tries raises
    TooManyCandidates.
    """
    rows = [Row(event["ts"], event, event.get("type", "e"), place, rank=place)
            for place, event in enumerate(events)]
    clock = events[-1]["ts"]
    printed = {}
    for rule in parse(text):
        own = [with_key(row, rule.keys) for row in rows if row.stream in rule.streams]
        own.sort(key=lambda row: (row.time, row.place))
        if rule.pattern:
            own = matches(rule, own, math.inf if until_end else clock, budget)
        for stage in rule.stages:
            own = apply_stage(stage, rule, own, clock)
        rows += [replace(row, stream=rule.name) for row in own]
        if rule.printed:
            printed[rule.name] = own
    return printed


def with_key(row, keys):
    values = {name: evaluate(node, RowScope(row)) for name, node in keys}
    return Row(row.time, {**row.fields, **values}, row.stream, row.place,
               tuple(map(identity, values.values())), row.rank, ends_window=row.ends_window)
