"""The kinds of target that a row can set for ensue."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from .jobs import Job, Results
from .outcomes import Measurement

MEGABYTE = 1_000_000
CLOCK_STEP = 1e-6  # stands in for a time too short to measure


@dataclass(frozen=True)
class Verdict:
    reached: str
    met: bool


def speed_ratio(ours: Measurement, theirs: Measurement) -> float:
    """Of events a second, since either may have read just a prefix."""
    return theirs.seconds / max(ours.seconds, CLOCK_STEP) * ours.events / theirs.events


class Target(ABC):
    @abstractmethod
    def describe(self) -> str:
        """The target in words."""

    @abstractmethod
    def judge(self, ours: Measurement, rows: int, results: Results) -> Verdict | None:
        """`rows` is the size of the whole input. None if there is nothing to compare with."""


@dataclass(frozen=True)
class Memory(Target):
    megabytes: int

    def describe(self) -> str:
        return f"memory <= {self.megabytes} MB"

    def judge(self, ours: Measurement, rows: int, results: Results) -> Verdict:
        used = ours.peak_bytes / MEGABYTE
        return Verdict(f"{used:.1f} MB", used <= self.megabytes)


@dataclass(frozen=True)
class Time(Target):
    """At most `factor` times the baseline's time: in all, or for each `per_answers` found."""

    factor: float
    name: str
    baseline: Job
    per_answers: int | None = None

    def describe(self) -> str:
        each = f" for each {self.per_answers:,} rows" if self.per_answers else ""
        return f"time <= {self.factor:g}x {self.name}{each}"

    def judge(self, ours: Measurement, rows: int, results: Results) -> Verdict | None:
        theirs = results.of(self.baseline)
        if not isinstance(theirs, Measurement):
            return None
        shares = ours.answer / self.per_answers if self.per_answers else 1
        ratio = ours.seconds * rows / ours.events / max(theirs.seconds * shares, CLOCK_STEP)
        return Verdict(f"{ratio:.2f}x", ratio <= self.factor)


@dataclass(frozen=True)
class Speed(Target):
    """At least `factor` times a peer's events a second."""

    factor: float
    peer: Job

    def describe(self) -> str:
        return f"speed >= {self.factor:g}x {self.peer.program.label}"

    def judge(self, ours: Measurement, rows: int, results: Results) -> Verdict | None:
        theirs = results.of(self.peer)
        if not isinstance(theirs, Measurement):
            return None
        ratio = speed_ratio(ours, theirs)
        return Verdict(f"{ratio:.1f}x", ratio >= self.factor)


@dataclass(frozen=True)
class Gain(Target):
    """Faster than with one optimisation turned off, which must give the same answer."""

    name: str
    without: Job

    def describe(self) -> str:
        return f"speed >= 1x that without {self.name}"

    def judge(self, ours: Measurement, rows: int, results: Results) -> Verdict | None:
        theirs = results.of(self.without)
        if not isinstance(theirs, Measurement):
            return None
        ratio = theirs.seconds / max(ours.seconds, CLOCK_STEP)
        return Verdict(f"{ratio:.2f}x", ratio >= 1 and theirs.answer == ours.answer)


@dataclass(frozen=True)
class Rate(Target):
    per_second: int

    def describe(self) -> str:
        return f"records a second >= {self.per_second:,}"

    def judge(self, ours: Measurement, rows: int, results: Results) -> Verdict:
        rate = ours.events / max(ours.seconds, CLOCK_STEP)
        return Verdict(f"{rate:,.0f}", rate >= self.per_second)
