"""A file that is being read: its bytes, its lines, and the start by which it is recognised."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from tibwer.model.arguments import MAX_LENGTH
from tibwer.model.errors import InputError, option, place
from tibwer.model.lines import FileLines, OpenFile
from tibwer.read.options import ReadOptions
from tibwer.read.speakers import SPECIAL_TOKEN

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

STDIN = "-"

MAX_UNPACKED = 500_000_000
"""Bytes that a compressed file may hold. A larger one can be unpacked first."""

SHARD = r"(.*)-\d+-of-(\d+)[^/]*\.parquet$"

JSON_LINES = r"\s*\{.*\}\s*\n\s*\{"
"""The start of a file with an object on each line."""

HEAD_SIZE = 1 << 14
_BLOCK = 1 << 16
_MARKS = re.compile("^\ufeff+", re.MULTILINE)  # joining files leaves one on the first line of each
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CUT_LETTER = b"\xe0[\xbc-\xbf]?[\0-\x7f]"  # the start of Tibetan in UTF-8, and then ASCII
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


@dataclass(eq=False, repr=False)
class File:
    """A file, a folder or standard input, with the options that say how to read it."""

    path: str
    options: ReadOptions
    is_reference: bool = False
    _is_measured: bool = field(default=False, init=False)

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else self.path

    @property
    def extension(self) -> str:
        return os.path.splitext(self.path.lower().removesuffix(".gz"))[1]

    @property
    def needs_times(self) -> bool:
        """Whether its times must be sound. A prediction that is cut by its text needs none."""
        return self.is_reference or self.options.split in ("time", "reference")

    @property
    def encoding_option(self) -> str:
        return "ref_encoding" if self.is_reference else "encoding"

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

    def place(self, origin: int | str) -> str:
        return place(self.name, origin)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open its bytes from the start, as often as they are wanted."""
        with open(self.path, "rb") if self._piped is None else io.BytesIO(self._piped) as raw:
            if self.is_packed:
                yield from self._unpacking(raw)
            else:
                yield raw

    def _unpacking(self, raw: IO[bytes]) -> Iterator[IO[bytes]]:
        import gzip
        import zlib

        try:
            # The size is measured once, and only if it could be too large at gzip's best.
            if raw.seek(0, os.SEEK_END) * 1032 > MAX_UNPACKED and not self._is_measured:
                raw.seek(0)
                unpacked, size = gzip.GzipFile(fileobj=raw), 0
                while block := unpacked.read(1 << 18):
                    self.check_unpacked(size := size + len(block))
                self._is_measured = True
            raw.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raw.seek(0)
            remedy = "copy it again" if raw.read(2) == _GZIP else "drop .gz from its name"
            raise InputError(f"{self.name} is broken gzip ({error}); {remedy}") from None

    def check_unpacked(self, size: int) -> None:
        if size > MAX_UNPACKED:
            remedy = "unpack it first" if self.is_packed else "save it as CSV"
            limit = f"the limit of {MAX_UNPACKED // 10**6} MB"
            raise InputError(f"{self.name} unpacks to more than {limit}; {remedy}")

    @cached_property
    def head(self) -> str:
        """Its first lines, as far as they can be decoded. Faults are for `lines` to report."""
        with self.open() as raw, self._decoder(raw, "replace") as file:
            try:
                return _MARKS.sub("", file.read(HEAD_SIZE))
            except UnicodeError:
                return ""

    @cached_property
    def has_ascii(self) -> bool:
        """Whether its start has any. Every format needs some, and most plain pages have none."""
        return bool(re.search("[!-~]", self.head))

    def lines(self) -> list[str]:
        """Return its lines, without byte order marks or line ends. Only CR and LF end a line."""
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

    def json(self, may_be_lines: bool = False, **options: Any) -> Any:
        """Return its JSON document, or JSON Lines as a list. The options are `json.loads`'s."""
        import json

        text = self.text()
        if may_be_lines and re.match(JSON_LINES, text):
            text = "[" + re.sub(r"\} *\n", "},\n", text.rstrip()) + "]"
        try:
            return json.loads(text, **options)
        except json.JSONDecodeError as error:
            cause = f"is broken JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
            fault = f"{self.place(error.lineno)} {cause}"
        except RecursionError:
            fault = f"{self.name} is nested too deeply"
        raise InputError(f"{fault}; correct it, or write it again")

    def xml(self) -> "Element":
        """Parse its XML, and drop the namespaces, since each version of a format has its own."""
        from xml.etree import ElementTree

        with self.open() as raw:
            content = re.sub(rb"\A(\xef\xbb\xbf)?\s+(?=<\?xml)", b"", raw.read())
        try:
            root = ElementTree.fromstring(content)
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{self.name} is broken XML ({error}); export it again") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    @cached_property
    def _piped(self) -> bytes | None:
        """All of a stream that can be read only once."""
        if self.path != STDIN:
            if os.path.isfile(self.path):
                return None
            with open(self.path, "rb") as stream:
                return stream.read()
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
            if self.is_utf_8 and re.match(_CUT_LETTER, error.object[error.start :]):
                cause = "has a letter that is cut in two, as whisper.cpp may leave one"
                return InputError(f"{self.place(line)} {cause}; join the halves, or remove them")
        cause = f"{self.name} is not {self.encoding} text ({detail}); "
        if not self.is_utf_8:
            return self._refusal(
                f"{cause}if it is UTF-8, pass ", option(self.encoding_option, "utf-8")
            )
        return self._refusal(f"{cause}save it as UTF-8, or name its ", option(self.encoding_option))

    def _refusal(self, *parts: str) -> InputError:
        """An error in these words, unless the first bytes tell a better cause."""
        with self.open() as raw:
            start = raw.read(4)
        if start.startswith(_UTF_16) and "16" not in self.encoding:
            remedy = option(self.encoding_option, "utf-16")
            return InputError(f"{self.name} is UTF-16; pass ", remedy, ", or save it as UTF-8")
        causes = [cause for mark, cause in _NOT_TEXT.items() if start.startswith(mark)]
        return InputError(f"{self.name} {causes[0]}") if causes else InputError(*parts)


def stem(path: str) -> str:
    """Return a file's name without its folder, its extension or `.gz`."""
    name = os.path.basename(os.path.normpath(path))
    return os.path.splitext(name[:-3] if name.lower().endswith(".gz") else name)[0]


def read_list(path: str, encoding: str) -> list[str]:
    return File(path, ReadOptions(encoding=encoding)).lines()


def filled_length(lines: Sequence[object]) -> int:
    """Tell how many lines there are, less the blank ones after the last."""
    return next((k for k in range(len(lines), 0, -1) if str(lines[k - 1]).strip()), 0)


LARGE = 1 << 23
"""Bytes. A smaller file takes little memory as a list of strings, which is quicker to look into."""

_SCANNED = 1 << 18  # stays in the processor's cache for the second look
_MOST_LINES = 1 << 13


def lines_in_place(file: File) -> FileLines | None:
    """Find the lines of a large file in plain UTF-8, without decoding it. Others give None."""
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
    """Tell how far after `start` each of the next lines ends.

    None if one is too long, or not plain.
    """
    from tibwer.read._scan import find_line_ends, is_usual

    ends = np.empty(_MOST_LINES, np.int64)
    for size in (_SCANNED, MAX_LENGTH):
        block = source.read(start, start + size)
        if len(block) < size and not block.endswith(b"\n"):
            block += b"\n"
        if (b"<" in block or b"[" in block) and re.search(SPECIAL_TOKEN.encode(), block):
            return None  # the texts must be in memory, to be cleaned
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
