SET threads = 1;

CREATE VIEW web AS
FROM read_json(getenv('WEB'), format = 'newline_delimited',
               columns = {ts: 'TIMESTAMP', "user": 'STRUCT(name VARCHAR, ip VARCHAR)',
                          host: 'VARCHAR', action: 'VARCHAR',
                          http: 'STRUCT(path VARCHAR, status INT, latency DOUBLE, bytes INT)'});
