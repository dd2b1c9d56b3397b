"""From a file to its lines."""

import codecs
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path

STDIN = "-"

_BLOCK = 1 << 16
_MARKS = re.compile("^\ufeff+", re.MULTILINE)  # joining files leaves one on the first line of each
_UTF_16 = "is UTF-16; pass --encoding utf-16, or save it as UTF-8"
_WORKBOOK = "is a workbook or an archive; export it as CSV in UTF-8"
# Only to word the refusal: nothing is ever decoded by a guess.
_CAUSES = {
    codecs.BOM_UTF16_LE: _UTF_16,
    codecs.BOM_UTF16_BE: _UTF_16,
    b"PK\x03\x04": _WORKBOOK,
    b"\xd0\xcf\x11\xe0": _WORKBOOK,
    b"\x1f\x8b": "is compressed; unpack it with gunzip",
}


def display_name(path: str) -> str:
    return "standard input" if path == STDIN else path


def read_lines(path: str, encoding: str) -> list[str]:
    """The lines of a file, without byte order marks or line ends. Only CR and LF end a line."""
    lines: list[str] = []
    with io.BufferedReader(io.FileIO(_source(path), closefd=path != STDIN)) as raw:
        head = raw.peek(4)
        try:
            file = io.TextIOWrapper(raw, encoding)
            # Block by block: twice as fast as line by line, and never two copies in memory.
            while block := file.read(_BLOCK) + file.readline():
                if "\0" in block:
                    raise UnicodeError("it holds NUL bytes, as UTF-16 does")
                if "\ufeff" in block:
                    block = _MARKS.sub("", block)
                lines += block.removesuffix("\n").split("\n")
        except LookupError:
            raise ValueError(f"--encoding {encoding} is not a text encoding; try utf-8") from None
        except UnicodeError as error:
            cause = _explain(error, head, encoding, len(lines))
            raise ValueError(f"{display_name(path)} {cause}") from None
    return lines


def filled_length(lines: Sequence[object]) -> int:
    """How many lines there are, less the blank ones after the last."""
    return next((k for k in range(len(lines), 0, -1) if str(lines[k - 1]).strip()), 0)


def join_lines(lines: list[str]) -> str:
    return "\n".join(lines[: filled_length(lines)])


def _source(path: str) -> int | Path:
    return sys.stdin.fileno() if path == STDIN else Path(path)


def _explain(error: UnicodeError, head: bytes, encoding: str, lines_read: int) -> str:
    for signature, cause in _CAUSES.items():
        if head.startswith(signature) and not (cause is _UTF_16 and "16" in encoding):
            return cause
    detail = str(error)
    if isinstance(error, UnicodeDecodeError):
        line = lines_read + error.object.count(b"\n", 0, error.start) + 1
        detail = f"{error.reason} on line {line}{' or soon after' if lines_read else ''}"
    return f"is not {encoding} text ({detail}); save it as UTF-8, or name its --encoding"
