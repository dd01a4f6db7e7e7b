"""Rules of every kind that has a state, and events for them."""

import json
import random

OPTIONS = ["--type", "type"]
RULES = """
chain = PATTERN SEQ(a(v > 80) x, b y, a(v < 5) z) BY k WITHIN 3 s SELECT k, x.v, y.w, z.ts;
graph = PATTERN SEQ(a(v > 70) x, NOT c(v > 90) n, b{2} y) BY k WITHIN 2 s
  WHERE y.v > x.v + 20 MATCH PER END SELECT k, y.v;
absence = PATTERN SEQ(c(v > 90) x, NOT c n) BY k WITHIN 1 s SELECT k, x.w;
both = PATTERN AND(a(v > 90) x, c y) BY k WITHIN 1 s WHERE x.w = y.w SELECT k, y.v;
run = PATTERN a{5,} r[] BY k WHERE r[i].v > r[i-1].v MATCH CONTIGUOUS SELECT k, r.v;
vee = PATTERN SEQ(b(v < 20){2,} low, b(v > 80) high) BY k WITHIN 9 s MATCH CONTIGUOUS
  SELECT k, len(low) AS n;
trends = PATTERN c(v > 60)+ s[] BY k WHERE s[i].v > s[i-1].v WITHIN 20 s SLIDE 10 s
  AGGREGATE count(*) AS n, max(len(s)) AS longest;
sliding = FROM a BY k LET mean = avg(x) OVER 50 EVENTS, spread = stddev(x) OVER 7 s OFFSET 1 s,
    mid = median(v) OVER 9 EVENTS, most = max(w) OVER 2 s, mix = distribution(w) OVER 20 EVENTS,
    kinds = count_distinct(v) OVER 5 s, smooth = ewma(x, 0.1) OVER ALL,
    rise = slope(x) OVER 4 s, bins = histogram(v, [30, 60]) OVER 8 EVENTS, before = lag(w, 2)
  WHEN mid > 75 THROTTLE 5 s;
STREAM seconds = FROM b BY k AGGREGATE sum(x) AS x, last(w) AS w WITHIN 4 s SLIDE 2 s FILL;
minutes = FROM seconds AGGREGATE avg(x) AS x, distinct(w) AS w WITHIN 1 min;
visits = FROM c BY k FORGET AFTER 2 s AGGREGATE count(*) AS n, quantile(x, 0.9) AS high;
all = FROM a, b BY w AGGREGATE moments(x, 2) AS m;
"""


def events(count, seed=1):
    """Lines of JSON, in time order."""
    rng = random.Random(seed)
    time = 1_700_000_000_000
    lines = []
    for _ in range(count):
        time += rng.choice([0, 5, 10, 40])
        lines.append(json.dumps({
            "ts": time, "type": rng.choice("aabbc"), "k": f"k{rng.randrange(6)}",
            "v": rng.randrange(100), "w": rng.choice("pqrs"), "x": rng.random()}) + "\n")
    return lines
