"""Ordinary rules on a web log, each beside the SQL that gives the same rows in DuckDB."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

from .build import Build
from .datasets import Dataset
from .jobs import Job, Results
from .outcomes import Measurement
from .peers import DuckDBWriting
from .programs import EnsueWriting
from .rows import Row
from .targets import Speed, Verdict, speed_ratio

WORKLOAD = "everyday"
EACH_FACTOR = 3
MEAN_FACTOR = 6

WEB = Dataset("web", seed=1, rows=2_000_000, options=("csv",))
JSON_WEB = replace(WEB, options=("jsonl",))


def _row(name: str, rule: str, query: str, data: Dataset = WEB) -> Row:
    twin = Job(DuckDBWriting(query), data)
    return Row(f"{WORKLOAD}/{name}", Job(EnsueWriting(rule), data), twin,
               (Speed(EACH_FACTOR, twin),))


def _filter(name: str, condition: str, fields: str, data: Dataset = WEB) -> Row:
    return _row(name, f"FROM web WHERE {condition} SELECT {fields}",
                f"SELECT ts AS _time, {fields} FROM web WHERE {condition}", data)


def _tumbling(items: str, minutes: int) -> str:
    return f"""SELECT _window + INTERVAL {minutes} MINUTES AS _time, * FROM (
                   SELECT {items}, time_bucket(INTERVAL {minutes} MINUTES, ts) AS _window
                   FROM web GROUP BY ALL)"""


EVERYDAY_ROWS = (
    _filter("contains", "contains(lower(path), 'admin') AND ends_with(path, '.php') "
            "AND status IN (401, 403, 404)", "user, ip, path"),
    _filter("ilike", "path ILIKE '%admin%' AND path ILIKE '%.PHP'", "user, ip, path"),
    _row("per-minute",
         """FROM web BY host AGGREGATE count(*) AS n, avg(latency) AS mean,
            sum(if(status >= 500, 1, 0)) AS errors WITHIN 1 min""",
         _tumbling("host, count(*) AS n, avg(latency) AS mean, "
                   "sum(if(status >= 500, 1, 0)) AS errors", 1)),
    _row("percentile",
         "FROM web BY host AGGREGATE quantile(latency, 0.99) AS p99 WITHIN 5 min",
         _tumbling("host, quantile_cont(latency, 0.99) AS p99", 5)),
    _row("distinct",
         "FROM web BY user AGGREGATE count_distinct(ip) AS ips WITHIN 1 hour",
         _tumbling("user, count(DISTINCT ip) AS ips", 60)),
    _row("lag",
         "FROM web BY user WHERE latency > 50 * lag(latency) SELECT user, latency",
         """SELECT ts AS _time, user, latency FROM web
            QUALIFY latency > 50 * lag(latency) OVER (PARTITION BY user ORDER BY ts)"""),
    _row("moving-mean",
         "FROM web BY host WHERE latency > 10 * avg(latency) OVER 5 min SELECT host, latency",
         """SELECT ts AS _time, host, latency FROM web
            QUALIFY latency > 10 * avg(latency) OVER (PARTITION BY host ORDER BY ts
                RANGE BETWEEN INTERVAL 299999 MILLISECONDS PRECEDING AND CURRENT ROW)"""),
    _row("sessions",
         "FROM web BY user FORGET AFTER 30 min AGGREGATE count(*) AS n, first(_time) AS since",
         """WITH marked AS (
                SELECT user, ts, ts - lag(ts) OVER (PARTITION BY user ORDER BY ts)
                    > INTERVAL 30 MINUTES AS is_new FROM web),
            numbered AS (
                SELECT user, ts, sum(if(is_new, 1, 0))
                    OVER (PARTITION BY user ORDER BY ts ROWS UNBOUNDED PRECEDING) AS session
                FROM marked)
            SELECT least(max(ts) + INTERVAL 30 MINUTES, max(max(ts)) OVER ()) AS _time, user,
                count(*) AS n, min(ts) AS since
            FROM numbered GROUP BY user, session"""),
    _row("funnel",
         """PATTERN SEQ(web(action = 'search') a, web(action = 'cart') b, web(action = 'buy') c)
            BY user WITHIN 10 min MATCH PER START SELECT user, _start AS since""",
         """WITH steps AS MATERIALIZED (
                SELECT ts, user, action FROM web WHERE action IN ('search', 'cart', 'buy'))
            SELECT c.ts AS _time, a.user, a.ts AS since
            FROM (FROM steps WHERE action = 'search') a
            ASOF JOIN (FROM steps WHERE action = 'cart') b ON a.user = b.user AND a.ts < b.ts
            ASOF JOIN (FROM steps WHERE action = 'buy') c ON b.user = c.user AND b.ts < c.ts
            WHERE c.ts <= a.ts + INTERVAL 10 MINUTES"""),
    _row("pairs",
         """PATTERN SEQ(web(action = 'login') a, web(action = 'login') b) BY user
            WHERE b.ip != a.ip AND b.latency > a.latency WITHIN 5 min MATCH ALL
            SELECT user, a.ip AS old, b.ip AS new""",
         """WITH logins AS MATERIALIZED (
                SELECT ts, user, ip, latency FROM web WHERE action = 'login')
            SELECT b.ts AS _time, a.user, a.ip AS old, b.ip AS new
            FROM logins a JOIN logins b ON a.user = b.user AND b.ts > a.ts
                AND b.ts <= a.ts + INTERVAL 5 MINUTES
                AND b.ip != a.ip AND b.latency > a.latency"""),
    _filter("json-filter", "http.status >= 500 AND http.latency > 100", "user.name, http.path",
            JSON_WEB),
    _row("json-sum",
         "FROM web BY user.name AGGREGATE sum(http.bytes) AS bytes WITHIN 1 hour",
         _tumbling("user.name, sum(http.bytes) AS bytes", 60), JSON_WEB),
    _row("every-row",
         "FROM web LET slow = latency > 500",
         "SELECT ts AS _time, *, latency > 500 AS slow FROM web"),
)


def mean_speed(build: Build, results: Results) -> Iterator[tuple[str, Verdict | None]]:
    """Unjudged unless both sides gave the same rows for every rule."""
    pairs = [(results.of(row.ensue), results.of(row.truth)) for row in EVERYDAY_ROWS]
    ratios = [speed_ratio(ours, theirs) for ours, theirs in pairs
              if isinstance(ours, Measurement) and isinstance(theirs, Measurement)
              and ours.agrees_with(theirs)]
    verdict = None
    if len(ratios) == len(pairs):
        mean = statistics.geometric_mean(ratios)
        verdict = Verdict(f"{mean:.1f}x", mean >= MEAN_FACTOR)
    yield f"geometric mean of the speeds >= {MEAN_FACTOR}x DuckDB", verdict
