"""Classes of spellings that count as equal."""

import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from tibwer.model.errors import InputError

Equivalents: TypeAlias = str | os.PathLike[str] | Iterable[Iterable[str]]
Classes: TypeAlias = tuple[tuple[str, ...], ...]

_BETWEEN = re.compile(r"[\s,;|/=\ufeff]+")
# Taken for a spelling, an arrow or a dash would make one class of all the lines that have it.
_SPELLING = re.compile(r"[\w\u0f00-\u0fff]")


def as_classes(given: Equivalents) -> Classes:
    """Sorted, so that order cannot matter. Classes that share a spelling become one.

    >>> as_classes([["ཀྱི", "ཀི"], ["གི", "ཀི"]])
    (('ཀི', 'ཀྱི', 'གི'),)
    """
    of: dict[str, set[str]] = {}
    for spellings in _read(given) if isinstance(given, str | os.PathLike) else _checked(given):
        merged = set(spellings).union(*(of.get(spelling, ()) for spelling in spellings))
        of |= dict.fromkeys(merged, merged)
    return tuple(sorted({tuple(sorted(merged)) for merged in of.values()}))


def digest(classes: Classes) -> str:
    import hashlib  # loads OpenSSL, which no other scoring needs

    return hashlib.sha256(ascii(classes).encode()).hexdigest()[:12]


def _checked(given: Iterable[Iterable[str]]) -> Iterable[list[str]]:
    remedy = 'write a list of spellings for each class, as in [["ཀྱི", "ཀི"]]'
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"equivalents is {reprlib.repr(given)}; {remedy}")
    for index, each in enumerate(given):
        spellings = list(each) if isinstance(each, Iterable) and not isinstance(each, str) else []
        if len(spellings) < 2 or not all(isinstance(text, str) and text for text in spellings):
            raise InputError(f"equivalents[{index}] is {reprlib.repr(each)}; {remedy}")
        yield list(map(str, spellings))


def _read(path: str | os.PathLike[str]) -> Iterable[list[str]]:
    try:
        lines = Path(path).read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it in that encoding") from None
    remedy = "put a class on each line, with spaces between its spellings"
    classes = []
    for number, line in enumerate(lines, 1):
        spellings = list(filter(_SPELLING.search, _BETWEEN.split(line.partition("#")[0])))
        if not spellings:
            continue
        if len(spellings) == 1:
            raise InputError(f"{path}, line {number} has only one spelling; {remedy}")
        classes.append(spellings)
    if not classes:
        raise InputError(f"{path} has no spellings; {remedy}")
    return classes
