"""Operators on values: three-valued logic, text that meets a number, and lists."""

import functools
import math
import operator
import re

DECIMAL = re.compile(r"-?\d+(\.\d+)?")


def as_number(value):
    if not isinstance(value, str):
        return value
    if not DECIMAL.fullmatch(value):
        return None
    return float(value) if "." in value else int(value)


def identity(value):
    """What tells values apart in keys, IN, sets and maps: 42, 42.0 and '42' are one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value)


def as_list(value):
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def rank(item):
    """Orders the elements of two lists, which are numbers, words or null."""
    return (0, 0) if item is None else (2, item) if isinstance(item, str) else (1, item)


def any_of(truths):
    return functools.reduce(either, truths, False)


def compare(test, left, right):
    if left is None or right is None:
        return None
    if isinstance(left, list) != isinstance(right, list):
        if test is operator.ne:
            return negate(compare(operator.eq, left, right))
        return any_of(compare(test, a, b) for a in as_list(left) for b in as_list(right))
    if isinstance(left, list):
        return test([rank(item) for item in left], [rank(item) for item in right])
    if isinstance(left, str) and isinstance(right, str):
        numbers = as_number(left), as_number(right)
        if test not in (operator.eq, operator.ne) and None not in numbers:
            left, right = numbers
    elif isinstance(left, str) or isinstance(right, str):
        left, right = as_number(left), as_number(right)
        if left is None or right is None:
            return {operator.eq: False, operator.ne: True}.get(test)
    return test(left, right)


def calculate(operation, left, right):
    sizes = {len(side) for side in (left, right) if isinstance(side, list)}
    if sizes:
        if len(sizes) > 1 or left is None or right is None:
            return None
        sides = [side if isinstance(side, list) else [side] * min(sizes) for side in (left, right)]
        return [calculate(operation, a, b) for a, b in zip(*sides)]
    left, right = as_number(left), as_number(right)
    if left is None or right is None:
        return None
    if right == 0 and operation in (operator.truediv, remainder):
        return None
    return operation(left, right)


def remainder(left, right):
    """As in SQL, the sign is the dividend's."""
    return type(left + right)(math.fmod(left, right))


def negate(value):
    return None if value is None else not value


def both(left, right):
    if left is False or right is False:
        return False
    return None if left is None or right is None else True


def either(left, right):
    return negate(both(negate(left), negate(right)))


def between(value, low, high):
    return both(compare(operator.ge, value, low), compare(operator.le, value, high))


def among(value, *choices):
    if isinstance(value, list):
        return any_of(among(item, *choices) for item in value)
    return None if value is None else identity(value) in map(identity, choices)


OPERATORS = {
    "=": functools.partial(compare, operator.eq),
    "!=": functools.partial(compare, operator.ne),
    "<": functools.partial(compare, operator.lt),
    "<=": functools.partial(compare, operator.le),
    ">": functools.partial(compare, operator.gt),
    ">=": functools.partial(compare, operator.ge),
    "+": functools.partial(calculate, operator.add),
    "-": functools.partial(calculate, operator.sub),
    "*": functools.partial(calculate, operator.mul),
    "/": functools.partial(calculate, operator.truediv),
    "%": functools.partial(calculate, remainder),
    "NOT": negate,
    "AND": both,
    "OR": either,
    "BETWEEN": between,
    "IN": among,
    "IS NULL": lambda value: value is None,
}
