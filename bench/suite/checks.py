"""Measurements that are not one program on one file. Each gives targets and their verdicts."""

import json
import shlex
import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from learning.trial import learning_command

from . import everyday, process
from .build import Build
from .jobs import Results
from .outcomes import Failed, Measurement
from .rules import sequence
from .targets import MEGABYTE, Verdict
from .workloads import LARGE, TICKS, Y

Judged = Iterator[tuple[str, Verdict | None]]
PAIR = "PATTERN SEQ(e(v = 1) a, e(v = 2) b) BY k WITHIN 10 s SELECT k"
RUNS = 5
CHECKPOINT_RUNS = 15  # the difference is far smaller than the noise of one run


def learning(build: Build, results: Results) -> Judged:
    yardstick = results.of(Y)
    if not isinstance(yardstick, Measurement):
        raise yardstick
    command = learning_command(Path(build.program("ensue")), build.folder("data") / "history.csv")
    runs = [process.run(build, [*command, "--threads", "1"]).succeeded() for _ in range(RUNS)]
    ratio = statistics.median(run.seconds for run in runs) / yardstick.seconds
    used = max(run.peak_bytes for run in runs) / MEGABYTE
    yield "time <= 40x Y", Verdict(f"{ratio:.2f}x", ratio <= 40)
    yield "memory <= 1000 MB", Verdict(f"{used:.1f} MB", used <= 1000)


def latency(build: Build, results: Results) -> Judged:
    command = [build.program("bench/latency"), "5000", build.program("ensue"), "run", "-e", PAIR,
               "--live", "--lateness", "0"]
    delay = process.run(build, command).with_printed_answer().answer / 1e6
    yield "p99 from event to row on a pipe < 1 ms", Verdict(f"{delay:.3f} ms", delay < 1)


def checkpoints(build: Build, results: Results) -> Judged:
    state = build.folder("data") / "state"
    plain = [build.program("ensue"), "run", "-e", sequence(2, LARGE), str(TICKS.file(build)),
             "--count", "--threads", "1"]
    ratios = []
    for _ in range(CHECKPOINT_RUNS):
        shutil.rmtree(state, ignore_errors=True)
        saved = process.run(build, [*plain, "--state", str(state), "--checkpoint", "100ms"])
        unsaved = process.run(build, plain).succeeded()
        if saved.succeeded().stdout != unsaved.stdout:
            raise Failed("the answer differs with --state")
        ratios.append(saved.seconds / unsaved.seconds)
    cost = 100 * (statistics.median(ratios) - 1)
    yield "ten checkpoints a second cost < 5% on sequence", Verdict(f"{cost:.1f}%", cost < 5)


def new_keys(build: Build, results: Results) -> Judged:
    def peak(rows: int) -> float:
        report = build.folder("data") / "usage"
        ensue = [build.program("bench/measure"), str(report), build.program("ensue"), "run", "-e",
                 PAIR, "--count", "--threads", "1"]
        pipeline = f"{shlex.quote(build.program('bench/generate-strangers'))} {rows} | "
        done = process.run(build, ["sh", "-c", pipeline + shlex.join(ensue)]).succeeded()
        if json.loads(done.stdout)["count"] != rows // 2:
            raise Failed(f"wrong answer: {done.stdout}")
        return int(report.read_text().split()[1]) / MEGABYTE

    few, many = peak(1_000_000), peak(100_000_000)
    yield (f"memory over 100M events with ever new keys <= 1.1x that over 1M ({few:.1f} MB)",
           Verdict(f"{many:.1f} MB", many <= 1.1 * few))


CHECKS: dict[str, Callable[[Build, Results], Judged]] = {
    everyday.WORKLOAD: everyday.mean_speed, "learning": learning, "latency": latency,
    "checkpoints": checkpoints, "new-keys": new_keys}
