"""Cutting a text into windows that a model can read. The windows add up to the text."""

import re
from collections.abc import Callable
from itertools import pairwise

from tibwer import SYLLABLE_DELIMITERS

_SYLLABLE = re.compile(rf"[^\s{SYLLABLE_DELIMITERS}]+")
_CLAUSE = re.compile(rf"(?<=[\s\u0f0d-\u0f14]){_SYLLABLE.pattern}")


def by_syllables(text: str, most: int | None) -> list[str]:
    if most is None:
        return [text]
    cuts = [syllable.start() for syllable in _SYLLABLE.finditer(text)][most::most]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve the text until each part fits."""
    if len(text) < 2 or fits(text):
        return [text]
    cut = _near_middle(text)
    return to_fit(text[:cut], fits) + to_fit(text[cut:], fits)


def _near_middle(text: str) -> int:
    """The start of a clause if there is one in the middle half, as no word spans that."""
    middle = len(text) // 2
    for pattern in (_CLAUSE, _SYLLABLE):
        starts = (match.start() for match in pattern.finditer(text))
        cut = min(starts, key=lambda start: abs(start - middle), default=0)
        if abs(cut - middle) <= middle // 2:
            return cut
    return middle
