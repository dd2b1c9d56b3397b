"""The marks of Esukhia's Derge Kangyur and Tengyur."""

import re
from itertools import pairwise

from tibwer.text.builtin import SYLLABLE_DELIMITERS
from tibwer.text.markup.tree import Branch, nest, refuse

_PAGE = r"\[(\d+x*[ab])(?:\.\d+)?\]"
_PLACE = r"\[\d+x*[ab](?:\.\d+)?\]|\{[A-Z]\d+[a-z]?(?:-\d+[a-z]?)*\}|#"
_PLACES = re.compile(rf"(?m)^(?:{_PLACE})+\r?(?:\n|\Z)|{_PLACE}")
_PARTS = re.compile(rf"({_PLACE}|[][(){{}},])")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_LETTER = rf"[^\s{SYLLABLE_DELIMITERS},({{]"
_DOUBTFUL = re.compile(r"\[([^][,]*)\]")
_BREAK = re.compile(r"([({][^(){}\n]*[)}])?\n+")

MARK = re.compile(rf"{_PLACES.pattern}|(?P<open>[\[({{])|(?P<close>[])}}])")
TELLTALE = re.compile(rf"{_PAGE}|[({{][ༀ-࿿]+,[ༀ-࿿]+[)}}]")
"""What no other reference is likely to hold."""


def parse(text: str) -> Branch:
    """Page, line and text marks vanish, and so does a line that holds nothing else."""
    try:
        return _nest(_PLACES.sub("", text))
    except ValueError:
        _nest(text)  # raises again, with the place in the text as it was given
        raise


def _nest(text: str) -> Branch:
    return nest(text, _PARTS.split(text), _CLOSERS, ",")


def pages(text: str) -> dict[str, str]:
    r"""An e-text cut at its page marks. Text before the first mark goes with the first page.

    >>> pages("[1a]\n[1a.1]ཀ\n[1a.2]ཁ\n[1b]\n[1b.1]ག\n")
    {'1a': '[1a]\n[1a.1]ཀ\n[1a.2]ཁ\n', '1b': '[1b]\n[1b.1]ག\n'}
    """
    starts: dict[str, int] = {}
    current = None
    for mark in re.finditer(_PAGE, text):
        if mark[1] != current:
            if mark[1] in starts:
                refuse(f"begins page {mark[1]} a second time", text, mark.start())
            current, starts[mark[1]] = mark[1], mark.start() if starts else 0
    spans = pairwise([*starts.values(), len(text)])
    return {page: text[start:end] for page, (start, end) in zip(starts, spans, strict=True)}


def unwrap(text: str) -> str:
    r"""The text on one line, with its choices. A break between two letters becomes a space.

    >>> unwrap("[1a.1]ཀ་\n[1a.2]{ཁ་,ཁ}\n[1a.3]ག")
    'ཀ་{ཁ་,ཁ }ག'
    """
    parse(text)
    return _BREAK.sub(_mend, _DOUBTFUL.sub(r"\1", _PLACES.sub("", text)))


def _mend(found: re.Match[str]) -> str:
    """Whether a space is due can depend on the reading, so it goes inside the choice."""
    choice, following = found[1] or "", found.string[found.end() : found.end() + 2].lstrip("({")
    if not re.match(_LETTER, following):
        return choice
    if choice:
        return re.sub(rf"(?<={_LETTER})(?=[,)}}])", " ", choice)
    return " " if re.match(_LETTER, found.string[found.start() - 1 : found.start()]) else ""
