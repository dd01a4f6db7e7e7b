"""Applies one stage to all the rows that reach it."""

from dataclasses import replace

from .expressions import GroupScope, RowScope, evaluate
from .row import CLOSE, Row, by_key, by_session
from .values import as_list
from .windows import hopping


def apply_stage(stage, rule, rows, clock):
    kind, *parts = stage
    if kind == "WHERE":
        return [row for row, value in zip(rows, column(*parts, rows)) if value is True]
    if kind == "LET":
        return let(*parts, rows)
    if kind == "SELECT":
        return select(*parts, rows)
    if kind == "EXPLODE":
        return explode(*parts, rows)
    if kind == "AGGREGATE WITHIN":
        return list(aggregate_windows(*parts, rule, rows, clock))
    if rule.pattern and rule.pattern.slide:
        return list(aggregate_trends(*parts, rule, rows))
    return list(aggregate_at_end(*parts, rule, rows, clock))


def column(node, rows):
    """An expression's value on each row."""
    histories, values = {}, []
    for row in rows:
        earlier = histories.setdefault((row.key, row.forgotten), [])
        values.append(evaluate(node, RowScope(row, earlier)))
        earlier.append(row)
    return values


def let(items, rows):
    for name, node in items:
        rows = [replace(row, fields={**row.fields, name: value})
                for row, value in zip(rows, column(node, rows))]
    return rows


def select(items, rows):
    columns = {name: column(node, rows) for name, node in items}
    return [replace(row, fields={name: values[place] for name, values in columns.items()})
            for place, row in enumerate(rows)]


def explode(name, node, rows):
    return [replace(row, fields={**row.fields, name: element})
            for row, value in zip(rows, column(node, rows)) for element in as_list(value)]


def summary(items, rule, sample, rows, time):
    """The row for a group, whose key is that of the row `sample`."""
    fields = {name: sample.get(name) for name, _ in rule.keys}
    fields.update((name, evaluate(node, GroupScope(rows))) for name, node in items)
    return Row(time, fields, key=sample.key, rank=time)


def aggregate_windows(items, within, slide, fill, rule, rows, clock):
    for own in by_key(rows).values():
        for start, inside in hopping(own, within, slide, max(clock, own[-1].time)):
            if inside or (fill and start <= clock):
                row = summary(items, rule, own[0], inside, start + within)
                row.fields["_window"] = start
                row.ends_window = True
                row.moment = (row.time, CLOSE)
                if inside and not inside[0].ends_window:
                    row.oldest = (inside[0].place,)
                # Whether the end of input closes a window that no event opened is not stated.
                row.optional = not inside and row.time > clock
                yield row


def aggregate_trends(items, rule, rows):
    groups = {}
    for row in rows:
        groups.setdefault((row.key, row.time), []).append(row)
    for (_, end), own in groups.items():
        row = summary(items, rule, own[0], own, end)
        row.fields["_window"] = end - rule.pattern.within
        row.moment, row.oldest = own[0].moment, own[0].oldest
        yield row


def aggregate_at_end(items, rule, rows, clock):
    if not rows and not rule.keys:
        yield summary(items, rule, Row(clock, {}), [], clock)
    for own in by_session(rows):
        yield summary(items, rule, own[0], own, min(clock, own[0].forgotten))
