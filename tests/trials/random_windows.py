"""Draws rules with OVER, lag, distances and AGGREGATE. Each `_rule` function returns one."""

from . import random_conditions as conditions
from .random_events import NARROW

# Text reaches only the aggregates for which the language says what it does.
NUMERIC = ("v", "v", "x", "x", "2 * v - id % 3")
SCALARS = {
    "count({})": ("*", "v", "x", "tag"),
    "count_distinct({})": ("tag", "v", "j", "id % 4"),
    "sum({})": (*NUMERIC, "id"),
    "avg({})": NUMERIC,
    "min({})": ("v", "x + 0"),
    "max({})": ("v", "x + 0"),
    "first({})": ("v", "id"),
    "last({})": ("v", "id"),
    "variance({})": NUMERIC,
    "stddev({})": NUMERIC,
    "median({})": NUMERIC,
    **{f"quantile({{}}, {share})": NUMERIC for share in (0, 0.25, 0.9, 1)},
    "slope({})": NUMERIC,
}
LISTS = {
    "moments({}, 1)": NUMERIC,
    "moments({}, 3)": NUMERIC,
    "histogram({}, [2])": NUMERIC,
    "histogram({}, [0, 2.5, 4])": NUMERIC,
}
MAPS = {"counts({})": ("tag", "j", "id % 4"), "distribution({})": ("tag", "j", "id % 4")}
SETS = {"distinct({})": ("tag", "v", "id % 12")}
OF_TEXT = {f"{name}({{}})": ("tag",) for name in ("min", "max", "first", "last")}
EVERY = (SCALARS,) * 8 + (LISTS, LISTS, MAPS, MAPS, SETS, OF_TEXT)
RUNNING = {"ewma({}, 0.3)": NUMERIC, "ewma({}, 1)": NUMERIC, "cusum({}, 3, 0.5)": NUMERIC,
           "cusum({}, 1.5, 0)": NUMERIC}


def over_rule(rng, name, longest=6):
    # Aggregates over the same rows may share their state, so some do have the same window.
    shared = window(rng, longest)
    items = [f"{sliding(rng, rng.choice([shared, window(rng, longest)]))} AS f{number}"
             for number in range(rng.randint(1, 3))]
    return f"{name} = {source(rng, forgets=True)} SELECT id, {', '.join(items)};"


def wide_over_rule(rng, name):
    return over_rule(rng, name, longest=45)


def lag_rule(rng, name):
    argument = rng.choice(["v", "tag", "id", "v + id"])
    lag = f"lag({argument}{rng.choice(['', ', 1', ', 2', ', 5'])})"
    later = rng.choice(["lag(id, 3)", "lag(was)", f"count(was) {window(rng, 6)}"])
    return f"{name} = {source(rng, forgets=True)} LET was = {lag} SELECT id, was, {later} AS f;"


def staged_rule(rng, name):
    """A window holds the rows that reach its stage, whether or not it is evaluated for them."""
    test = conditions.on_one(rng, None, NARROW)
    count, total = f"count(v) {window(rng, 4)}", f"sum(id) {window(rng, 4)}"
    stages = rng.choice([
        f"WHERE {test} AND {count} >= 1 SELECT id, {total} AS f",
        f"WHERE {test} OR {total} % 2 = 0 SELECT id, {count} AS f",
        f"WHERE {test} AND lag(id) % 2 = 0 SELECT id",
        f"SELECT id, if({test}, {total}, lag(id)) AS f, coalesce(v, {count}) AS g",
        f"LET t = {total} WHERE {test} SELECT id, t, {total} AS f",
        f"LET t = {total} SELECT id, max(t) {window(rng, 4)} AS f",
        f"SELECT id, v AS u LET f = avg(u) {window(rng, 4)}",
    ])
    return f"{name} = {source(rng)} {stages};"


