"""A file that is being read: its bytes, its lines, and the start by which it is recognised."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray

from tibwer.model.arguments import MAX_LENGTH
from tibwer.model.errors import InputError, option, place
from tibwer.model.lines import FileLines, OpenFile
from tibwer.read._scan import find_line_ends, is_usual
from tibwer.read.options import ReadOptions

STDIN = "-"

_HEAD = 1 << 14
_BLOCK = 1 << 16
_MARKS = re.compile("^\ufeff+", re.MULTILINE)  # joining files leaves one on the first line of each
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_GZIP = b"\x1f\x8b"
# Only to word the refusal: nothing is ever decoded by a guess.
_NOT_TEXT = {
    b"PK\x03\x04": "is a workbook or an archive; name a workbook .xlsx, or export it as CSV",
    b"\xd0\xcf\x11\xe0": "is an old workbook; save it as .xlsx, or as CSV in UTF-8",
    _GZIP: "is compressed; end its name with .gz, or unpack it with gunzip",
    b"BZh9": "is compressed; unpack it with bunzip2",
    b"\xfd7zX": "is compressed; unpack it with unxz",
    b"\x28\xb5\x2f\xfd": "is compressed; unpack it with unzstd",
    b"PAR1": "is Parquet; end its name with .parquet",
    b"ARRO": "is Arrow; save it as Parquet",
    b"\xff\xff\xff\xff": "is Arrow; save it as Parquet, as Dataset.to_parquet does",
}


@dataclass(frozen=True)
class File:
    path: str
    options: ReadOptions
    encoding_option: str = "encoding"
    """Which of the options names its encoding."""

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else self.path

    @property
    def extension(self) -> str:
        return os.path.splitext(self.path.lower().removesuffix(".gz"))[1]

    @property
    def encoding(self) -> str:
        return str(getattr(self.options, self.encoding_option) or self.options.encoding)

    @property
    def is_utf_8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")

    @property
    def is_folder(self) -> bool:
        return self.path != STDIN and os.path.isdir(self.path)

    @property
    def is_packed(self) -> bool:
        return self.path.lower().endswith(".gz")

    def place(self, line: int) -> str:
        return place(self.name, line)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes from the start, as often as they are wanted."""
        with open(self.path, "rb") if self._piped is None else io.BytesIO(self._piped) as raw:
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if self.is_packed else raw
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raw.seek(0)
                remedy = "copy it again" if raw.read(2) == _GZIP else "drop .gz from its name"
                raise InputError(f"{self.name} is broken gzip ({error}); {remedy}") from None

    @cached_property
    def head(self) -> str:
        """Its first lines, as far as they can be decoded. Faults are for `lines` to report."""
        with self.open() as raw, self._decoder(raw, "replace") as file:
            try:
                return _MARKS.sub("", file.read(_HEAD))
            except UnicodeError:
                return ""

    def lines(self) -> list[str]:
        """Without byte order marks or line ends. Only CR and LF end a line."""
        lines: list[str] = []
        with self.open() as raw, self._decoder(raw) as file:
            try:
                # Block by block: twice as fast as line by line, and never two copies in memory.
                while block := file.read(_BLOCK) + file.readline():
                    if "\0" in block:
                        raise self._null(block, len(lines))
                    if "\ufeff" in block:
                        block = _MARKS.sub("", block)
                    lines += block.removesuffix("\n").split("\n")
            except UnicodeError as error:
                raise self._undecodable(error, len(lines)) from None
        return lines

    def text(self) -> str:
        return "\n".join(self.lines())

    @cached_property
    def _piped(self) -> bytes | None:
        """All of a stream that can be read only once."""
        if self.path != STDIN:
            return None if os.path.isfile(self.path) else Path(self.path).read_bytes()
        if sys.stdin is None:
            raise InputError("standard input is closed; name a file")
        return sys.stdin.buffer.read()

    def _decoder(self, raw: IO[bytes], errors: str = "strict") -> IO[str]:
        try:
            return io.TextIOWrapper(raw, self.encoding, errors)
        except LookupError:
            named = option(self.encoding_option, self.encoding)
            raise InputError(named, " is not a text encoding; try utf-8") from None

    def _null(self, block: str, lines_read: int) -> InputError:
        before = block[: block.index("\0")]
        for order, line_end in {"le": "\n\0", "be": "\0\n"}.items():
            if 0 < block.count("\n") == block.count(line_end):
                remedy = option(self.encoding_option, f"utf-16-{order}")
                return self._refusal(f"{self.name} holds NUL bytes, as UTF-16 does; pass ", remedy)
        line = lines_read + before.count("\n") + 1
        return self._refusal(f"{self.place(line)} holds a NUL character; remove it")

    def _undecodable(self, error: UnicodeError, lines_read: int) -> InputError:
        detail = str(error)
        if isinstance(error, UnicodeDecodeError):
            line = lines_read + error.object.count(b"\n", 0, error.start) + 1
            detail = f"{error.reason} on line {line}{' or soon after' if lines_read else ''}"
        cause = f"{self.name} is not {self.encoding} text ({detail}); "
        if not self.is_utf_8:
            return self._refusal(
                f"{cause}if it is UTF-8, pass ", option(self.encoding_option, "utf-8")
            )
        return self._refusal(f"{cause}save it as UTF-8, or name its ", option(self.encoding_option))

    def _refusal(self, *parts: str) -> InputError:
        """These words, unless the first bytes tell a better cause."""
        with self.open() as raw:
            start = raw.read(4)
        if start.startswith(_UTF_16) and "16" not in self.encoding:
            remedy = option(self.encoding_option, "utf-16")
            return InputError(f"{self.name} is UTF-16; pass ", remedy, ", or save it as UTF-8")
        causes = [cause for mark, cause in _NOT_TEXT.items() if start.startswith(mark)]
        return InputError(f"{self.name} {causes[0]}") if causes else InputError(*parts)


