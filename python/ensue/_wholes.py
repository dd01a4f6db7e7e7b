"""Lists and tables, which are all in memory, and so can be read again, as a file can."""

import itertools
from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any

from ._arrow import is_table
from ._sources import Piece, is_pandas, is_path, lines_of_pandas, pieces_of, table_of_pandas


def is_whole(source: object) -> bool:
    """A table with no length is a stream of batches, which can be read only once."""
    return (not is_path(source) and isinstance(source, Sized)
            and (isinstance(source, (Sequence, Mapping)) or is_pandas(source) or is_table(source)))


class Whole:
    """Gives pieces. Dicts take long to encode, so their lines are kept for the next reading."""

    def __init__(self, source: Any) -> None:
        table = table_of_pandas(source) if is_pandas(source) else None
        self._source = source if table is None else table
        self._lines: Iterator[Piece] | None = None
        if is_pandas(self._source):
            self._lines = lines_of_pandas(source)
        elif not is_table(self._source):
            self._lines = pieces_of(source)
        self._pieces: Iterator[Piece] | None = None

    def _from_start(self) -> Iterator[Piece]:
        if self._lines is not None:
            self._lines, pieces = itertools.tee(self._lines)
            return pieces
        return pieces_of(self._source)

    def __next__(self) -> Piece:
        if self._pieces is None:
            self._pieces = self._from_start()
        return next(self._pieces)

    def rewind(self, _length: int) -> None:
        """An input that is fed always goes back to its start."""
        self._pieces = None

    def close(self) -> None:
        self._pieces = self._lines = None
