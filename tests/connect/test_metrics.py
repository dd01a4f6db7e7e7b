"""The server of /metrics and /healthz."""

import socket

from background import COPY, STEADY, Case, Run, events, get
from servers import HOST, is_listening, reserve_port


class Metrics(Case):
    def test_metrics_and_health(self):
        port = reserve_port(self)
        run = Run(self, COPY, "-", "--live", *STEADY, "--metrics", port)
        run.feed(events(0, 7))
        run.printed(7).until(lambda: get(port, "/healthz") == (200, "ok\n"))
        run.until(lambda: 'ensue_rows_total{rule="copy"} 7\n' in get(port, "/metrics")[1])
        self.assertEqual(get(port, "/metrics", "HEAD"), (200, ""))
        self.assertEqual(get(port, "/metrics", "DELETE")[0], 405)
        self.assertEqual(get(port, "/brokers.conf")[0], 404)
        self.assert_numbers(run.end(), range(7))

    def test_an_engine_that_waits_for_its_output_is_unhealthy(self):
        port = reserve_port(self)
        run = Run(self, COPY, "-", "--live", *STEADY, "--metrics", port, "--state", "state",
                  "--checkpoint", "10ms", "-o", f"nats://{HOST}:{reserve_port(self)}/out")
        run.until(lambda: is_listening(port) and get(port, "/healthz")[0] == 200)
        run.feed(events(0, 1))
        run.until(lambda: get(port, "/healthz")[0] == 503)
        status, last = get(port, "/metrics")
        self.assertEqual(status, 200)
        self.assertIn("ensue_events_total", last)

    def test_bad_places(self):
        for place in ("http", "0", f"{HOST}:", f"{HOST}:1,2", "65536"):
            self.assert_fault(Run(self, COPY, "--metrics", place), 2, "takes [HOST:]PORT")
        with socket.create_server((HOST, 0)) as taken:
            self.assert_fault(Run(self, COPY, "--metrics", f"{HOST}:{taken.getsockname()[1]}"), 1,
                              "cannot serve metrics")
