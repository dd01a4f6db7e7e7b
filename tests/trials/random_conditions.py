"""Draws conditions on one event and between two. An event is named as in `a` or `b[last]`."""

OPERATORS = ("=", "=", "<", "<=", ">", ">=", "!=", "<>")
ORDERINGS = ("<", "<=", ">", ">=")


def on_one(rng, event, spread):
    """`event` is None inside a step's parentheses, where fields have bare names."""
    x, y = (f"{event}.{name}" if event else name for name in rng.sample("xy", 2))
    tag = f"{event}.tag" if event else "tag"
    low, high = rng.randint(0, spread // 2), rng.randint(spread // 2, spread)
    return rng.choice([
        f"{x} > {low}", f"{x} >= {low}", f"{x} < {high}", f"{x} <= {high}", f"{x} != {low}",
        f"{low} < {x}", f"{x} {rng.choice(OPERATORS)} {y}", f"{x} + {y} > {high}",
        f"{x} % 2 = {rng.randint(0, 1)}", f"{x} BETWEEN {low} AND {high + 1}",
        f"{x} IN (1, 2, {high})", f"{x} IS NOT NULL", f"NOT {x} > {high}",
        f"({x} < {low} OR {y} >= {low})", f"({x} IS NULL OR {x} > {low} AND {y} != {high})",
        f"{tag} = 'u'", f"{tag} != 'v'",
    ])


def between(rng, later, earlier, spread):
    form = rng.choices([plain, with_arithmetic, on_times, entangled, compound], [9, 5, 2, 2, 3])[0]
    return form(rng, later, earlier, spread)


def selective(rng, later, earlier, spread):
    """An equality or a range that few pairs pass, which keeps brute force affordable."""
    left, right = f"{later}.{rng.choice('xxy')}", f"{earlier}.{rng.choice('xxy')}"
    margin = rng.randint(spread // 3, 3 * spread // 4)
    above = rng.choice([">", ">="])
    return either_way(rng, *rng.choice([
        (left, "=", right), (left, "=", right), (left, "=", f"{right} + 1"),
        (f"2 * {left}", "=", right), (left, above, f"{right} + {margin}"),
        (f"{right} - {margin}", above, left), (left, above, f"3 * {right}"),
        (f"{right} / 4", above, left), (left, rng.choice(ORDERINGS), right),
    ]))


def either_way(rng, left, operator, right):
    if rng.random() < 0.5:
        return f"{left} {operator} {right}"
    mirrored = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}.get(operator, operator)
    return f"{right} {mirrored} {left}"


def plain(rng, later, earlier, _spread):
    left, right = rng.choice(["xx", "xx", "xx", "yy", "xy", "yx", ("tag", "tag")])
    return either_way(rng, f"{later}.{left}", rng.choice(OPERATORS), f"{earlier}.{right}")


def with_arithmetic(rng, later, earlier, _spread):
    return either_way(rng, term(rng, later), rng.choice(OPERATORS), term(rng, earlier))


def term(rng, event):
    x, y = (f"{event}.{name}" for name in rng.sample("xy", 2))
    return rng.choice([x, x, x, f"{x} + 1", f"{x} - 1", f"2 * {x}", f"{x} * 0.5", f"{x} / 2",
                       f"4 - {x}", f"-{x} + 3", f"{x} % 3", f"{x} + {y}", f"{x} / {y}",
                       f"abs({x} - 2)", f"coalesce({x}, 1)"])


def on_times(rng, later, earlier, _spread):
    later, earlier, seconds = f"{later}._time", f"{earlier}._time", rng.randint(1, 3)
    return either_way(rng, *rng.choice([
        (later, ">", earlier), (later, ">", earlier), (later, "=", earlier),
        (later, rng.choice(ORDERINGS), f"{earlier} + {seconds}"),
        (f"{later} - {earlier}", rng.choice(ORDERINGS), f"{seconds} s"),
    ]))


def entangled(rng, later, earlier, spread):
    """Both events on one side, where no index can serve."""
    return rng.choice([
        f"{later}.x - {earlier}.x {rng.choice(OPERATORS)} 1",
        f"abs({later}.x - {earlier}.y) <= {spread // 3}",
        f"{later}.x + {earlier}.x {rng.choice(OPERATORS)} {spread}",
        f"{later}.x {rng.choice(ORDERINGS)} {earlier}.x + {later}.y - 2",
    ])


def compound(rng, later, earlier, spread):
    first, second = plain(rng, later, earlier, spread), between(rng, later, earlier, spread)
    return rng.choice([
        f"({first} OR {second})", f"({first} OR {on_one(rng, later, spread)})", f"NOT ({first})",
        f"NOT ({first} AND {second})", f"{later}.x BETWEEN {earlier}.x - 1 AND {earlier}.y + 2",
    ])
