"""What running a program can come to: a measurement, or a reason for having none."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    answer: int
    seconds: float
    peak_bytes: int
    checksum: int = 0  # of the rows, where they are written and the answer is their number
    events: int = 0  # how many of the dataset's were read

    def agrees_with(self, other: "Measurement") -> bool:
        return (self.answer, self.checksum) == (other.answer, other.checksum)


class NoMeasurement(Exception):
    """The message says why."""


class Skipped(NoMeasurement):
    """A peer is not installed."""


class Refused(NoMeasurement):
    """Ensue did not accept the rule."""


class Failed(NoMeasurement):
    """A program is missing, crashed or printed no answer."""
