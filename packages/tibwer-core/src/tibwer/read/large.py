"""Finding the lines of a large file without decoding it."""

import codecs
import os

import numpy as np
from numpy.typing import NDArray

from tibwer.model.inputs.lines import Lines, OpenFile
from tibwer.model.inputs.rows import MAX_LENGTH
from tibwer.read._scan import find_line_ends, is_usual
from tibwer.read.text import STDIN, File

LARGE = 1 << 23
"""Bytes. A smaller file takes little memory as a list of strings, which is quicker to look into."""

_BLOCK = 1 << 18  # stays in the processor's cache for the second look
_MOST_LINES = 1 << 13


def lines_in_place(file: File) -> Lines | None:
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
    return Lines(source, np.concatenate(found, dtype=np.int64))


def _line_ends(source: OpenFile, start: int) -> NDArray[np.int64] | None:
    """How far after `start` each of the next lines ends. None if one is too long, or not plain."""
    ends = np.empty(_MOST_LINES, np.int64)
    for size in (_BLOCK, MAX_LENGTH):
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
