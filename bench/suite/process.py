"""Runs one command, and measures its CPU or wall time and peak memory."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .build import Build
from .outcomes import Failed, Measurement

ERROR_LINES = 10


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int

    def succeeded(self) -> "Finished":
        if self.status != 0:
            raise Failed("\n".join([f"status {self.status}",
                                    *self.stderr.splitlines()[:ERROR_LINES]]))
        return self

    def with_answer(self, answer: int) -> Measurement:
        return Measurement(answer, self.seconds, self.peak_bytes)

    def with_printed_answer(self) -> Measurement:
        try:
            return self.with_answer(int(self.succeeded().stdout))
        except ValueError:
            raise self.unreadable() from None

    def unreadable(self) -> Failed:
        return Failed(f"no answer in the output {self.stdout[:200]!r}")


def run(build: Build, command: Sequence[str], *, environment: Mapping[str, str] | None = None,
        discard_output: bool = False, wall: bool = False) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "usage"
        start = time.perf_counter()
        done = subprocess.run([build.program("bench/measure"), str(report), *command],
                              env={**os.environ, **(environment or {})},
                              stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL if discard_output else subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True, errors="replace")
        elapsed = time.perf_counter() - start
        if not report.exists():
            raise Failed(f"cannot measure {command[0]}: {done.stderr.strip()}")
        seconds, peak_bytes = report.read_text().split()
    return Finished(done.returncode, done.stdout or "", done.stderr,
                    elapsed if wall else float(seconds), int(peak_bytes))
