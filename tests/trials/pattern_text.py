"""A pattern under construction, and its text."""

import math
from dataclasses import dataclass, field

COUNTS = {"": (1, 1), "?": (0, 1), "+": (1, math.inf), "*": (0, math.inf), "{2}": (2, 2),
          "{3}": (3, 3), "{0,2}": (0, 2), "{1,2}": (1, 2), "{1,3}": (1, 3), "{2,3}": (2, 3),
          "{1,}": (1, math.inf), "{2,}": (2, math.inf), "{3,}": (3, math.inf)}


@dataclass
class Step:
    variable: str
    streams: list
    count: str = ""
    condition: str = ""
    negated: bool = False

    @property
    def required(self):
        return not self.negated and COUNTS[self.count][0] > 0

    @property
    def repeated(self):
        return COUNTS[self.count][1] > 1

    def event(self, which):
        """Its `first`, `last` or `i`th event."""
        return f"{self.variable}[{which}]" if self.repeated else self.variable

    def text(self, rng):
        streams = f"({' | '.join(self.streams)})" if len(self.streams) > 1 else self.streams[0]
        condition = f"({self.condition})" if self.condition else ""
        brackets = "[]" if self.repeated and rng.random() < 0.8 else ""
        return f"{'NOT ' * self.negated}{streams}{condition}{self.count} {self.variable}{brackets}"


@dataclass
class Pattern:
    shape: str
    steps: list
    policy: str = ""
    within: str = ""
    by: str = ""
    conjuncts: list = field(default_factory=list)

    @property
    def positive(self):
        return [step for step in self.steps if not step.negated]

    @property
    def is_absence(self):
        return self.shape == "SEQ" and self.steps[-1].negated

    def ids(self):
        """SELECT items that tell every match from every other."""
        return [f"{step.variable}.id AS {step.variable}" for step in self.positive]

    def text(self, rng):
        steps = ", ".join(step.text(rng) for step in self.steps)
        shape = steps if len(self.steps) == 1 else f"{self.shape}({steps})"
        clauses = [f"{word} {body}" for word, body in (
            ("BY", self.by), ("WHERE", " AND ".join(self.conjuncts)),
            ("WITHIN", self.within), ("MATCH", self.policy)) if body]
        if rng.random() < 0.2:
            rng.shuffle(clauses)
        return " ".join(["PATTERN", shape, *clauses])
