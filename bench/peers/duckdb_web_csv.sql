SET threads = 1;
-- With no sniffing DuckDB takes the file for a few rows, and would choose a quadratic join.
SET asof_loop_join_threshold = 0;

CREATE VIEW web AS
FROM read_csv(getenv('WEB'), header = true, auto_detect = false,
              columns = {ts: 'TIMESTAMP', "user": 'VARCHAR', ip: 'VARCHAR', host: 'VARCHAR',
                         action: 'VARCHAR', path: 'VARCHAR', status: 'INTEGER', latency: 'DOUBLE',
                         bytes: 'INTEGER'});
