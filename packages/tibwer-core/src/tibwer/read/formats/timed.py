"""What the formats with times share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tibwer.model.errors import InputError
from tibwer.read.rows import Rows
from tibwer.read.text import File


class Cue(NamedTuple):
    line: int
    time: tuple[float, float]
    text: str
    speaker: str = ""


class TimedWords(str):
    """A cue's text, whose words have times of their own. A word may be half a syllable."""

    words: list[tuple[int, float]]
    """Where each starts in the text, and its midpoint in seconds."""


def checked_time(start: float, end: float, file: File, line: int) -> tuple[float, float]:
    if not 0 <= start <= end < math.inf:
        cause = f"runs from {start:g} s to {end:g} s, which cannot be"
        raise InputError(f"{file.place(line)} {cause}; correct its times")
    return start, end


def as_rows(file: File, cues: Sequence[Cue]) -> Rows:
    """A file without cues is a recording in which nothing was heard."""
    lines, times, texts, speakers = zip(*cues or [Cue(1, (0.0, 0.0), "")], strict=True)
    rows = Rows(file.name, texts, lines, times=times)
    if not cues:
        return rows.noting(f"{file.name} has no cues, so it is scored as silence")
    return replace(rows, labels={"speaker": speakers}) if any(speakers) else rows
