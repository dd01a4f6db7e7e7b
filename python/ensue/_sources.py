"""Whatever may hold events, as pieces that an engine can be fed."""

import ctypes
import importlib
import io
import itertools
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sized
from typing import Any, TypeAlias

from ._arrow import ROWS_AT_A_TIME, ArrowBatch, batches_of, is_table
from ._json import lines_of
from ._library import library
from ._unpacking import Unpacker

# An unpacker comes last, and stands for the bytes that followed its data.
Piece: TypeAlias = bytes | ArrowBatch | Unpacker
Pieces: TypeAlias = Generator[Piece, None, None]

DICTS_AT_A_TIME = 1024
BYTES_AT_A_TIME = 1 << 20


def is_path(source: object) -> bool:
    return isinstance(source, (str, os.PathLike))


def is_file(source: object) -> bool:
    return is_path(source) or isinstance(source, io.IOBase)


def is_pandas(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(source, pandas.DataFrame)


def _blocks_of_text(file: Any) -> Iterator[bytes]:
    # Text has been decoded already, and with a byte order mark no `encoding` applies to it again.
    mark = "\ufeff"
    while block := file.read(BYTES_AT_A_TIME):
        yield (mark + block.removeprefix(mark)).encode()
        mark = ""


def _pieces_of_file(file: Any) -> Iterator[Piece]:
    """A pipe's bytes are not kept waiting for a whole block."""
    if isinstance(file.read(0), str):
        yield from _blocks_of_text(file)
        return
    read = file.read1 if isinstance(file, io.BufferedReader) else file.read
    unpacker = Unpacker(str(getattr(file, "name", "events")))
    room = ctypes.create_string_buffer(BYTES_AT_A_TIME)
    while length := unpacker.unpack(read, ctypes.addressof(room), len(room)):
        yield ctypes.string_at(room, length)
    if unpacker.has_leftover:
        yield unpacker


def _lines_of_dicts(events: Iterable[Any]) -> Iterator[bytes]:
    """An iterator's next event may be long in coming, so it is not waited for."""
    count = DICTS_AT_A_TIME if isinstance(events, Sized) else 1
    rest = iter(events)
    while batch := list(itertools.islice(rest, count)):
        yield lines_of(batch)


def _with_index_as_columns(frame: Any) -> Any:
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if names:
        return frame.reset_index(names)
    is_dated = frame.index.dtype.kind == "M" and frame.index.name is None
    return frame.reset_index(names="time") if is_dated and "time" not in frame.columns else frame


def table_of_pandas(frame: Any) -> Any:
    """None if there is no pyarrow, or a column mixes types."""
    try:
        return importlib.import_module("pyarrow").Table.from_pandas(
            _with_index_as_columns(frame), preserve_index=False)
    except (ImportError, TypeError, ValueError, OverflowError, NotImplementedError):
        return None


def lines_of_pandas(frame: Any) -> Pieces:
    frame = _with_index_as_columns(frame)
    for start in range(0, len(frame), ROWS_AT_A_TIME):
        yield from _lines_of_dicts(frame.iloc[start:start + ROWS_AT_A_TIME].to_dict("records"))


def pieces_of(source: Any) -> Pieces:
    if is_path(source):
        with open(source, "rb") as file:
            yield from _pieces_of_file(file)
    elif isinstance(source, (bytes, bytearray, memoryview)):
        whole = io.BytesIO(source)
        yield from iter(lambda: whole.read(BYTES_AT_A_TIME), b"")
    elif is_pandas(source):
        table = table_of_pandas(source)
        yield from lines_of_pandas(source) if table is None else batches_of(table)
    elif is_table(source):
        yield from batches_of(source)
    elif isinstance(source, io.IOBase):
        yield from _pieces_of_file(source)
    elif isinstance(source, Mapping):
        yield lines_of([source])
    elif isinstance(source, Iterable):
        yield from _lines_of_dicts(source)
    else:
        raise TypeError("events are dicts, a path, bytes, or a pandas or Arrow table, not a "
                        + type(source).__name__)


def _end_with_leftover(engine: int, number: int, unpacker: Unpacker) -> int:
    library.ensue_end_file(engine, number)
    library.ensue_set_aside_leftover(engine, number, unpacker.pointer)
    return int(library.ensue_end_file(engine, number))


def feeding(number: int, piece: Piece) -> tuple[Callable[..., int], tuple[Any, ...]]:
    """The call that feeds it. The piece must be kept until that has returned."""
    if isinstance(piece, bytes):
        return library.ensue_feed, (number, piece, len(piece))
    if isinstance(piece, Unpacker):
        return _end_with_leftover, (number, piece)
    return library.ensue_feed_arrow, (number, piece.schema, piece.array)
