"""How long an alert waits while a large state is saved."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .build import Build
from .jobs import Results
from .outcomes import Failed
from .targets import Verdict

RULE = "PATTERN SEQ(e(v = 1) a, e(v = 2) b) BY k WITHIN 1 h SELECT k"
KEYS = 2_000_000
KEYS_IN_A_WRITE = 10_000
CHECKPOINTS = 3  # the first may have begun before all keys had come
PAUSE_SECONDS = 0.002
MOST_MILLISECONDS = 100


def _version_of(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def longest_delay(build: Build) -> float:
    """In milliseconds, of alerts that are asked for one at a time through whole checkpoints."""
    command, state = build.program("ensue"), build.folder("data") / "state"
    shutil.rmtree(state, ignore_errors=True)
    with subprocess.Popen([command, "run", "-e", RULE, "--live", "--lateness", "0", "--idle", "1h",
                           "--state", str(state), "--checkpoint", "1s"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdin and run.stdout
        events, rows = run.stdin, run.stdout

        def delay_of(key: int) -> float:
            start = time.perf_counter()
            events.write(b"1,key%d,2\n" % key)
            events.flush()
            if b'"key%d"' % key not in rows.readline():
                raise Failed(f"no alert for key {key}")
            return 1000 * (time.perf_counter() - start)

        try:
            events.write(b"ts,k,v\n")
            for first in range(0, KEYS, KEYS_IN_A_WRITE):
                events.write(b"".join(b"1,key%d,1\n" % key
                                      for key in range(first, first + KEYS_IN_A_WRITE)))
            delay_of(0)
            versions = {_version_of(state / "checkpoint")}
            delays: list[float] = []
            while len(versions) <= CHECKPOINTS:
                # A prime stride, so that the keys lie all over the state.
                delays.append(delay_of((len(delays) + 1) * 7919 % KEYS))
                versions.add(_version_of(state / "checkpoint"))
                time.sleep(PAUSE_SECONDS)
        finally:
            run.kill()
    shutil.rmtree(state)
    return max(delays)


def check(build: Build, results: Results) -> Iterator[tuple[str, Verdict | None]]:
    delay = longest_delay(build)
    yield (f"longest alert delay during a checkpoint of 2M keys <= {MOST_MILLISECONDS} ms",
           Verdict(f"{delay:.0f} ms", delay <= MOST_MILLISECONDS))