def distance_rule(rng, name):
    norms = ["manhattan(now, past)", "euclidean(now, past)", "chebyshev(now, past)",
             f"minkowski(now, past, {rng.choice([1, 1.5, 3])})"]
    metric = rng.choice(["manhattan", "euclidean", "chebyshev"])
    trend, distances = rng.choice([
        (call(rng, SCALARS), [*norms, "manhattan(now, 6)", f"nearest({metric}, now, [0, 2.5, 7])"]),
        (call(rng, LISTS), [*norms, "gaps(now, past)"]),
        (call(rng, MAPS), norms),
        (call(rng, SETS), ["jaccard(now, past)"]),
        ("distribution(tag)", ["jensen_shannon(now, past)"]),
        # No difference of two shares comes near enough to a limit for rounding to matter.
        ("histogram(v, [1, 5])", [
            "jensen_shannon(now, past)", "exceeds(gaps(now, past), [0.3137, 0.5171, 0.2319])",
            f"nearest({metric}, now, [[1, 0, 0], [0.2, 0.3, 0.5], [0, 0.5, 0.5]])"]),
    ])
    return (f"{name} = {source(rng)} LET now = {trend} {window(rng, 6)}, "
            f"past = {trend} {window(rng, 6)} SELECT id, {rng.choice(distances)} AS f;")


def tumbling_rule(rng, name):
    return f"{name} = {source(rng)} {aggregate(rng)} WITHIN {rng.randint(1, 12)} s;"


def hopping_rule(rng, name):
    within = rng.randint(2, 12)
    slide = rng.randint(1, within + 2)
    return f"{name} = {source(rng)} {aggregate(rng)} WITHIN {within} s SLIDE {slide} s;"


def fill_rule(rng, name):
    within = rng.randint(1, 6)
    slide = rng.choice(["", f" SLIDE {rng.randint(1, within)} s"])
    return f"{name} = {source(rng, filters=False)} {aggregate(rng)} WITHIN {within} s{slide} FILL;"


def session_rule(rng, name):
    """With a WITHIN, forgetting the key changes nothing: open windows still finish."""
    within = rng.choice([""] * 4 + [f" WITHIN {rng.randint(2, 12)} s"])
    return (f"{name} = FROM {streams(rng)} BY k FORGET AFTER {rng.randint(1, 5)} s "
            f"{aggregate(rng)}{within};")


def final_rule(rng, name):
    nothing = rng.choice([""] * 6 + [" WHERE id < 0"])
    return f"{name} = {source(rng)}{nothing} {aggregate(rng)};"


def roll_up_rule(rng, name):
    seconds, by = rng.randint(1, 4), rng.choice(["", " BY k"])
    fine = f"FROM {streams(rng)}{by} AGGREGATE count(*) AS n, max(v) AS top WITHIN {seconds} s"
    coarse = (f"AGGREGATE count(*) AS parts, sum(n) AS total, max(top) AS highest "
              f"WITHIN {seconds * rng.randint(1, 4)} s")
    if rng.random() < 0.5:
        return f"{name} = {fine} {coarse};"
    return (f"STREAM {name}_p = {fine};\n"
            f"{name} = FROM {name}_p{rng.choice(['', by])} {coarse};")


def streams(rng):
    return rng.choice(["A", "A, B", "A, B, C", "A, B, C"])


def source(rng, filters=True, forgets=False):
    by = rng.choice(["", "", " BY k", " BY k", " BY k, id % 2 AS parity"])
    # Whether an event that WHERE drops keeps its key alive is not stated, so no rule has both.
    if by and forgets and rng.random() < 0.25:
        by += f" FORGET AFTER {rng.randint(1, 5)} s"
    elif filters and rng.random() < 0.2:
        by += f" WHERE {conditions.on_one(rng, None, NARROW)}"
    return f"FROM {streams(rng)}{by}"


def call(rng, aggregates):
    form = rng.choice(list(aggregates))
    return form.format(rng.choice(aggregates[form]))


def span(rng, longest):
    amount = rng.randint(1, longest)
    return rng.choice([f"{amount} s", "1 EVENT" if amount == 1 else f"{amount} EVENTS"])


def window(rng, longest, size=None):
    size = size or ("ALL" if rng.random() < 0.12 else span(rng, longest))
    return f"OVER {size}" + (f" OFFSET {span(rng, longest)}" if rng.random() < 0.45 else "")


def sliding(rng, over):
    if rng.random() < 0.08:
        return f"{call(rng, RUNNING)} {window(rng, 4, 'ALL')}"
    return f"{call(rng, rng.choice(EVERY))} {over}"


def aggregate(rng):
    items = [f"{call(rng, rng.choice(EVERY))} AS f{number}" for number in range(rng.randint(1, 3))]
    return f"AGGREGATE {', '.join(['count(*) AS n'] * rng.randint(0, 1) + items)}"
