"""The lines of a large file, which stay on the disk until a batch of them is wanted."""

import os
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, overload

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


@dataclass(frozen=True, eq=False, repr=False)
class Lines(Sequence[str]):
    """Valid UTF-8, of lines that are not too long and end in LF or CRLF. Slices are tuples."""

    file: OpenFile
    offsets: NDArray[np.int64]
    """The byte at which each line starts, and the end of the last."""

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def origins(self) -> range:
        return range(1, len(self) + 1)

    def first(self, count: int) -> Self:
        return replace(self, offsets=self.offsets[: count + 1])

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
        return isinstance(other, list | Lines) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<the {len(self)} lines of {self.name}>"
