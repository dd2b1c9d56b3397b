"""Checking that a model's words are the text's own."""

from collections.abc import Iterable

import tibwer


def spells(words: Iterable[str], text: str, markup: str) -> bool:
    """Whether the words hold the text's letters in order. Delimiters and `markup` are ignored."""
    return _letters("".join(words), markup) == _letters(text, markup)


def _letters(text: str, markup: str) -> str:
    return "".join(tibwer.syllable_segment(text)).replace(markup, "")
