"""The scalar functions and distances that the tests use."""

import math
import operator

from .values import as_list, as_number, identity


def gaps(left, right):
    if isinstance(left, dict):
        return [abs(left.get(key, 0) - right.get(key, 0)) for key in sorted({*left, *right})]
    return [abs(a - b) for a, b in zip(as_list(left), as_list(right))]


def jaccard(left, right):
    left, right = set(map(identity, left)), set(map(identity, right))
    return 1 - len(left & right) / len(left | right) if left or right else 0


def minkowski(left, right, power):
    return sum(gap**power for gap in gaps(left, right))**(1 / power)


def jensen_shannon(left, right):
    """The divergence, which is what has bits for a unit, and not its square root."""
    if isinstance(left, dict):
        keys = sorted({*left, *right})
        left, right = ([shares.get(key, 0) for key in keys] for shares in (left, right))
    return sum(share * math.log2(2 * share / (a + b))
               for a, b in zip(left, right) for share in (a, b) if share) / 2


def nearest(metric, trend, references):
    return min(FUNCTIONS[metric](trend, reference) for reference in references)


def absolute(value):
    if isinstance(value, list):
        return [absolute(item) for item in value]
    number = as_number(value)
    return None if number is None else abs(number)


def null_on_null(function):
    return lambda *arguments: None if None in arguments else function(*arguments)


FUNCTIONS = {
    "abs": absolute,
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "if": lambda condition, then, otherwise: then if condition is True else otherwise,
    "len": lambda value: len(as_list(value)),
    "manhattan": null_on_null(lambda a, b: sum(gaps(a, b))),
    "euclidean": null_on_null(lambda a, b: math.hypot(*gaps(a, b))),
    "chebyshev": null_on_null(lambda a, b: max(gaps(a, b))),
    "minkowski": null_on_null(minkowski),
    "jensen_shannon": null_on_null(jensen_shannon),
    "jaccard": null_on_null(jaccard),
    "gaps": null_on_null(gaps),
    "exceeds": null_on_null(lambda own, limits: any(map(operator.gt, own, limits))),
    "nearest": null_on_null(nearest),
}
