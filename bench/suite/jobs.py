"""Measures a program on a dataset, once however many rows need the result."""

import statistics
from dataclasses import dataclass

from .build import Build
from .datasets import Dataset
from .outcomes import Failed, Measurement, NoMeasurement
from .programs import Program

Outcome = Measurement | NoMeasurement


@dataclass(frozen=True)
class Job:
    program: Program
    data: Dataset


class Results:
    def __init__(self, build: Build, runs: int) -> None:
        self._build = build
        self._runs = runs
        self._known: dict[Job, Outcome] = {}

    def of(self, job: Job) -> Outcome:
        if job not in self._known:
            try:
                self._known[job] = self._measure(job)
            except NoMeasurement as reason:
                self._known[job] = reason
        return self._known[job]

    def _measure(self, job: Job) -> Measurement:
        file = job.data.file(self._build)
        runs = [job.program.run(self._build, file)
                for _ in range(self._runs if job.program.repeated else 1)]
        answers = {run.answer for run in runs}
        if len(answers) > 1:
            raise Failed(f"the answer changes from run to run: {sorted(answers)}")
        return Measurement(runs[0].answer, statistics.median(run.seconds for run in runs),
                           max(run.peak_bytes for run in runs))
