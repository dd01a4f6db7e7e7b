"""Measures a program on a dataset, once however many rows need the result."""

import statistics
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


class Results:
    def __init__(self, build: Build, runs: int, max_events: int | None = None) -> None:
        self._build = build
        self._runs = runs
        self._max_events = max_events
        self._known: dict[Job, Outcome] = {}

    def size_of(self, data: Dataset) -> int:
        return min(data.rows, self._max_events or data.rows)

    def of(self, job: Job) -> Outcome:
        job = replace(job, data=replace(job.data, rows=self.size_of(job.data)))
        if job not in self._known:
            try:
                self._known[job] = self._measure(job)
            except NoMeasurement as reason:
                self._known[job] = reason
        return self._known[job]

    def _affordable_data(self, job: Job) -> Dataset:
        events = PROBE_EVENTS
        while job.max_seconds and events < job.data.rows:
            prefix = replace(job.data, rows=events)
            seconds = job.program.run(self._build, prefix.file(self._build)).seconds
            events = min(events * PROBE_GROWTH, job.data.rows)
            if seconds * events / prefix.rows > job.max_seconds:
                return prefix
        return job.data

    def _measure(self, job: Job) -> Measurement:
        data = self._affordable_data(job)
        file = data.file(self._build)
        runs = [job.program.run(self._build, file)
                for _ in range(self._runs if job.program.repeated else 1)]
        if not all(run.agrees_with(runs[0]) for run in runs):
            raise Failed(f"the answer changes from run to run: {[run.answer for run in runs]}")
        return replace(runs[0], seconds=statistics.median(run.seconds for run in runs),
                       peak_bytes=max(run.peak_bytes for run in runs), events=data.rows)
