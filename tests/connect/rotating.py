"""What the tests of rotation share: numbered events, and the generations of a log."""

import gzip
import os
import re
import shutil
import signal

import harness
from background import COPY, STEADY, Case, Run


def lines(numbers):
    """All have one time, so that none is late, in whatever order they are read."""
    return harness.jsonl_text({"ts": 1_700_000_000, "n": n} for n in numbers)


def contents(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def numbers_in(path):
    """The last number of each whole line of JSON or CSV."""
    return [int(n) for n in re.findall(r"(\d+)}?\n", contents(path))]


class Rotating(Case):
    def append(self, name, numbers):
        with open(self.folder / name, "a") as file:
            file.write(numbers if isinstance(numbers, str) else lines(numbers))

    def rename(self, name, new_name):
        os.rename(self.folder / name, self.folder / new_name)

    def copy(self, name, new_name):
        shutil.copyfile(self.folder / name, self.folder / new_name)

    def truncate(self, name):
        os.truncate(self.folder / name, 0)

    def copytruncate(self, name, new_name):
        self.copy(name, new_name)
        self.truncate(name)

    def compress(self, name):
        plain, packed = self.folder / name, self.folder / f"{name}.gz"
        packed.write_bytes(gzip.compress(plain.read_bytes()))
        shutil.copystat(plain, packed)
        plain.unlink()

    def follow(self, *options, log="log"):
        return Run(self, COPY, f"e={log}", "--follow", *STEADY, *options)

    def pause(self, run):
        run.process.send_signal(signal.SIGSTOP)
        os.waitpid(run.process.pid, os.WUNTRACED)

    def go_on(self, run):
        run.process.send_signal(signal.SIGCONT)

    def assert_gives(self, run, expected, messages=""):
        result = run.printed(len(expected)).stop()
        self.assertEqual([row["n"] for row in result.rows], list(expected))
        self.assertEqual((result.status, result.stderr), (0, messages))
