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

    @property
    def peers(self) -> list[Job]:
        return [target.peer for target in self.targets if isinstance(target, Speed)]

    def without_peers(self) -> "Row":
        return replace(self, truth=self.ensue if self.truth in self.peers else self.truth,
                       targets=tuple(t for t in self.targets if not isinstance(t, Speed)))


@dataclass(frozen=True)
class Entry:
    """One program's part in a row. `expected` has the right answer, if that is known."""

    job: Job
    outcome: Outcome
    expected: Measurement | None

    @property
    def disagrees(self) -> bool:
        return (isinstance(self.outcome, Measurement) and self.expected is not None
                and not self.outcome.agrees_with(self.expected))

    @property
    def sound(self) -> bool:
        return isinstance(self.outcome, (Measurement, Skipped)) and not self.disagrees


def entries(row: Row, results: Results) -> Iterator[Entry]:
    for job in dict.fromkeys((row.ensue, row.truth, *row.peers)):
        # A prefix of the truth is all that a run which was cut short needs.
        if job != row.truth or row.ensue.max_seconds is None:
            yield _entry(row, job, results)


def verdicts(row: Row, results: Results) -> Iterator[tuple[Target, Verdict | None]]:
    """A wrong answer earns no verdict, however fast it came."""
    ours = _entry(row, row.ensue, results)
    for target in row.targets:
        if isinstance(ours.outcome, Measurement) and ours.sound:
            yield target, target.judge(ours.outcome, results.size_of(row.ensue.data), results)
        else:
            yield target, None


def _entry(row: Row, job: Job, results: Results) -> Entry:
    outcome = results.of(job)
    if not isinstance(outcome, Measurement):
        return Entry(job, outcome, None)
    truth = results.of(replace(row.truth, data=replace(row.truth.data, rows=outcome.events)))
    if isinstance(truth, Skipped):
        return Entry(job, outcome, None)
    if not isinstance(truth, Measurement):
        return Entry(job, Failed(f"no answer to check against: {truth}"), None)
    return Entry(job, outcome, truth)
