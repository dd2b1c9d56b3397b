"""What alternatives need before they can be aligned: classes of spellings, and safe cuts.

A branch of a choice may begin inside a syllable or a word, where it cannot be segmented by itself.
`regroup` widens it as far as a place where a cut changes no unit: `ཀ{ི,ུ}ས་` becomes `{ཀིས,ཀུས}་`.
"""

import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypeAlias

from tibwer.model.errors import InputError
from tibwer.text.markup import NO_TEXT, Branch, first_reading, readings
from tibwer.text.segmenters import DELIMITER, STACK_MARKS, SYLLABLE_DELIMITERS

Equivalents: TypeAlias = str | os.PathLike[str] | Iterable[Iterable[str]]
Classes: TypeAlias = tuple[tuple[str, ...], ...]

_BETWEEN = r'[\s,;|/="\ufeff]+'
# Taken for a spelling, an arrow or a dash would make one class of all the lines that have it.
_SPELLING = r"[\w\u0f00-\u0fff]"


PARTICLES = (
    "ཀྱི གི གྱི ཀི",
    "ཀྱིས གིས གྱིས ཀིས",
    "ཏུ དུ",
    "ཏེ སྟེ",
    "ཅིང ཞིང ཤིང",
    "ཅིག ཞིག ཤིག",
    "ཅེས ཞེས",
    "ཅེའོ ཞེའོ ཤེའོ",
)
"""`equivalents="particles"`: the particles whose spelling follows the syllable before.

A form that is also a common word, such as དེ, སུ, ཡང or ཤེས, is left out, so that no real error is
excused. ཀི and ཀིས are the usual misspellings of ཀྱི and ཀྱིས.
"""
PARTICLE_CLASSES = tuple(sorted(tuple(sorted(line.split())) for line in PARTICLES))


def as_classes(given: Equivalents) -> Classes:
    """Read and check `equivalents`. Classes that share a spelling become one.

    They are sorted, so that their order cannot matter.

    >>> as_classes([["ཀྱི", "ཀི"], ["གི", "ཀི"]])
    (('ཀི', 'ཀྱི', 'གི'),)
    """
    if isinstance(given, str) and given == "particles":
        return PARTICLE_CLASSES
    of: dict[str, set[str]] = {}
    for spellings in _read(given) if isinstance(given, str | os.PathLike) else _checked(given):
        # The others join the largest class, so that no spelling moves more than a few times.
        classes = {id(own): own for own in (of.setdefault(each, {each}) for each in spellings)}
        largest = max(classes.values(), key=len)
        for other in (each for each in classes.values() if each is not largest):
            largest |= other
            of |= dict.fromkeys(other, largest)
    return tuple(
        sorted(tuple(sorted(own)) for own in {id(own): own for own in of.values()}.values())
    )


def digest(value: object) -> str:
    """A short hash of plain values, for a signature."""
    import hashlib  # loads OpenSSL, which no other scoring needs

    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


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
        with open(path, encoding="utf-8-sig") as file:
            lines = file.read().split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it in that encoding") from None
    remedy = "put a class on each line, with spaces between its spellings"
    classes = []
    for number, line in enumerate(lines, 1):
        fields = re.split(_BETWEEN, line.partition("#")[0])
        spellings = [field for field in fields if re.search(_SPELLING, field)]
        if not spellings:
            continue
        if len(spellings) == 1:
            raise InputError(f"{path}, line {number} has only one spelling; {remedy}")
        classes.append(spellings)
    if not classes:
        raise InputError(f"{path} has no spellings; {remedy}")
    return classes


_STARTS_A_UNIT = rf"[^\s{SYLLABLE_DELIMITERS}{STACK_MARKS}(<{NO_TEXT}]"
_CUTS = {
    "clause": rf"(?<=\s)(?={_STARTS_A_UNIT})",
    "syllable": rf"(?<={DELIMITER})(?={_STARTS_A_UNIT})",
    "delimiter": rf"(?={DELIMITER})|(?<={DELIMITER})",
    "space": r"(?=\s)|(?<=\s)",
}
_MOST_READINGS, _LONGEST = 64, 2000  # of a stretch that is written out in full


class Cut:
    """Finds the first and the last place in a text at which it may be cut."""

    def __init__(self, kind: str, outside_parentheses: bool) -> None:
        pattern = f"(?:{_CUTS[kind]})" + r"(?![^()]*\))" * outside_parentheses
        self.first, self.last = re.compile(pattern).search, re.compile(f"(?s).*{pattern}").match


def regroup(branch: Branch, cuts: Sequence[Cut]) -> Branch:
    """Widen each choice to the first kind of cut, keeping the readings and their order.

    A stretch that would have too many readings tries the next kind.
    """
    if not cuts:
        return branch
    regrouped: Branch = []
    for run in _runs(branch, cuts[0]):
        if len(run) == 1 and isinstance(run[0], str):
            regrouped.append(run[0])
        elif len(run) == 1:
            regrouped.append(tuple([regroup(option, cuts) for option in run[0]]))  # type: ignore[arg-type]
        elif len(first_reading(run)) <= _LONGEST and (texts := readings(run, _MOST_READINGS)):
            regrouped.append(tuple([text] for text in texts))
        else:
            regrouped += regroup(run, cuts[1:])
    return regrouped


def _runs(branch: Branch, cut: Cut) -> Iterator[Branch]:
    run: Branch = []
    for is_text, items in groupby(branch, lambda item: isinstance(item, str)):
        if not is_text:
            run += items
            continue
        text = "".join(items)  # type: ignore[arg-type]
        if len(branch) > 1 and (first := cut.first(text)) and (last := cut.last(text)):
            start, end = first.end(), last.end()
            yield from filter(None, ([*run, *filter(None, [text[:start]])], [text[start:end]]))
            run, text = [], text[end:]
        run += filter(None, [text])
    if run:
        yield run
