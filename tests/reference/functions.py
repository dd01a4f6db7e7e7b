"""The scalar functions and distances that the tests use."""

import math

from .values import as_list, as_number, identity


def gaps(left, right):
    if isinstance(left, dict):
        return [abs(left.get(key, 0) - right.get(key, 0)) for key in sorted({*left, *right})]
    return [abs(a - b) for a, b in zip(as_list(left), as_list(right))]


def jaccard(left, right):
    left, right = set(map(identity, left)), set(map(identity, right))
    return 1 - len(left & right) / len(left | right) if left or right else 0


def absolute(value):
    number = as_number(value)
    return None if number is None else abs(number)


def null_on_null(function):
    return lambda *arguments: None if None in arguments else function(*arguments)


FUNCTIONS = {
    "abs": absolute,
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "len": lambda value: len(as_list(value)),
    "manhattan": null_on_null(lambda a, b: sum(gaps(a, b))),
    "euclidean": null_on_null(lambda a, b: math.hypot(*gaps(a, b))),
    "chebyshev": null_on_null(lambda a, b: max(gaps(a, b))),
    "jaccard": null_on_null(jaccard),
}
