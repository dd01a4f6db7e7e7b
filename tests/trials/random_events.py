"""Draws events in time order, on the streams A, B and C.

    id    its number
    k     a key of text, at times null or missing
    j     a key in which a number and its text are one value, so no rule prints it
    x, y  numbers, which in some inputs are mixed with nulls and text
    v     a number or null
    tag   text or null
"""

from reference.values import as_number

FIELDS = ("ts", "type", "id", "k", "j", "x", "y", "v", "tag")
STREAMS = ("A", "B", "C")
# The values of x and y lie within this of each other. Narrow makes ties, wide fills an index.
NARROW, WIDE = 5, 30
MISSING = object()
# Among texts '2' < '10' < 'n/a', and '2.5' != '2.50' though neither is less.
ODD_VALUES = (None, None, MISSING, "u", "n/a", "1", "2", "3", "10", "2.5", "2.50", 2.5)


def short_input(rng):
    return draw(rng, rng.randint(8, 20), NARROW, rng.choice([(0, 0, 1), (0, 1, 1, 2), (1, 1, 2)]))


def long_input(rng):
    """Long against a window of a few seconds, with pauses that empty every window."""
    return draw(rng, rng.randint(60, 150), NARROW, (0, 0, 1, 1, 1, 2, 2, 3) * 4 + (25,))


def dense_input(rng):
    """About two events a second, so that a window of a minute holds dozens for each step."""
    return draw(rng, rng.choice([60, 80, 100, 120, 160, 300]), WIDE, (0, 1),
                weights=rng.choice([(1, 1, 1), (4, 1, 1), (4, 3, 1), (6, 2, 1)]))


def with_lists(draw_input):
    """Such input, in which some values of x and y are lists."""
    def draw_lists(rng):
        events = draw_input(rng)
        numbers = [event["x"] for event in events if isinstance(event.get("x"), (int, float))]
        for event in events:
            for name in "xy":
                if numbers and rng.random() < 0.2:
                    event[name] = rng.choices([*numbers, None, "u"], k=rng.randint(0, 3))
        return events
    return draw_lists


def draw(rng, count, spread, gaps, weights=(4, 3, 2)):
    number = number_source(rng, spread)
    odd_share = rng.choice([0, 0, 0.1, 0.3])
    keys = rng.choice(["pppq", "ppq", "pppqqr"])
    keys = [*keys, *keys, *rng.choice([(), (None, MISSING)])]
    time = rng.choice([0, 100, 1_700_000_000]) + rng.randrange(10)

    def value():
        return rng.choice(ODD_VALUES) if rng.random() < odd_share else number()

    events = []
    for place in range(count):
        time += rng.choice(gaps)
        values = (time, rng.choices(STREAMS, weights)[0], place + 1, rng.choice(keys),
                  rng.choice([1, 1, 1, "1", "1", 1.0, 2, "2", None]), value(), value(),
                  rng.choice([None, rng.randint(-3, 9), *[rng.randint(-30, 99) / 10] * 4]),
                  rng.choice([None, "u", "u", "v", "w", "uv"]))
        events.append({name: own for name, own in zip(FIELDS, values) if own is not MISSING})
    return events


def number_source(rng, spread):
    """Integers, reals or both, since a column of one type may take a path of its own."""
    def integer():
        return rng.randint(0, spread)

    def real():
        return rng.randint(0, 2 * spread) / 2

    return rng.choice([integer, integer, real, lambda: rng.choice([integer, real])(),
                       lambda: integer() - spread // 2])


def as_csv_holds(events):
    """CSV has no missing cells, no lists, and no text that is spelled as a number."""
    def cell(value):
        if isinstance(value, list):
            return None
        number = as_number(value)
        return value if number is None else number

    return [{name: cell(event.get(name)) for name in FIELDS} for event in events]
