"""The lines of a large file, which stay on the disk until a batch of them is wanted."""

import os
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from tibwer.model.errors import InputError

_AT_ONCE = 1024


class OpenFile:
    """A file as it was when it was opened, even if another takes its name."""

    def __init__(self, path: str) -> None:
        self.name, self._descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.size, self._written = self._state()

    def read(self, start: int, end: int) -> bytes:
        content = os.pread(self._descriptor, end - start, start)
        if self._state() != (self.size, self._written):
            raise InputError(f"{self.name} changed while it was in use; read it again")
        return content

    def _state(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


class FileLines(Sequence[str]):
    """The lines of a file, read on demand. A slice of them is a tuple.

    The file must be valid UTF-8, with lines that are within the limit and end in LF or CRLF.
    `offsets` has the byte at which each line starts, and the end of the last.
    """

    def __init__(self, file: OpenFile, offsets: NDArray[np.int64]) -> None:
        self.file, self.offsets = file, offsets

    def block(self, start: int, stop: int) -> bytes:
        """Those lines in UTF-8, each ended by one LF."""
        content = self.file.read(int(self.offsets[start]), int(self.offsets[stop]))
        if content and not content.endswith(b"\n"):
            content += b"\n"
        return content.replace(b"\r\n", b"\n") if b"\r" in content else content

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[str, ...]: ...
    def __getitem__(self, index: int | slice) -> str | tuple[str, ...]:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self.block(rows, rows + 1)[:-1].decode()
        if rows.step != 1 or not rows:
            return tuple(self[row] for row in rows)
        return tuple(self.block(rows.start, rows.stop).decode().split("\n")[:-1])

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _AT_ONCE):
            yield from self[start : start + _AT_ONCE]

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and super().__contains__(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | FileLines) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<the {len(self)} lines of {self.file.name}>"


def pick(values: Sequence[Any], rows: Sequence[int | None]) -> Sequence[Any]:
    """The values at these rows, and None for a row that is None. A file's lines stay in it."""
    if isinstance(rows, range) and rows.step == 1:
        if isinstance(values, FileLines):
            return FileLines(values.file, values.offsets[rows.start : rows.stop + 1])
        return values[rows.start : rows.stop]
    if isinstance(values, FileLines) and len(rows) > len(values) / 10:
        values = list(values)  # quicker than going to the disk for each
    return [None if row is None else values[row] for row in rows]


def spread(rows: Sequence[int], size: int = 200) -> Sequence[int]:
    """Return at most `size` of these rows, at even steps."""
    return rows[:: 1 + len(rows) // max(1, size)]
