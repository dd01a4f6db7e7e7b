"""A row of the benchmark table, and how to run it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .jobs import Job, Outcome, Results
from .outcomes import Failed, Measurement, Skipped
from .targets import Speed, Target, Verdict


@dataclass(frozen=True)
class Row:
    """`name` is a workload, or workload/variant. `truth` gives the answer that all must match."""

    name: str
    ensue: Job
    truth: Job
    targets: tuple[Target, ...] = ()

    @property
    def workload(self) -> str:
        return self.name.partition("/")[0]

    def without_peers(self) -> "Row":
        return replace(self, targets=tuple(t for t in self.targets if not isinstance(t, Speed)))


@dataclass(frozen=True)
class Entry:
    """One program's part in a row. `expected` is the right answer, if the program gave one."""

    job: Job
    outcome: Outcome
    expected: int | None

    @property
    def disagrees(self) -> bool:
        return isinstance(self.outcome, Measurement) and self.outcome.answer != self.expected

    @property
    def sound(self) -> bool:
        return isinstance(self.outcome, (Measurement, Skipped)) and not self.disagrees


def entries(row: Row, results: Results) -> Iterator[Entry]:
    peers = [target.peer for target in row.targets if isinstance(target, Speed)]
    for job in (row.ensue, row.truth, *peers):
        yield _entry(row, job, results)


def verdicts(row: Row, results: Results) -> Iterator[tuple[Target, Verdict | None]]:
    """A wrong answer earns no verdict, however fast it came."""
    ours = _entry(row, row.ensue, results)
    for target in row.targets:
        if isinstance(ours.outcome, Measurement) and ours.sound:
            yield target, target.judge(ours.outcome, row.ensue.data.rows, results)
        else:
            yield target, None


def _entry(row: Row, job: Job, results: Results) -> Entry:
    outcome = results.of(job)
    if not isinstance(outcome, Measurement):
        return Entry(job, outcome, None)
    truth = results.of(replace(row.truth, data=replace(row.truth.data, rows=job.data.rows)))
    if not isinstance(truth, Measurement):
        return Entry(job, Failed(f"no answer to check against: {truth}"), None)
    return Entry(job, outcome, truth.answer)
