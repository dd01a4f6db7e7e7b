"""Cuts a failing trial down to few rules and few events that still fail."""

from dataclasses import replace

# A failure that needs many events would otherwise take thousands of runs.
MOST_RUNS = 400


def complaint(check, trial):
    """What `check` has against the trial, or None."""
    try:
        check(trial)
    except AssertionError as error:
        return str(error)
    return None


def shrink(check, trial):
    names = fewest(list(trial.rules), lambda names: complaint(check, trial.only(names)))
    trial = trial.only(names)
    events = fewest(trial.events, lambda events: complaint(check, replace(trial, events=events)))
    return replace(trial, events=events)


def fewest(items, fails):
    """Drops ever shorter stretches of `items`, until no single one can go."""
    runs = 0
    length = len(items)
    while True:
        length, before = max(1, length // 2), len(items)
        start = 0
        while start < len(items) and runs < MOST_RUNS:
            rest = items[:start] + items[start + length:]
            runs += 1
            if rest and fails(rest):
                items = rest
            else:
                start += length
        if length == 1 and len(items) == before:
            return items
