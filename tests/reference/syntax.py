"""Parses the part of the rule language that the tests write. It assumes valid rules.

An expression is a tuple that starts with its kind:
    ("literal", value)                ("field", name)
    ("event", variable, which, name)  ("before", variable, variable)
    ("list", items)                   ("call", name, arguments)
    ("over", call, size, offset)      ("operator", symbol, operands)
"""

import math
import re
from collections import namedtuple

Rule = namedtuple("Rule", "name printed streams keys forget pattern stages")
Pattern = namedtuple("Pattern", "ordered steps conjuncts within slide policy")
Step = namedtuple("Step", "variable streams condition least most negated")
Span = namedtuple("Span", "amount counts_rows")

TOKEN = re.compile(r"\d+\.\d+|\d+|\w+|'[^']*'|<=|>=|!=|<>|\S")
SECONDS = {"s": 1, "min": 60, "h": 3600}
COUNTS = {"+": (1, math.inf), "*": (0, math.inf), "?": (0, 1)}


def parse(text):
    parser = Parser(text)
    rules = []
    while parser.peek():
        rules.append(parser.rule(f"rule{len(rules) + 1}"))
    return rules


def conjuncts_of(node):
    if node[:2] == ("operator", "AND"):
        return [conjunct for side in node[2] for conjunct in conjuncts_of(side)]
    return [node]


