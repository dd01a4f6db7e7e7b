"""Evaluates expressions. A scope says what names and aggregates refer to."""

from .aggregates import aggregate
from .functions import FUNCTIONS
from .values import OPERATORS, as_list
from .windows import sliding


def evaluate(node, scope):
    kind = node[0]
    if kind == "literal":
        return node[1]
    if kind == "operator":
        return OPERATORS[node[1]](*[evaluate(operand, scope) for operand in node[2]])
    if kind == "list":
        return [evaluate(item, scope) for item in node[1]]
    if kind == "call" and node[1] in FUNCTIONS:
        return FUNCTIONS[node[1]](*[evaluate(argument, scope) for argument in node[2]])
    return getattr(scope, kind)(*node[1:])


def references(node):
    """The (variable, which) of every event that a pattern's condition names."""
    if node[0] == "event":
        return {node[1:3]}
    if node[0] == "before":
        return {(node[1], "i"), (node[2], "i")}
    if node[0] in ("operator", "call"):
        return set().union(*map(references, node[2]))
    return set()


class RowScope:
    """One row, and the rows of its key that reached the stage before it."""

    def __init__(self, row, earlier=()):
        self.row = row
        self.earlier = earlier

    def field(self, name):
        return self.row.get(name)

    def event(self, variable, _which, name):
        bound = self.row.get(variable)
        if isinstance(bound, list):
            return [event.get(name) for event in bound]
        return bound and bound.get(name)

    def call(self, name, arguments):
        if name != "lag":
            return GroupScope([self.row]).call(name, arguments)
        back = evaluate(arguments[1], self) if len(arguments) > 1 else 1
        if back > len(self.earlier):
            return None
        return evaluate(arguments[0], RowScope(self.earlier[-back]))

    def over(self, call, size, offset):
        window = sliding([*self.earlier, self.row], size, offset)
        return None if window is None else evaluate(call, GroupScope(window))


class GroupScope:
    """The rows of a window. An aggregate of a repeated step's field runs over all its events."""

    def __init__(self, rows):
        self.rows = rows

    def call(self, name, arguments):
        samples = [(row.time, value) for row in self.rows
                   for value in as_list(evaluate(arguments[0], RowScope(row)))]
        return aggregate(name, samples, [evaluate(node, self) for node in arguments[1:]])


class MatchScope:
    """The one event that each (variable, which) of a conjunct stands for."""

    def __init__(self, events):
        self.events = events

    def event(self, variable, which, name):
        return self.events[variable, which].get(name)

    def before(self, earlier, later):
        return self.events[earlier, "i"].place < self.events[later, "i"].place
