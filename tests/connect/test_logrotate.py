"""The real logrotate on an input and on -o, under a steady writer, with kills, stops and pauses.

logrotate destroys what a writer adds between its copy and its truncation, or to a file that it has
compressed. Such a line is in no generation at the end, and that is how it is told apart: it may
have been read in time, or not. Every line that is in one must give exactly one row. Nothing of the
kind is allowed for -o, whose writer is ensue.
"""

import collections
import itertools
import os
import random
import shutil
import signal
import subprocess
import threading
import time

from rotating import Rotating, lines, numbers_in
from trials.rounds import seeds

LOGROTATE = shutil.which("logrotate", path=os.environ["PATH"] + ":/usr/sbin")
MODES = ["create", "create\ncompress", "create\ncompress\ndelaycompress", "nocreate\ncompress",
         "copytruncate", "copytruncate\ncompress", "copytruncate\ncompress\ndelaycompress"]


class Writer(threading.Thread):
    """Goes on with a renamed file for some lines, as one that has yet to be signalled does."""

    def __init__(self, path):
        super().__init__()
        self.path, self.count, self.is_done = path, 0, threading.Event()
        path.touch()

    def run(self):
        while not self.is_done.is_set():
            with open(self.path, "ab", buffering=0) as file:
                for _ in range(10):
                    file.write(lines(range(self.count, self.count + 3)).encode())
                    self.count += 3
                    time.sleep(0.002)

    def stop(self):
        self.is_done.set()
        self.join()


class Logrotate(Rotating):
    def rotate(self, name, mode, turn):
        """A number after the date lets it rotate more than once a day."""
        dated = f"dateext\ndateformat -%Y%m%d{turn:03}" if self.is_dated else ""
        config = self.folder / f"{name}-rotation.conf"
        config.write_text(f"{self.folder / name} {{\nrotate 999\nmissingok\n{mode}\n{dated}\n}}\n")
        config.chmod(0o600)
        return subprocess.Popen([LOGROTATE, "-f", "-s", config.with_suffix(".state"), config],
                                stderr=subprocess.DEVNULL)

    def counts(self, name):
        return collections.Counter(
            n for path in self.folder.glob(f"{name}*") if "rotation" not in path.name
            for n in numbers_in(path))

    def disturb(self, rng, run):
        """Gives the run if it is still there."""
        time.sleep(rng.uniform(0, 0.04))
        action = rng.choice(["kill", "stop", "pause", "none"])
        self.assertIsNone(run.process.poll(), run.stderr)
        self.go_on(run)
        if action == "pause":
            run.process.send_signal(signal.SIGSTOP)
        elif action == "kill":
            run.kill()
        elif action == "stop":
            self.assertIn(run.stop().status, (0, 3, -signal.SIGTERM), run.stderr)
        return run if action in ("pause", "none") else None

    def trial(self, rng, input_mode, output_mode):
        self.is_dated = rng.random() < 0.3
        out = rng.choice(["out", "out.csv"])
        options = "--state", "state", "--checkpoint", rng.choice(["0", "50ms", "1h"]), "-o", out
        writer = Writer(self.folder / "log")
        writer.start()
        self.addCleanup(writer.stop)
        run = self.follow(*options)
        run.until((self.folder / "state/checkpoint").exists)
        for turn in range(10):
            run = run or (self.follow(*options) if rng.random() < 0.7 else None)
            time.sleep(rng.uniform(0, 0.08))
            rotations = [self.rotate(name, mode, turn) for name, mode in
                         [("log", input_mode), (out, output_mode)] if rng.random() < 0.7]
            time.sleep(rng.uniform(0, 0.02))
            if run:
                run.process.send_signal(signal.SIGCONT if rng.random() < 0.5 else 0)
            for rotation in rotations[:rng.randrange(3)]:
                rotation.wait()
            run = run and self.disturb(rng, run)
            for rotation in rotations:
                rotation.wait()
        writer.stop()
        self.append("log", [writer.count])
        run = run or self.follow(*options)
        self.go_on(run)
        kept = self.counts("log")
        self.assertGreater(len(kept), writer.count / 10)
        self.until_written(run, out, kept)
        self.assertIn(run.stop().status, (0, 3), run.stderr)
        for name in "log", out:
            self.assertTrue(list(self.folder.glob(f"{name}[.-][0-9]*")), f"{name} was not rotated")
        rows = self.counts(out)
        self.assertEqual([n for n in kept if not rows[n]], [], "lost")
        self.assertEqual([n for n in rows if rows[n] > 1 or n > writer.count], [], "doubled")

    def until_written(self, run, out, kept):
        def missing():
            return sorted(kept - self.counts(out))
        try:
            run.until(lambda: not missing() or time.sleep(0.05))
        except AssertionError as error:
            self.fail(f"lost {missing()}: {error}")

    def test_no_line_is_lost_or_doubled(self):
        pairs = itertools.cycle(zip(MODES, MODES[3:] + MODES[:3]))
        for seed in seeds(len(MODES)):
            rng = random.Random(seed)
            modes = next(pairs) if seed <= len(MODES) else rng.choices(MODES, k=2)
            with self.subTest(seed=seed, modes=modes):
                self.setUp()
                self.trial(rng, *modes)
