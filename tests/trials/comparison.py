"""Compares printed rows with the reference's. Each check raises AssertionError."""

import itertools
import json

import harness
from reference.row import CLOSE, by_key

ROWS_SHOWN = 20


def check(found, expected, plain_rules, clock):
    """`expected` maps rule names to rows. `plain_rules` read only inputs, and are in file order."""
    found_by_rule = {name: [] for name in expected}
    for row in found:
        require(row.get("_rule") in expected, f"a row of no printed rule: {row}")
        found_by_rule[row["_rule"]].append(row)
    paired = {name: iter(check_rule(rows, expected[name])) for name, rows in found_by_rule.items()}

    # The end of input goes by rule and not by time, so the windows that it closes are left out.
    require_sorted([row["_time"] for row in found if row["_time"] <= clock], "times of all rules")
    rows = [(row["_rule"], next(paired[row["_rule"]])) for row in found]
    require_sorted([(row.moment, plain_rules.index(name)) for name, row in rows
                    if name in plain_rules and row.moment
                    and (row.time <= clock or row.moment[1] != CLOSE)],
                   "moments and rules")


def check_rule(found, expected):
    """Returns the reference's row for each row found."""
    try:
        rows = pair_up(found, expected)
        require_sorted([row["_time"] for row in found], "times")
        require_sorted([row.occasion for row in rows if row.moment], "moments")
        for own in by_key(rows).values():
            require_sorted([row.rank for row in own], "rows of one key")
        check_order_of_keys(rows)
    except AssertionError as error:
        raise AssertionError(
            f"{error}\nfound:\n{listing(harness.without(row, '_rule') for row in found)}"
            f"\nexpected:\n{listing(map(shown, expected))}") from None
    return rows


def pair_up(found, expected):
    left, rows = list(expected), []
    for row in found:
        fields = harness.without(row, "_rule", "_time")
        place = next((place for place, right in enumerate(left)
                      if is_on_time(row.get("_time"), right)
                      and harness.close(fields, right.fields)), None)
        if place is None:
            raise AssertionError(f"a wrong or extra row: {json.dumps(row)}")
        rows.append(left.pop(place))
    for row in left:
        require(row.optional, f"a missing row: {json.dumps(shown(row))}")
    return rows


def is_on_time(time, row):
    latest = row.time if row.latest_time is None else row.latest_time
    return isinstance(time, (int, float)) and row.time <= time <= latest


def check_order_of_keys(rows):
    """One key must come before another if its events are the older by every reading."""
    for _, together in itertools.groupby((row for row in rows if row.oldest), lambda r: r.moment):
        together = list(together)
        places = {key: [place for row in own for place in row.oldest]
                  for key, own in by_key(together).items()}
        keys = [key for key, _ in itertools.groupby(row.key for row in together)]
        for earlier, later in itertools.combinations(keys, 2):
            require(min(places[earlier]) <= max(places[later]),
                    f"out of order: key {later} has older events than key {earlier}")


def require(condition, complaint):
    if not condition:
        raise AssertionError(complaint)


def require_sorted(values, what):
    for earlier, later in zip(values, values[1:]):
        if earlier > later:
            raise AssertionError(f"out of order: {what}, with {earlier} before {later}")


def shown(row):
    is_exact = row.latest_time in (None, row.time)
    return {"_time": row.time if is_exact else f"{row.time} to {row.latest_time}", **row.fields}


def listing(rows):
    lines = [f"  {json.dumps(row)}" for row in rows]
    if len(lines) > ROWS_SHOWN:
        lines[ROWS_SHOWN:] = [f"  and {len(lines) - ROWS_SHOWN} more"]
    return "\n".join(lines) or "  no rows"
