"""Answers for programs that write JSON Lines: the number of rows, and a checksum of their values.

The checksum ignores the order of rows and fields, `_rule`, and how times and numbers are spelled.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from .build import Build
from .outcomes import Failed, Measurement
from .process import Finished

TIME_FIELDS = {"_time", "_window", "ts", "since"}

# Reading millions of rows takes longer than writing them, and each run writes the same bytes.
_answers: dict[bytes, tuple[int, int]] = {}


def measure(build: Build, write: Callable[[Path], Finished]) -> Measurement:
    path = build.folder("data") / "rows.jsonl"
    try:
        done = write(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha1").digest()
        if digest not in _answers:
            _answers[digest] = _answer(path)
    except (OSError, ValueError) as error:
        raise Failed(f"cannot read the rows: {error}") from None
    finally:
        path.unlink(missing_ok=True)
    count, checksum = _answers[digest]
    return Measurement(count, done.seconds, done.peak_bytes, checksum)


def _answer(path: Path) -> tuple[int, int]:
    count = checksum = 0
    with path.open() as file:
        for row in map(json.loads, file):
            row.pop("_rule", None)
            fields = [(name, _canonical(name, value)) for name, value in sorted(row.items())]
            count += 1
            checksum += zlib.crc32(repr(fields).encode())
    return count, checksum


def _canonical(name: str, value: object) -> object:
    if isinstance(value, str) and name in TIME_FIELDS:
        return datetime.fromisoformat(value.removesuffix("Z"))
    if isinstance(value, (int, float)):
        # Engines differ in the last bits, and means of decimals often lie just where rounding
        # turns. Their multiples of pi do not.
        return f"{value * math.pi:.8e}"
    return value
