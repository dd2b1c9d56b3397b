"""What tibwer and botok make of each character, as patterns and as tables for the matcher."""

import re

import numpy as np
from numpy.typing import NDArray

from tibwer import SYLLABLE_DELIMITERS
from tibwer_segment.matcher._compiled import Class, Mark

_LETTERS = "\u0f35\u0f37\u0f38\u0f40-\u0f86\u0f90-\u0fbc"
PRECOMPOSED = (
    "\u0f43\u0f48\u0f4d\u0f52\u0f57\u0f5c\u0f69\u0f73\u0f75-\u0f79\u0f81"
    "\u0f93\u0f9d\u0fa2\u0fa7\u0fac\u0fb9"
)

UNCOMPARED = re.compile(rf"[^\s\u200b\ufeff{SYLLABLE_DELIMITERS}{_LETTERS}]+|[{PRECOMPOSED}]+")
"""What a reader would count as text, and botok prints as an empty token."""

_PATTERNS = {
    Mark.WHITESPACE: re.compile(r"\s+"),
    Mark.DELIMITER: re.compile(rf"[\s{SYLLABLE_DELIMITERS}]+"),
    Mark.UNCOMPARED: UNCOMPARED,
}

# botok's classes. A later one takes precedence, and what is left over is OTHER.
_CLASSES = {
    Class.LATIN: "\x21-\u036f\u1e00-\u1fff",
    Class.CJK: "\u200c-\ufaff\ufe30-\ufe4f",
    Class.SPACE: "\t\n \u180e\u2000-\u200b\u202f\u205f\u3000\ufeff",
    Class.LETTER: "\u0f00-\u0fff",
    Class.TSEK: "\u0f0b\u0f0c",
    Class.VISARGA: "\u0f7f",
    Class.DIGIT: "\u0f20-\u0f29",
    Class.PUNCTUATION: (
        "\u0f01-\u0f0a\u0f0d-\u0f12\u0f14\u0f34\u0f3a-\u0f3f\u0fd0\u0fd1\u0fd3\u0fd4\u0fd9\u0fda"
    ),
    Class.SYMBOL: (
        "\u0f13\u0f15-\u0f1f\u0f2a-\u0f33\u0f36\u0f39\u0f87-\u0f8f\u0fbe-\u0fcc\u0fce\u0fcf"
        "\u0fd2\u0fd5-\u0fd8"
    ),
    Class.PRECOMPOSED: f"\u0f00{PRECOMPOSED}",
    Class.UNASSIGNED: "\u0f6d-\u0f70\u0f98\u0fbd\u0fcd\u0fdb-\u0fff",
}


def mark_table(size: int) -> NDArray[np.uint8]:
    table = np.zeros(size, np.uint8)
    for mark, pattern in _PATTERNS.items():
        for run in _runs(pattern, size):
            table[run] |= int(mark)
    return table


def class_table(size: int) -> NDArray[np.uint8]:
    table = np.full(size, Class.OTHER, np.uint8)
    for kind, members in _CLASSES.items():
        for run in _runs(f"[{members}]+", size):
            table[run] = kind
    return table


def _runs(pattern: str | re.Pattern[str], size: int) -> list[slice]:
    characters = np.arange(size, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return [slice(*run.span()) for run in re.finditer(pattern, characters)]
