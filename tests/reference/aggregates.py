"""Every aggregate, computed afresh from its values. Sums that can cancel are exact."""

import bisect
import math
import statistics
from collections import Counter
from fractions import Fraction

from .values import as_number, identity


def aggregate(name, samples, parameters):
    """`samples` are (time, value) pairs, oldest first."""
    lengths = {len(value) for _, value in samples if isinstance(value, list) and value}
    if lengths and name in BY_COMPONENT:
        return by_component(name, samples, parameters, lengths)
    if name in OF_NUMBERS or name == "slope":
        samples = [(time, as_number(value)) for time, value in samples]
    samples = [(time, value) for time, value in samples if value is not None]
    if not samples:
        return {"count": 0, "count_distinct": 0, "distinct": []}.get(name)
    if name == "slope":
        return slope(samples)
    function = OF_NUMBERS.get(name) or OF_ANY_VALUES[name]
    return function([value for _, value in samples], *parameters)


def by_component(name, samples, parameters, lengths):
    if len(lengths) > 1:
        return None
    return [aggregate(name, [(time, value[place] if isinstance(value, list) else value)
                             for time, value in samples if value != []], parameters)
            for place in range(*lengths)]


def total(values):
    return sum(values) if all(isinstance(value, int) for value in values) else math.fsum(values)


def variance(values):
    return float(statistics.variance(values)) if len(values) > 1 else None


def stddev(values):
    return math.sqrt(variance(values)) if len(values) > 1 else None


def quantile(values, share):
    values = sorted(values)
    place = share * (len(values) - 1)
    below, above = values[math.floor(place)], values[math.ceil(place)]
    return below + (above - below) * float(place % 1)


def moments(values, highest):
    return [total([value**k for value in values]) / len(values) for k in range(1, highest + 1)]


def slope(samples):
    mean_time = Fraction(sum(time for time, _ in samples), len(samples))
    spread = sum((time - mean_time)**2 for time, _ in samples)
    if spread == 0:
        return None
    return float(sum((time - mean_time) * Fraction(value) for time, value in samples) / spread)


def ewma(values, alpha):
    level = values[0]
    for value in values[1:]:
        level = alpha * value + (1 - alpha) * level
    return level


def cusum(values, target, slack):
    upward = downward = 0.0
    for value in values:
        upward = max(0.0, upward + value - target - slack)
        downward = max(0.0, downward + target - value - slack)
    return max(upward, downward)


def histogram(values, edges):
    bins = Counter(bisect.bisect_right(edges, value) for value in values)
    return [bins[place] / len(values) for place in range(len(edges) + 1)]


def counts(values):
    return dict(Counter(map(identity, values)))


OF_NUMBERS = {
    "sum": total,
    "avg": lambda values: total(values) / len(values),
    "variance": variance,
    "stddev": stddev,
    "median": lambda values: quantile(values, 0.5),
    "quantile": quantile,
    "moments": moments,
    "ewma": ewma,
    "cusum": cusum,
    "histogram": histogram,
}

OF_ANY_VALUES = {
    "count": len,
    "count_distinct": lambda values: len(counts(values)),
    "min": min,
    "max": max,
    "first": lambda values: values[0],
    "last": lambda values: values[-1],
    "distinct": lambda values: sorted(set(values)),
    "counts": counts,
    "distribution": lambda values: {key: n / len(values) for key, n in counts(values).items()},
}

BY_COMPONENT = {*OF_NUMBERS, "slope", "min", "max"}
