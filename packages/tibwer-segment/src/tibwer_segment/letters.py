"""Checking that a model's words are the text's own, and finding them in it."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import tibwer

Span: TypeAlias = tuple[int, int]

_DELIMITER = re.compile(f"[{tibwer.SYLLABLE_DELIMITERS}]")
_VISIBLE = re.compile(r"\S")
_TIBETAN_LETTER = re.compile("[\u0f40-\u0fbc]")


def spells(words: Iterable[str], text: str, markup: str) -> bool:
    """Whether the words hold the text's letters in order. Delimiters and `markup` are ignored."""
    return _letters("".join(words), markup) == _letters(text, markup)


def _letters(text: str, markup: str) -> str:
    return "".join(tibwer.syllable_segment(text)).replace(markup, "")


def locate(words: Iterable[str], text: str) -> list[Span]:
    """Where words that spell a text stand in it, whatever spaces and marks they gained or lost.

    >>> locate(["བོད ་ ཡིག ་", "ང", "##འི", "།"], "བོད་ཡིག་ངའི་།")
    [(0, 8), (8, 9), (9, 11), (12, 13)]
    """
    spans, end = [], 0
    for word in words:
        start = None
        for character in "".join(word.split()):
            if (found := _find(character, text, end, inside=start is not None)) >= 0:
                start, end = found if start is None else start, found + 1
        spans.append((end if start is None else start, end))
    return spans


def _find(character: str, text: str, at: int, inside: bool) -> int:
    if text.startswith(character, at):
        return at
    # A tsek that a word has gained must not take a later one.
    barrier = _VISIBLE if inside and _DELIMITER.match(character) else _TIBETAN_LETTER
    last = barrier.search(text, at)
    return text.find(character, at, last.end() if last else None)
