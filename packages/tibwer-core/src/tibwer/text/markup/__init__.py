"""References that can be read in more than one way, and the conventions for writing them."""

from collections.abc import Iterator
from typing import Literal

from tibwer.text.markup import derge, sclite
from tibwer.text.markup.tree import Branch, first_reading

Markup = Literal["sclite", "derge"]

STARTS = {None: "", "sclite": "{}()<@;", "derge": "[](){}#"}
"""A text without any of these characters has no marks."""


def parse(reference: str, markup: Markup | None) -> Branch:
    """The readings of a reference. Raises `InputError` with the place of a bad mark.

    >>> parse("ཀ་{ཁ,ག}", "derge")
    ['ཀ་', (['ཁ'], ['ག']), '']
    """
    if markup is None:
        return [reference]
    return sclite.parse(reference) if markup == "sclite" else derge.parse(reference)


def marks(text: str, markup: Markup) -> Iterator[tuple[int, int, str]]:
    """The start, end and first reading of each mark. A mark inside another is part of it.

    >>> list(marks("[1a]ཀ་{ཁ,ག}", "derge"))
    [(0, 4, ''), (6, 11, 'ཁ')]
    """
    parse(text, markup)
    depth = start = 0
    for found in (sclite if markup == "sclite" else derge).MARK.finditer(text):
        start = start if depth else found.start()
        depth += (found.lastgroup == "open") - (found.lastgroup == "close")
        if not depth:
            reading = first_reading(parse(text[start : found.end()], markup))
            yield start, found.end(), sclite.SIGNS.sub("", reading)