class Parser:
    def __init__(self, text):
        self.tokens = TOKEN.findall(text) + ["", ""]
        self.place = 0

    def peek(self, ahead=0):
        return self.tokens[self.place + ahead]

    def take(self):
        self.place += 1
        return self.tokens[self.place - 1]

    def accept(self, *choices):
        return self.take() if self.tokens[self.place] in choices else None

    def expect(self, *choices):
        if self.peek() not in choices:
            raise SyntaxError(f"expected one of {choices}, found {self.peek()!r}")
        return self.take()

    def several(self, read, separator=",", closer=None):
        found = [read()]
        while self.accept(separator):
            found.append(read())
        if closer:
            self.expect(closer)
        return found

    def rule(self, name):
        printed = not self.accept("STREAM")
        if self.peek(1) == "=":
            name = self.take()
            self.take()
        if self.expect("FROM", "PATTERN") == "FROM":
            pattern = None
            streams = self.several(self.take)
            keys, forget = self.by() if self.accept("BY") else ([], math.inf)
        else:
            pattern, keys, forget = self.pattern()
            streams = {stream for step in pattern.steps for stream in step.streams}
        stages = []
        while self.peek() and not self.accept(";"):
            stages.append(self.stage())
        return Rule(name, printed, streams, keys, forget, pattern, stages)

    def by(self):
        keys = self.several(self.item)
        if not self.accept("FORGET"):
            return keys, math.inf
        self.expect("AFTER")
        return keys, self.span().amount

    def pattern(self):
        shape = self.accept("SEQ", "AND")
        if shape:
            self.expect("(")
        steps = self.several(self.step, closer=")") if shape else [self.step()]
        keys, forget, conjuncts, within, slide, policy = [], math.inf, [], math.inf, None, None
        while clause := self.accept("BY", "WHERE", "WITHIN", "MATCH"):
            if clause == "BY":
                keys, forget = self.by()
            elif clause == "WHERE":
                conjuncts = conjuncts_of(self.expression())
            elif clause == "WITHIN":
                within = self.span().amount
                slide = self.span().amount if self.accept("SLIDE") else None
            else:
                policy = f"PER {self.take()}" if self.accept("PER") else self.take()
        keys += [(field[1], field) for node in conjuncts if node[0] == "list" for field in node[1]]
        conjuncts = [node for node in conjuncts if node[0] != "list"]
        policy = policy or ("COMPLETE" if slide else "ONCE")
        return Pattern(shape != "AND", steps, conjuncts, within, slide, policy), keys, forget

    def step(self):
        negated = bool(self.accept("NOT"))
        streams = self.several(self.take, "|", ")") if self.accept("(") else [self.take()]
        condition = self.primary() if self.peek() == "(" else ("literal", True)
        least, most = self.count()
        variable = self.take()
        if self.accept("["):
            self.expect("]")
        return Step(variable, streams, condition, least, most, negated)

    def count(self):
        if not self.accept("{"):
            return COUNTS.get(self.accept(*COUNTS), (1, 1))
        least = most = int(self.take())
        if self.accept(","):
            most = math.inf if self.peek() == "}" else int(self.take())
        self.expect("}")
        return least, most

    def span(self):
        if self.accept("ALL"):
            return Span(math.inf, False)
        amount, unit = int(self.take()), self.take()
        if unit in ("EVENT", "EVENTS"):
            return Span(amount, True)
        return Span(amount * SECONDS[unit], False)

    def stage(self):
        kind = self.expect("WHERE", "HAVING", "LET", "SELECT", "EXPLODE", "AGGREGATE")
        if kind in ("WHERE", "HAVING"):
            return "WHERE", self.expression()
        if kind == "EXPLODE":
            return kind, *self.item()
        items = self.several(self.assignment if kind == "LET" else self.item)
        if kind != "AGGREGATE" or not self.accept("WITHIN"):
            return kind, items
        within = self.span().amount
        slide = self.span().amount if self.accept("SLIDE") else within
        return "AGGREGATE WITHIN", items, within, slide, bool(self.accept("FILL"))

    def assignment(self):
        name = self.take()
        self.expect("=")
        return name, self.expression()

    def item(self):
        node = self.expression()
        return self.take() if self.accept("AS") else node[-1], node

    def chain(self, read, *symbols):
        node = read()
        while symbol := self.accept(*symbols):
            node = ("operator", symbol, [node, read()])
        return node

    def expression(self):
        return self.chain(lambda: self.chain(self.negation, "AND"), "OR")

    def negation(self):
        if self.accept("NOT"):
            return "operator", "NOT", [self.negation()]
        return self.comparison()

    def comparison(self):
        left = self.sum()
        if symbol := self.accept("=", "!=", "<>", "<", "<=", ">", ">="):
            return "operator", symbol.replace("<>", "!="), [left, self.sum()]
        if self.accept("BEFORE"):
            return "before", left[1], self.take()
        if self.accept("BETWEEN"):
            low, _, high = self.sum(), self.expect("AND"), self.sum()
            return "operator", "BETWEEN", [left, low, high]
        if self.accept("IN"):
            self.expect("(")
            return "operator", "IN", [left, *self.several(self.sum, closer=")")]
        if self.accept("IS"):
            negated = self.accept("NOT")
            self.expect("NULL")
            node = ("operator", "IS NULL", [left])
            return ("operator", "NOT", [node]) if negated else node
        return left

    def sum(self):
        return self.chain(lambda: self.chain(self.unary, "*", "/", "%"), "+", "-")

    def unary(self):
        if self.accept("-"):
            return "operator", "-", [("literal", 0), self.unary()]
        node = self.primary()
        if self.accept("OVER"):
            return "over", node, self.span(), self.span() if self.accept("OFFSET") else None
        return node

    def primary(self):
        token = self.take()
        if token == "(":
            return self.several(self.expression, closer=")")[0]
        if token == "[":
            return "list", self.several(self.expression, closer="]")
        if token == "*":
            # Only count(*) gets here, and a value that is never null counts every row.
            return "literal", 1
        if token[0] == "'":
            return "literal", token[1:-1]
        if token[0].isdigit():
            number = float(token) if "." in token else int(token)
            return "literal", number * SECONDS.get(self.accept(*SECONDS), 1)
        return self.named(token)

    def named(self, name):
        which = "i"
        if self.accept("("):
            arguments = self.several(self.expression, closer=")")
            if name == "nearest":
                arguments[0] = ("literal", arguments[0][1])
            if name != "prev":
                return "call", name, arguments
            name, which = arguments[0][1], "prev"
        elif self.accept("["):
            which = "".join(iter(self.take, "]"))
        return ("event", name, which, self.take()) if self.accept(".") else ("field", name)
