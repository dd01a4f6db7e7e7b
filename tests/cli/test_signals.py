"""What a stop leaves behind, and SIGHUP at the start. Reloads are in test_live."""

import errno
import os
import signal
import subprocess

import harness
from background import COPY, STEADY, Case, Run, events, numbers
from servers import reserve_port, wait_for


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
