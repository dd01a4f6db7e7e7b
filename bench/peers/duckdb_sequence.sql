-- The sequence workload as two ASOF joins: each start's next middling trade, and then that
-- trade's next large one. The file is named by the environment variable TICKS.
SET threads = 1;
-- With no sniffing DuckDB takes the file for a few rows, and would choose a quadratic join.
SET asof_loop_join_threshold = 0;

WITH t AS MATERIALIZED (
    SELECT ts, symbol, volume
    FROM read_csv(getenv('TICKS'), header = true, auto_detect = false,
                  columns = {ts: 'BIGINT', symbol: 'VARCHAR', price: 'DOUBLE', volume: 'INTEGER'})
    WHERE volume <= 100 OR (volume > 450 AND volume <= 550) OR volume > 900
)
SELECT count(*)
FROM (FROM t WHERE volume <= 100) a
ASOF JOIN (FROM t WHERE volume > 450 AND volume <= 550) b ON a.symbol = b.symbol AND a.ts < b.ts
ASOF JOIN (FROM t WHERE volume > 900) c ON b.symbol = c.symbol AND b.ts < c.ts
WHERE c.ts - a.ts <= 2000;
