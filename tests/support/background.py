"""A run in the background, and what tests of brokers and metrics share."""

import http.client
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import harness
from servers import HANG_SECONDS, HOST, wait_for

COPY = "copy = FROM e SELECT n;"
PAIRS = "pair = PATTERN SEQ(e(n = 0) a, e(n = 19) b) WITHIN 1 h SELECT b.n AS n;"
# Only events move the clock, so that a slow machine changes nothing.
STEADY = ("--lateness", "0", "--idle", "1h")
SECRET = "correct-horse=battery"


def events(start, stop, step=1, **more):
    return [{"ts": 1_700_000_000 + n, "n": n} | more for n in range(start, stop, step)]


def numbers(lines):
    return [json.loads(line)["n"] for line in lines]


def get(port, path, method="GET"):
    connection = http.client.HTTPConnection(HOST, port, timeout=HANG_SECONDS)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


class Run:
    """`ensue run` in the background. The rules are a text or a Path."""

    def __init__(self, test, rules, *arguments, env=None):
        folder = Path(tempfile.mkdtemp(dir=test.folder))
        self.output, self.errors = folder / "stdout", folder / "stderr"
        given = [rules] if isinstance(rules, Path) else ["-e", rules]
        with self.output.open("w") as output, self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [harness.COMMAND, "run", *given, *map(str, arguments)], cwd=test.folder,
                stdin=subprocess.PIPE, stdout=output, stderr=errors, env=os.environ | (env or {}))
        test.addCleanup(self.kill)

    @property
    def stderr(self):
        return self.errors.read_text(errors="replace")

    @property
    def lines(self):
        return self.output.read_text().split("\n")[:-1]

    def until(self, condition):
        """Waits for something that needs the command to keep running."""
        def holds():
            has_ended = self.process.poll() is not None
            value = condition()
            assert value or not has_ended, f"status {self.process.returncode}: {self.stderr}"
            return value
        return wait_for(holds, lambda: self.stderr)

    def printed(self, count):
        self.until(lambda: len(self.lines) >= count)
        return self

    def said(self, words):
        self.until(lambda: words in self.stderr)

    def feed(self, records):
        self.process.stdin.write(harness.jsonl_text(records).encode())
        self.process.stdin.flush()

    def end(self):
        self.process.stdin.close()
        return self.wait()

    def wait(self):
        status = self.process.wait(HANG_SECONDS)
        return harness.Result(status, self.output.read_text(), self.stderr)

    def stop(self):
        self.process.terminate()
        return self.wait().with_summary_apart()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()


class Case(harness.WithFolder):
    def settings(self, text):
        path = self.folder / "brokers.conf"
        path.write_text(text)
        return "--broker-config", path

    def assert_numbers(self, result, expected):
        self.assertEqual([row["n"] for row in result.succeeded().rows], list(expected))

    def assert_fault(self, run, status, words):
        result = run.wait()
        self.assertIn(words, result.stderr)
        self.assertNotIn(SECRET, result.stderr)
        self.assertEqual(result.status, status, result.stderr)

    def assert_one_outage(self, result):
        self.assertEqual(re.findall("connection is lost|connected again", result.stderr),
                         ["connection is lost", "connected again"], result.stderr)
