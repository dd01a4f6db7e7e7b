"""What a stop leaves behind, and SIGHUP at the start. Reloads are in test_live."""

import errno
import itertools
import os
import re
import signal
import subprocess
from pathlib import Path

import harness
from background import COPY, STEADY, Case, Run, events, numbers
from servers import HANG_SECONDS, reserve_port, wait_for


def catches(process, number):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) >> (number - 1) & 1


class CutShort(Case):
    def test_a_run_over_a_pipe_says_so(self):
        for options in [], ["--state", "state"], ["--metrics", reserve_port(self)]:
            with self.subTest(options):
                run = Run(self, COPY, *options)
                run.feed(events(0, 3))
                result = run.printed(1).stop()
                self.assertEqual(result.status, -signal.SIGTERM)
                self.assertIn("cut short by SIGTERM", result.stderr)

    def test_a_run_over_a_file_goes_on_from_its_state(self):
        """Its reader is slow, so that the signal comes after a part of the rows."""
        (self.folder / "in.jsonl").write_text(harness.jsonl_text(events(0, 100000)))
        command = [harness.COMMAND, "run", "-e", COPY, "e=in.jsonl", "--state", "state"]
        rows = []
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen(command, cwd=self.folder, text=True, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE) as run:
                rows.append(run.stdout.readline())
                run.send_signal(number)
                rows += run.stdout.readlines()
                self.assertIn(f"cut short by {number.name}; the state is saved", run.stderr.read())
            self.assertEqual(run.returncode, -number)
        rest = harness.ensue(*command[1:], cwd=self.folder).succeeded()
        self.assertTrue(numbers(rows + rest.stdout.splitlines()) == list(range(100000)))


class LiveStop(Case):
    UNENDED = """
        tumbling = FROM e BY k AGGREGATE count(*) AS n WITHIN 10 s;
        hopping = FROM e BY k AGGREGATE count(*) AS n WITHIN 20 s SLIDE 10 s;
        session = FROM e BY k FORGET AFTER 5 s AGGREGATE count(*) AS n;
        run = PATTERN e{2,} t BY k WHERE t[i].n = t[i-1].n + 40 MATCH CONTIGUOUS SELECT len(t) AS n;
        trend = PATTERN e+ s[] BY k WITHIN 10 s SLIDE 10 s MATCH ALL AGGREGATE count(*) AS n;
        absent = PATTERN SEQ(e a, NOT e b) BY k WITHIN 5 s SELECT k;
        total = FROM e BY k AGGREGATE count(*) AS n;
        copy = FROM e WHERE n = 0 SELECT n;"""

    def test_what_has_not_ended_gives_no_row(self):
        """So the rows are those that a longer input gives up to that time, and the totals."""
        times = [1, 2, 3, 11, 12, 21, 22]
        records = [{"ts": 1000 + time, "k": k, "n": 40 * time + k - 40}
                   for time in times for k in range(40)]
        later = [{"ts": 1022.5, "k": 99, "n": -1}, {"ts": 2000, "k": 99, "n": -1}]
        whole = Run(self, self.UNENDED)
        whole.feed(records + later)
        expected = [row for row in whole.end().succeeded().rows if row["_time"] <= 1022]
        self.assertEqual(len({row["_rule"] for row in expected}), 7)
        (self.folder / "log").write_text(harness.jsonl_text(records))
        for threads in 1, 3:
            run = Run(self, self.UNENDED, "e=log", "--follow", "--lateness", "5s", "--idle", "1h",
                      "--until", "end", "--threads", threads)
            rows = run.printed(1).stop().succeeded().rows
            self.assertEqual([row for row in rows if row["_rule"] != "total"], expected)
            self.assertEqual([row["n"] for row in rows if row["_rule"] == "total"], [7] * 40)


class SecondStop(Case):
    def test_either_signal_ends_a_run_that_is_stopping(self):
        """Nothing reads its output, so the first cannot."""
        (self.folder / "log").write_text(harness.jsonl_text(events(0, 50000)))
        command = [harness.COMMAND, "run", "-e", COPY, "e=log", "--follow", *STEADY]
        for first, second in itertools.product([signal.SIGINT, signal.SIGTERM], repeat=2):
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE,
                                  pipesize=4096) as run:
                self.addCleanup(run.kill)
                run.stdout.readline()
                run.send_signal(first)
                wait_for(lambda: not catches(run, first))
                run.send_signal(second)
                self.assertEqual(run.wait(HANG_SECONDS), -second)


class Start(Case):
    def open_once_read(self, path):
        try:
            return os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            assert error.errno == errno.ENXIO
            return None

    def test_a_reload_waits_for_the_start(self):
        """The rules come from a named pipe, which holds the start up."""
        rules = self.folder / "rules"
        os.mkfifo(rules)
        (self.folder / "log").write_text(harness.jsonl_text(events(0, 1)))
        with subprocess.Popen([harness.COMMAND, "run", rules, "e=log", "--follow", *STEADY,
                               "--limit", "1"], cwd=self.folder, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
            self.addCleanup(run.kill)
            pipe = wait_for(lambda: self.open_once_read(rules))
            rules.unlink()
            rules.write_text("FROM e SELECT n + 7 AS n")
            run.send_signal(signal.SIGHUP)
            os.write(pipe, COPY.encode())
            os.close(pipe)
            output, errors = run.communicate(timeout=harness.HANG_SECONDS)
        self.assertEqual((run.returncode, numbers(output.splitlines())), (0, [7]), errors)
