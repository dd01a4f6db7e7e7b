"""The library's unpacker, which undoes gzip and zstd and lets all else through."""

import ctypes
import weakref
from collections.abc import Callable

from ._errors import Failed
from ._library import FAILED, NEEDS_INPUT, SET_ASIDE, Request, library


class Unpacker:
    def __init__(self, name: str) -> None:
        self.pointer: int = library.ensue_unpacker_create()
        if not self.pointer:
            raise MemoryError
        weakref.finalize(self, library.ensue_unpacker_destroy, self.pointer).atexit = False
        self.name = name
        self.count = 0
        self.has_leftover = False

    def unpack(self, read: Callable[[int], bytes], room: int, size: int) -> int:
        """Puts bytes at the address `room`, and gives their number, which is 0 at the end."""
        length, request = ctypes.c_size_t(), Request()
        while (status := library.ensue_unpack(self.pointer, room, size, length,
                                              request)) == NEEDS_INPUT:
            block = read(request.size)
            if len(block) > request.size:
                raise Failed(f"cannot read {self.name}: it gave more bytes than were asked for")
            ctypes.memmove(request.room, block, len(block))
            library.ensue_unpacker_supply(self.pointer, len(block))
        if status == FAILED:
            cause = library.ensue_unpacker_message(self.pointer).decode()
            raise Failed(f"cannot read {self.name}: {cause}")
        self.has_leftover = status == SET_ASIDE
        self.count += length.value
        return length.value