def unpacked(path: str | Path) -> Path:
    """The name without `.gz`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_list(path: str, encoding: str) -> list[str]:
    return File(path, ReadOptions(encoding=encoding)).lines()


def filled_length(lines: Sequence[object]) -> int:
    """How many lines there are, less the blank ones after the last."""
    return next((k for k in range(len(lines), 0, -1) if str(lines[k - 1]).strip()), 0)


def join_lines(lines: Sequence[str]) -> str:
    """A page. Blank lines only part its blocks, and layout formats have none."""
    return "\n".join(line for line in lines if line.strip())


LARGE = 1 << 23
"""Bytes. A smaller file takes little memory as a list of strings, which is quicker to look into."""

_SCANNED = 1 << 18  # stays in the processor's cache for the second look
_MOST_LINES = 1 << 13


def lines_in_place(file: File) -> FileLines | None:
    """None unless it is large and in plain UTF-8. `File.lines` reads, or explains, any other."""
    if file.path == STDIN or os.path.getsize(file.path) < LARGE:  # a pipe has no size
        return None
    if file.is_packed or not hasattr(os, "pread"):
        return None
    if not (file.head and file.is_utf_8):  # `head` refuses an unknown encoding
        return None
    source = OpenFile(file.path)
    start = len(codecs.BOM_UTF8) if source.read(0, 3) == codecs.BOM_UTF8 else 0
    found = [np.array([start])]
    while start < source.size:
        if (ends := _line_ends(source, start)) is None:
            return None
        found.append(start + ends)
        start += int(ends[-1])
    return FileLines(source, np.concatenate(found, dtype=np.int64))


def _line_ends(source: OpenFile, start: int) -> NDArray[np.int64] | None:
    """How far after `start` each of the next lines ends. None if one is too long, or not plain."""
    ends = np.empty(_MOST_LINES, np.int64)
    for size in (_SCANNED, MAX_LENGTH):
        block = source.read(start, start + size)
        if len(block) < size and not block.endswith(b"\n"):
            block += b"\n"
        if count := find_line_ends(block, ends):
            lines = memoryview(block)[: ends[count - 1]]
            return ends[:count] if is_usual(lines) or _is_plain(lines) else None
    return None


def _is_plain(lines: memoryview) -> bool:
    try:
        text = str(lines, "utf-8")
    except UnicodeError:
        return False
    return "\0" not in text and "\ufeff" not in text and text.count("\r") == text.count("\r\n")
