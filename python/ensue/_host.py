"""What the library asks of its host: files, scratch space, and a place for rows and messages."""

import ctypes
import errno
import json
import os
import tempfile
from collections.abc import Callable
from typing import IO, Any

from ._guard import Guard
from ._library import Host, Notice, ReadFile, Spill, Write

FILE_BLOCK = 1 << 20


class Services:
    def __init__(self, guard: Guard, rejects: Callable[[dict[str, Any]], object] | None,
                 takes_rows: bool) -> None:
        self.chunks: list[bytes] = []
        self.take_chunk: Callable[[bytes], int | None] = self.chunks.append
        self.notices: list[bytes] = []
        self._rejects = rejects
        self._spill: IO[bytes] | None = None
        self.host = Host(
            write_rows=guard.wrap(Write, self._write_rows) if takes_rows else Write(0),
            write_reject=guard.wrap(Write, self._write_reject) if rejects else Write(0),
            notice=guard.wrap(Notice, self.notices.append),
            read_file=guard.wrap(ReadFile, self._read_file),
            write_spill=guard.wrap(Spill, self._write_spill),
            read_spill=guard.wrap(Spill, self._read_spill))

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def _write_rows(self, address: int, length: int) -> int | None:
        return self.take_chunk(ctypes.string_at(address, length))

    def _write_reject(self, address: int, length: int) -> None:
        assert self._rejects
        self._rejects(json.loads(ctypes.string_at(address, length)))

    def _read_file(self, path: bytes, sink: int, append: Callable[[int, bytes, int], int]) -> int:
        try:
            with open(path, "rb") as file:
                while block := file.read(FILE_BLOCK):
                    if code := append(sink, block, len(block)):
                        return code
        except OSError as error:
            return error.errno or errno.EIO
        return 0

    def _write_spill(self, offset: int, address: int, length: int) -> None:
        self._spill = self._spill or tempfile.TemporaryFile()
        self._spill.seek(offset, os.SEEK_SET)
        self._spill.write(ctypes.string_at(address, length))

    def _read_spill(self, offset: int, address: int, length: int) -> int:
        assert self._spill
        self._spill.seek(offset, os.SEEK_SET)
        block = self._spill.read(length)
        ctypes.memmove(address, block, len(block))
        return 0 if len(block) == length else errno.EIO
