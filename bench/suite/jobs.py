"""Measures a program on a dataset, once however many rows need the result."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .build import Build
from .datasets import Dataset
from .outcomes import Failed, Measurement, NoMeasurement
from .programs import Program

Outcome = Measurement | NoMeasurement

PROBE_EVENTS = 1000
PROBE_GROWTH = 4


@dataclass(frozen=True)
class Job:
    program: Program
    data: Dataset
    max_seconds: float | None = None  # a program that would take longer reads just a prefix


def in_turns(ours: Iterator[object], theirs: Iterator[object]) -> None:
    """Exhausts both in the order AB BA AB, so that a drift in speed favours neither."""
    waiting, end = [ours, theirs], object()
    while waiting:
        waiting = [steps for steps in waiting if next(steps, end) is not end][::-1]


class Results:
    def __init__(self, build: Build, runs: int, max_events: int | None = None) -> None:
        self.build = build
        self.runs = runs
        self._max_events = max_events
        self._known: dict[Job, Outcome] = {}

    def size_of(self, data: Dataset) -> int:
        return min(data.rows, self._max_events or data.rows)

    def of(self, job: Job) -> Outcome:
        if self._cut(job) not in self._known:
            for _ in self.measure(job):
                pass
        return self._known[self._cut(job)]

    def measure(self, job: Job) -> Iterator[Measurement]:
        """Measures anew, and pauses after each run. At the end, `of` has the outcome."""
        job = self._cut(job)
        runs = []
        try:
            data = self._affordable_data(job)
            file = data.file(self.build)
            for _ in range(self.runs if job.program.repeated else 1):
                runs.append(job.program.run(self.build, file))
                yield runs[-1]
            self._known[job] = _summary(runs, data.rows)
        except NoMeasurement as reason:
            self._known[job] = reason

    def _cut(self, job: Job) -> Job:
        return replace(job, data=replace(job.data, rows=self.size_of(job.data)))

    def _affordable_data(self, job: Job) -> Dataset:
        events = PROBE_EVENTS
        while job.max_seconds and events < job.data.rows:
            prefix = replace(job.data, rows=events)
            seconds = job.program.run(self.build, prefix.file(self.build)).seconds
            events = min(events * PROBE_GROWTH, job.data.rows)
            if seconds * events / prefix.rows > job.max_seconds:
                return prefix
        return job.data


def _summary(runs: list[Measurement], events: int) -> Measurement:
    if not all(run.agrees_with(runs[0]) for run in runs):
        raise Failed(f"the answer changes from run to run: {[run.answer for run in runs]}")
    return replace(runs[0], seconds=statistics.median(run.seconds for run in runs),
                   peak_bytes=max(run.peak_bytes for run in runs), events=events)
