"""tibwer's own rules about characters, as patterns and as a table for the matcher."""

import re

import numpy as np
from numpy.typing import NDArray

from tibwer import SYLLABLE_DELIMITERS
from tibwer_segment.matcher._compiled import Mark

_LETTERS = "\u0f35\u0f37\u0f38\u0f40-\u0f86\u0f90-\u0fbc"
_PRECOMPOSED = (
    "\u0f43\u0f48\u0f4d\u0f52\u0f57\u0f5c\u0f69\u0f73\u0f75-\u0f79\u0f81"
    "\u0f93\u0f9d\u0fa2\u0fa7\u0fac\u0fb9"
)

UNCOMPARED = re.compile(rf"[^\s\u200b\ufeff{SYLLABLE_DELIMITERS}{_LETTERS}]+|[{_PRECOMPOSED}]+")
"""What a reader would count as text, and botok prints as an empty token."""

_PATTERNS = {
    Mark.WHITESPACE: re.compile(r"\s+"),
    Mark.DELIMITER: re.compile(rf"[\s{SYLLABLE_DELIMITERS}]+"),
    Mark.UNCOMPARED: UNCOMPARED,
}


def mark_table(size: int) -> NDArray[np.uint8]:
    characters = np.arange(size, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    table = np.zeros(size, np.uint8)
    for mark, pattern in _PATTERNS.items():
        for run in pattern.finditer(characters):
            table[run.start() : run.end()] |= int(mark)
    return table
