"""The standard streams, which may be closed or full."""

import errno
import io
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO


@dataclass(frozen=True)
class Stream:
    file: TextIO | None
    """None if it was closed when the process began."""
    name: str
    essential: bool
    """Whether losing it fails the run. Warnings that cannot be written have nowhere to say so."""

    @property
    def has_color(self) -> bool:
        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return wanted and self.file is not None and self.file.isatty()

    def write(self, text: str) -> None:
        try:
            if self.file is None:
                raise OSError(errno.EBADF, "it is closed")
            self.file.write(text)
            self.file.flush()
        except OSError as error:
            # Python flushes once more on exit, and would complain then.
            with suppress(io.UnsupportedOperation):
                if self.file is not None:
                    os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
            if self.essential:
                raise type(error)(error.errno, error.strerror, self.name) from None
