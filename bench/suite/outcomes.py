"""What running a program can come to: a measurement, or a reason for having none."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    answer: int
    seconds: float
    peak_bytes: int


class NoMeasurement(Exception):
    """The message says why."""


class Skipped(NoMeasurement):
    """A peer is not installed."""


class Refused(NoMeasurement):
    """Ensue did not accept the rule."""


class Failed(NoMeasurement):
    """A program is missing, crashed or printed no answer."""
