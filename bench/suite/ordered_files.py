"""What a file that is in time order pays for the sorting of those that are not."""

from dataclasses import replace

from .everyday import WEB
from .jobs import Job
from .programs import Ensue, EnsueListing, EnsueWriting
from .rows import Row
from .targets import Time

MOST_FACTOR = 1.05
FEW_ROWS = "FROM web BY user WHERE latency > 50 * lag(latency) SELECT user, latency"
EVERY_ROW = "FROM web LET slow = latency > 500"


def _row(name: str, ours: Ensue) -> Row:
    stream = Job(replace(ours, options=("--lateness", "0")), WEB)
    return Row(f"ordered/{name}", Job(ours, WEB), stream,
               (Time(MOST_FACTOR, "that with --lateness 0", stream),))


# Rows for standard output are held back, and those for a file are not.
ORDERED_ROWS = (
    _row("few-rows", EnsueListing(FEW_ROWS)),
    _row("every-row", EnsueWriting(EVERY_ROW)),
    _row("every-row-to-stdout", EnsueListing(EVERY_ROW)),
)
