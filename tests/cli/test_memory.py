"""--max-memory bounds the process, and a large checkpoint holds up no row."""

import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

import harness
from background import STEADY, Run

MB = 1 << 20
PAIRS = """pair = PATTERN SEQ(e(v = 1) a, e(v = 2) b) BY k WITHIN {} SELECT k, length(a.text) AS n;
           mark = FROM e WHERE v = 3 SELECT k;"""
HEADER = "ts,k,v,text\n"
MEASURED = unittest.skipIf(re.search(b"__[at]san_init", Path(harness.COMMAND).read_bytes()),
                           "a sanitizer has memory of its own")


def openers(keys, size=1, time=1):
    text = "x" * size
    return "".join(f"{time},key{k},1,{text}\n" for k in keys)


def peak_of(run):
    status = Path(f"/proc/{run.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


class Following(harness.WithFolder):
    def setUp(self):
        super().setUp()
        self.rules, self.out = self.folder / "rules.ensue", self.folder / "out"
        self.rules.write_text(PAIRS.format("1 h"))
        self.marks = 0
        self.append(HEADER)

    def append(self, text):
        with open(self.folder / "in.csv", "a") as file:
            file.write(text)

    def start(self, *options):
        return Run(self, self.rules, "in.csv", "--follow", *STEADY, "-o", "out", "--to", "jsonl",
                   *options)

    def rows(self, rule):
        text = self.out.read_text() if self.out.exists() else ""
        rows = harness.Result(0, text[:text.rfind("\n") + 1], "").rows
        return [harness.without(row, "_rule", "_time") for row in rows if row["_rule"] == rule]

    def catch_up(self, run, time=1):
        self.marks += 1
        self.append(f"{time},{self.marks},3,\n")
        run.until(lambda: {"k": self.marks} in self.rows("mark"))

    def saved_size(self):
        path = self.folder / "state" / "checkpoint"
        return path.stat().st_size if path.exists() else 0

    def assert_pairs(self, run, keys, size):
        before = len(self.rows("pair"))
        self.append("".join(f"1,key{k},2,\n" for k in keys))
        self.catch_up(run)
        self.assertEqual(self.rows("pair")[before:], [{"k": f"key{k}", "n": size} for k in keys])


@MEASURED
class Peak(Following):
    def assert_bounded(self, run, limit):
        self.assertLess(peak_of(run) / MB, limit * 1.25 + 20)

    def reload(self, run):
        count = run.stderr.count("the rules are")
        run.process.send_signal(signal.SIGHUP)
        run.until(lambda: run.stderr.count("the rules are") > count)

    def test_checkpoint_reload_and_restart(self):
        count, size = 82_000, 700
        options = "--max-memory", "110MB", "--state", "state", "--checkpoint", "100ms"
        self.append(openers(range(count), size))
        for first, threads in enumerate([harness.THREADS[2], harness.THREADS[0]]):
            run = self.start(*options, *threads)
            self.catch_up(run)
            run.until(lambda: self.saved_size() > (count - 10) * size)
            self.reload(run)
            self.assert_pairs(run, [first, count - 1 - first], size)
            self.assertGreater(peak_of(run), 80 * MB)
            self.assert_bounded(run, 110)
            self.assertIn("kept: pair, mark", run.stop().succeeded().stderr)
        self.assertEqual(sorted(os.listdir(self.folder / "state")),
                         ["checkpoint", "checkpoint.before", "lock"])

    def test_reloads_with_no_state_folder(self):
        self.append(openers(range(30_000), 1500))
        run = self.start("--max-memory", "64MB", *harness.THREADS[2])
        self.catch_up(run)
        self.rules.write_text(PAIRS.format("1 h") + "FROM e SELECT absent")
        self.reload(run)
        self.assertRegex(run.stderr, "(?s)no column 'absent'.*the old ones go on")
        self.assert_pairs(run, [7], 1500)
        self.rules.write_text(PAIRS.format("1 h") + "more = FROM e WHERE v = 4")
        self.reload(run)
        self.assertIn("kept: pair, mark; added: more", run.stderr)
        self.assert_pairs(run, [8], 1500)
        self.assert_bounded(run, 64)

    def test_events_that_wait_are_not_held_twice_in_a_reload(self):
        self.append(openers(range(16_000), 1500) + "a faulty row\n")
        run = self.start("--max-memory", "64MB", "--lateness", "1h")
        run.said("set aside")
        self.reload(run)
        self.assertIn("the rules are reloaded", run.stderr)
        self.assertGreater(peak_of(run), 45 * MB)
        self.assert_bounded(run, 64)

    def test_what_was_freed_at_one_size_serves_another(self):
        self.rules.write_text(PAIRS.format("1 s"))
        sizes = range(8, 600, 32)
        for burst, size in enumerate(sizes):
            self.append(openers(range(10_000), size, 100 * burst))
        for threads in harness.THREADS[0], harness.THREADS[2]:
            run = self.start("--max-memory", "20MB", *threads)
            self.catch_up(run, 100 * len(sizes))
            self.assert_bounded(run, 20)
            run.stop().succeeded()

    def test_what_one_rule_has_freed_serves_another(self):
        rules = "".join(f"PATTERN SEQ(e(v = {n}) a, e(v = -1) b) BY k WITHIN 1 s SELECT a.text;"
                        for n in range(8))
        text = "".join(openers(range(15_000), 200, 100 * n).replace(",1,", f",{n},")
                       for n in range(8))
        harness.run(rules, HEADER + text, "--max-memory", "16MB", form="csv").succeeded()

    def peak_of_command(self, *arguments):
        done = subprocess.run(["/usr/bin/time", "-f", "%M", harness.COMMAND, "run", *arguments],
                              cwd=self.folder, capture_output=True, text=True)
        return done, int(done.stderr.split()[-1]) / 1024

    def test_holes_between_large_blocks_count(self):
        """Every other block stays, and each burst's are too large for the holes before."""
        self.rules.write_text(PAIRS.format("1 h"))
        for burst, size in enumerate(range(600, 3000, 300)):
            keys = range(burst * 10**6, burst * 10**6 + 16 * MB // size)
            self.append(openers(keys, size) + "".join(f"1,key{k},2,\n" for k in keys if k % 3))
        _, peak = self.peak_of_command("rules.ensue", "in.csv", "--max-memory=64MB", "--count")
        self.assertLess(peak, 64 * 1.25 + 20)

    def test_what_other_libraries_take_counts(self):
        (self.folder / "wide.json").write_text('{"a":[' + "1," * 7_000_000 + "1]}\n")
        self.append(openers(range(1000), 1000) * 70)
        subprocess.run(["zstd", "-q", "-1", "--long=27", "in.csv"], cwd=self.folder, check=True)
        for name in "wide.json", "in.csv.zst":
            done, peak = self.peak_of_command("-e", "FROM e", name, "--max-memory=24MB", "--count")
            self.assertIn("out of memory", done.stderr, name)
            self.assertLess(peak, 24 * 1.25 + 20, name)


class Background(Following):
    COUNT, SIZE = 20_000, 600

    def start_saving(self):
        run = self.start("--state", "state", "--checkpoint", "0")
        self.catch_up(run)
        return run

    def stop_child(self, run):
        """Gives the pid of a child that is writing a checkpoint, and now cannot finish."""
        def stopped():
            self.append("1,nobody,0,\n")
            for child in map(int, filter(str.isdigit, os.listdir("/proc"))):
                try:
                    status = Path(f"/proc/{child}/status").read_text()
                    if f"PPid:\t{run.process.pid}\n" not in status:
                        continue
                    handle = os.pidfd_open(child)
                    self.addCleanup(os.close, handle)
                    if len(os.listdir(f"/proc/{child}/fd")) == 2:
                        signal.pidfd_send_signal(handle, signal.SIGSTOP)
                        state = "R"
                        while state not in "TZX":
                            state = Path(f"/proc/{child}/stat").read_text().split()[2]
                        return handle if state == "T" else None
                except OSError:
                    pass
        return run.until(stopped)

    def setUp(self):
        super().setUp()
        self.append(openers(range(self.COUNT), self.SIZE))

    def test_rows_come_meanwhile_and_once_after_a_kill(self):
        run = self.start_saving()
        for key in range(3):
            self.stop_child(run)
            self.assert_pairs(run, [key], self.SIZE)
            run.kill()
            run = self.start_saving()
        self.assert_pairs(run, [self.COUNT - 1], self.SIZE)
        self.assertEqual([row["k"] for row in self.rows("pair")],
                         ["key0", "key1", "key2", f"key{self.COUNT - 1}"])
        self.assertEqual([row["k"] for row in self.rows("mark")], list(range(1, self.marks + 1)))
        self.assertEqual(run.stop().status, 0)

    def test_it_counts_only_once_it_is_whole(self):
        run = self.start_saving()
        run.until(lambda: self.saved_size() > self.COUNT * self.SIZE)
        for ending in signal.SIGCONT, signal.SIGKILL:
            child = self.stop_child(run)
            before = (self.folder / "state" / "checkpoint").read_bytes()
            self.catch_up(run)
            self.assertTrue((self.folder / "state" / "checkpoint").read_bytes() == before)
            signal.pidfd_send_signal(child, ending)
            run.until(lambda: (self.folder / "state" / "checkpoint").read_bytes() != before)
        self.assertEqual(run.stop().status, 0)

    def test_a_stop_or_a_reload_does_not_wait_for_it(self):
        run = self.start_saving()
        self.stop_child(run)
        run.process.send_signal(signal.SIGHUP)
        run.said("the rules are reloaded")
        self.stop_child(run)
        self.assert_pairs(run, [1], self.SIZE)
        run.stop().succeeded()
        self.assert_pairs(self.start_saving(), [2], self.SIZE)

    def test_a_failed_write_ends_the_run(self):
        done = subprocess.run(
            ["bash", "-c", 'ulimit -f 10000; exec "$@"', "-", harness.COMMAND, "run", self.rules,
             "in.csv", "--follow", *STEADY, "--state", "state", "--checkpoint", "0"],
            cwd=self.folder, capture_output=True, text=True, timeout=harness.HANG_SECONDS)
        self.assertIn("cannot save the state in state: File too large", done.stderr)
        self.assertEqual(done.returncode, 1)
