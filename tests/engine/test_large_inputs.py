"""Sorting what does not fit in memory, and the progress bar."""

import os
import pty
import random
import re
import select
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from test_inputs import random_json, run_files


class Sorting(unittest.TestCase):
    def test_all_kinds_of_value_come_back_from_the_disk_in_order(self):
        rng = random.Random(1)
        inputs = {name: [{"ts": rng.randrange(-500, 500), "type": rng.choice("ab"),
                          "v": random_json(rng), "line": line} for line in range(1, 8000)]
                  for name in ("x.jsonl", "y.jsonl")}
        files = {name: harness.jsonl_text(events) for name, events in inputs.items()}
        expected = sorted((dict(event, _line=event["line"], _source=name, _stream=event["type"])
                           for name, events in inputs.items() for event in events),
                          key=lambda event: event["ts"])
        result, _ = run_files(files, "FROM a, b SELECT *, _line, _source, _stream", *files,
                              "--type=type", "--sort", "--max-memory=8MB")
        self.assertTrue(result.succeeded().fields == expected)

    def test_more_runs_than_one_merge_can_take(self):
        rng = random.Random(2)
        rows = [(rng.randrange(10**rng.randrange(1, 10)), i) for i in range(150000)]
        text = "ts,v\n" + "".join(f"{ts},{i}.50\n" for ts, i in rows)
        result = harness.run("r = FROM e SELECT v", text, "--sort", "--max-memory=1MB", "--to=csv",
                             "--time-unit=s", form="csv")
        self.assertTrue(result.succeeded().stdout.split()[1:]
                        == [f"r,{ts},{i}.50" for ts, i in sorted(rows)])

    def test_the_temporary_file(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        text = "ts\n" + "2\n1\n" * 50000
        for setting, status, message in ((f"TMPDIR={folder}", 0, ""),
                                         (f"TMPDIR={folder}/no", 1, "or directory; TMPDIR"),
                                         ("ulimit -f 100;", 1, "for sorting: File too large")):
            done = subprocess.run(
                ["bash", "-c", f'{setting} "$0" run -e "FROM e" --sort --count --max-memory=2MB',
                 harness.COMMAND], input=text, capture_output=True, text=True)
            self.assertEqual((done.returncode, list(Path(folder).iterdir())), (status, []))
            self.assertIn(message, done.stderr)


class Progress(unittest.TestCase):
    def test_a_terminal_shows_the_rate_and_the_time_left(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "in.csv")
        path.write_text("v\n" + "abcdefg\n" * 2000000)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        screen = b""
        with subprocess.Popen([harness.COMMAND, "run", "-e", "FROM e", path],
                              stdout=subprocess.PIPE, stderr=theirs) as process:
            # The rows are taken slowly until the bar appears.
            while b"left" not in screen and process.stdout.read(1 << 16):
                screen += os.read(ours, 4096) if select.select([ours], [], [], 0.05)[0] else b""
            process.stdout.close()
            while b" at most" not in screen:
                screen += os.read(ours, 4096)
        self.assertRegex(screen, rb"\rreading \[#* +\] +\d+%, [\d.]+ MB/s, \d+:\d\d left")
        self.assertTrue(re.search(rb"\r\x1b\[K\d+ events", screen), screen)
