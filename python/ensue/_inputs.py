"""Gives an engine its inputs, each as far as the merge asks for it."""

import io
import os
import stat
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, TypeAlias

from ._files import File, Pool
from ._folders import files_in
from ._handle import Handle
from ._library import NEEDS_INPUT, WAITING, Request, Rewind, c_text, library
from ._sources import Pieces, feeding, is_path, pieces_of

Call: TypeAlias = tuple[Callable[..., int], tuple[Any, ...]]
Named: TypeAlias = Sequence[tuple[str | None, Any]]


def unfolded(source: Any, rules: str | None = None) -> list[Any]:
    """The files of a folder or of a list of paths, or else the source itself."""
    if isinstance(source, (list, tuple)) and source and all(map(is_path, source)):
        return [file for path in source for file in unfolded(path, rules)]
    if is_path(source) and os.path.isdir(source):
        return files_in(os.fsdecode(source), rules)
    return [source]


def named(events: Any, rules: str | None = None) -> Named:
    """`rules` is the path of a file that is no input, though it may lie in a folder of them."""
    streams = events.items() if isinstance(events, Mapping) else [(None, events)]
    return [(stream, each) for stream, source in streams for each in unfolded(source, rules)]


def inputs_for(rules: "str | os.PathLike[str]", name: str, events: Any) -> Named:
    """`name` is that of the rules in messages, and so their path if they have one."""
    return named(events, name if name == os.fspath(rules) else None)


def add_input(handle: Handle, stream: str | None, source: Any = None) -> None:
    shown = os.fspath(source) if is_path(source) else stream or "events"
    handle.call(library.ensue_add_input, None if stream is None else c_text(stream), c_text(shown))


def add_inputs(handle: Handle, inputs: Named) -> list[File | Pieces]:
    pool = Pool()
    files: dict[int, File] = {}
    rewind = handle.guard.wrap(Rewind, lambda number: files[number].rewind())
    added: list[File | Pieces] = []
    for number, (stream, source) in enumerate(inputs):
        if is_path(source) and stat.S_ISREG(os.stat(source).st_mode):
            path = os.fsdecode(source)
            files[number] = File(path, pool)
            added.append(files[number])
            handle.call(library.ensue_add_file_input, None if stream is None else c_text(stream),
                        c_text(path), rewind, None)
        else:
            # Here bytes are a whole file, so they may be compressed.
            is_bytes = isinstance(source, (bytes, bytearray, memoryview))
            added.append(pieces_of(io.BytesIO(source) if is_bytes else source))
            add_input(handle, stream, source)
    return added


def _calls_to_push(handle: Handle, pieces: Pieces) -> Generator[Call, None, None]:
    while not handle.is_done and (piece := next(pieces, None)) is not None:
        yield feeding(0, piece)


def _calls_to_pull(handle: Handle, inputs: Sequence[File | Pieces]) -> Generator[Call, None, None]:
    request = Request()
    status = WAITING

    def run(engine: int) -> int:
        nonlocal status
        status = library.ensue_run(engine, request)
        return int(library.ensue_write_finished(engine)) if status == NEEDS_INPUT else status

    while status in (NEEDS_INPUT, WAITING):
        yield run, ()
        if status != NEEDS_INPUT or handle.is_done:
            continue
        source = inputs[request.input]
        if isinstance(source, File):
            source.answer(handle, request)
        elif (piece := next(source, None)) is None:
            yield library.ensue_end_input, (request.input,)
        else:
            yield feeding(request.input, piece)


def calls_to_read(handle: Handle, inputs: Sequence[File | Pieces]) -> Generator[Call, None, None]:
    """The caller makes each call before it asks for the next."""
    with ExitStack() as stack:
        for source in inputs:
            stack.enter_context(closing(source))
        if len(inputs) == 1 and not isinstance(inputs[0], File):
            yield from _calls_to_push(handle, inputs[0])
        elif inputs:
            yield from _calls_to_pull(handle, inputs)
    yield library.ensue_finish, ()


def read_all(handle: Handle, inputs: Named) -> None:
    for function, arguments in calls_to_read(handle, add_inputs(handle, inputs)):
        handle.call(function, *arguments)
