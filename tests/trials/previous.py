"""Holds the command to a second reference: the binary that ENSUE_PREVIOUS names, if it is set."""

import difflib
import os
import random
import subprocess
import tempfile
from pathlib import Path

import harness

from .comparison import require

PREVIOUS = os.environ.get("ENSUE_PREVIOUS") and os.path.abspath(os.environ["ENSUE_PREVIOUS"])


def check(rules, data, form, options, rows):
    """That binary prints the same `rows`, and so does a run that it begins and this build ends."""
    if not PREVIOUS:
        return
    with tempfile.TemporaryDirectory() as folder:
        def run(binary, length, *more):
            Path(folder, f"events.{form}").write_bytes(data[:length])
            done = subprocess.run([binary, "run", "rules", f"events.{form}", *map(str, options),
                                   *more, "-o", "rows"], cwd=folder, capture_output=True, text=True,
                                  timeout=harness.HANG_SECONDS)
            require(done.returncode in (0, 3) and "rules have changed" not in done.stderr,
                    f"{binary}, on {length} bytes with {more}: {done.stderr}")
            return Path(folder, "rows").read_bytes().decode()

        Path(folder, "rules").write_bytes(rules.encode())
        require_same(rows, run(PREVIOUS, len(data)), PREVIOUS)
        # Seeded by the input, so that a failure can be repeated.
        line_ends = [place + 1 for place, byte in enumerate(data) if byte == ord("\n")]
        cut = random.Random(data).choice(line_ends or [len(data)])
        run(PREVIOUS, cut, "--state", "state")
        require_same(rows, run(harness.COMMAND, len(data), "--state", "state"),
                     f"resumed from {PREVIOUS} at byte {cut}")


def require_same(rows, others, name):
    if rows != others:
        lines = difflib.unified_diff(rows.splitlines(True), others.splitlines(True), "this build",
                                     name, n=0)
        raise AssertionError("the rows differ:\n" + "".join(lines))
