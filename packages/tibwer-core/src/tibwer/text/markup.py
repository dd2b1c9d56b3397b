"""References that can be read in several ways, and the two conventions for writing them.

Both are parsed into a tree of texts and choices.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, product
from operator import methodcaller
from typing import Literal, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.model.errors import InputError
from tibwer.text.joining import mend_breaks
from tibwer.text.normalize import Pass, Passes
from tibwer.text.segmenters import SYLLABLE_DELIMITERS, TSEK

Branch: TypeAlias = "list[str | Choice]"
"""Texts and choices, in reading order."""
Choice: TypeAlias = "tuple[Branch, ...]"

MAX_NESTING = 30

Markup = Literal["sclite", "derge"]

MARK_STARTS = {None: "", "sclite": "{}()<@;", "derge": "[](){}#"}
"""A text without any of these characters has no marks."""


def parse(reference: str, markup: Markup | None) -> Branch:
    """Parse a reference into a tree. Raises `InputError` with the place of a bad mark.

    >>> parse("ཀ་{ཁ,ག}", "derge")
    ['ཀ་', (['ཁ'], ['ག']), '']
    """
    if markup is None:
        return [reference]
    return _parse_sclite(reference) if markup == "sclite" else _parse_derge(reference)


def marks(text: str, markup: Markup) -> Iterator[tuple[int, int, str]]:
    """The start, end and first reading of each mark. A mark inside another is part of it.

    >>> list(marks("[1a]ཀ་{ཁ,ག}", "derge"))
    [(0, 4, ''), (6, 11, 'ཁ')]
    """
    if markup == "sclite":
        parse(text, markup)
    stray = _stray_brackets(text) if markup == "derge" else set()
    derge = rf"{_PLACES}|(?P<open>[\[({{])|(?P<close>[])}}])"
    depth = start = 0
    for found in re.finditer(_SCLITE_MARK if markup == "sclite" else derge, text):
        start = start if depth else found.start()
        if found.start() not in stray:
            depth += (found.lastgroup == "open") - (found.lastgroup == "close")
        if not depth:
            is_place = markup == "derge" and not found.lastgroup
            reading = "" if is_place else first_reading(parse(text[start : found.end()], markup))
            yield start, found.end(), SIGNS.sub("", reading)


def reading_with_positions(text: str, markup: Markup | None) -> tuple[str, NDArray[np.intp]]:
    """The first reading, and the place in `text` of each of its code points and of its end.

    All that a mark stands for is at the mark's start, so that a cut never falls within one.
    """
    parts, sizes, done = [], [], 0
    for start, end, reading in marks(text, markup) if markup else ():
        parts += [text[done:start], reading]
        sizes.append((start - done, len(reading), end - start))
        done = end
    plain = "".join([*parts, text[done:]])
    steps, at = np.ones(len(plain) + 1, np.intp), 0
    for before, inside, mark in sizes:
        steps[at + before + 1 : at + before + inside + 1] = 0
        steps[at := at + before + inside] += mark
    return plain, steps.cumsum() - 1


def plain_reading(text: str, markup: Markup | None) -> str:
    """A text without marks, by the first branch of every choice."""
    reading = close_gaps(first_reading(parse(text, markup)))
    return SIGNS.sub("", reading) if markup == "sclite" else reading


def readings(branch: Branch, limit: int) -> list[str] | None:
    """Every way to read a branch, in the order written, or None if there are more than `limit`.

    >>> readings([(["ཀ"], ["ཁ"]), "་", (["ག"], ["ང"])], 4)
    ['ཀ་ག', 'ཀ་ང', 'ཁ་ག', 'ཁ་ང']
    """
    ways, count = [], 1  # to read each item
    for item in branch:
        if isinstance(item, str):
            ways.append([item])
            continue
        own = []
        for option in item:
            if len(option) == 1 and isinstance(option[0], str):
                own.append(option[0])
            elif inner := readings(option, limit):
                own += inner
            else:
                return None
        if (count := count * len(own)) > limit:
            return None
        ways.append(own)
    return list(map("".join, product(*ways)))


def first_reading(branch: Branch) -> str:
    return "".join(item if isinstance(item, str) else first_reading(item[0]) for item in branch)


def _refuse(problem: str, text: str, index: int) -> NoReturn:
    """Raise for the mark at `index`. The caller adds the row."""
    start = text.rfind("\n", 0, index) + 1
    line = f"its line {text.count(chr(10), 0, index) + 1}, " if "\n" in text.rstrip() else ""
    near = text[max(start, index - 15) : index + 15].partition("\n")[0]
    raise InputError(
        f"{text[index]!r} {problem}, at {line}character {index - start + 1} (in {near!r})"
    )


def _nest(text: str, parts: list[str], closers: dict[str, str], separator: str) -> Branch:
    """Build the tree from `text`, given as `parts`: a text, a mark, a text and so on."""
    branch: Branch = [parts[0]]
    opened: list[tuple[int, Branch, list[Branch]]] = []
    for k in range(1, len(parts), 2):
        mark, after = parts[k], parts[k + 1]
        if mark in closers:
            if len(opened) == MAX_NESTING:
                _refuse(f"nests more than {MAX_NESTING} deep", text, len("".join(parts[:k])))
            opened.append((k, branch, []))
            branch = [after]
        elif mark == separator and opened:
            opened[-1][2].append(branch)
            branch = [after]
        elif opened and mark == closers[parts[opened[-1][0]]]:
            _, outer, earlier = opened.pop()
            outer += ((*earlier, branch), after)
            branch = outer
        elif mark in closers.values():
            _refuse("closes nothing", text, len("".join(parts[:k])))
        else:
            branch.append(mark + after)
    if opened:
        _refuse("is never closed", text, len("".join(parts[: opened[-1][0]])))
    return branch


# sclite's marks: `{ a / b c / @ }`, `(a)` and `;;`, with our wildcard `<*>`.

NO_TEXT = "\ufdd0"
"""Stands for `@` in a reading. It is a noncharacter, which Unicode keeps for such uses."""
WILDCARD_MARK = "<*>"

_COMMENT = r"(?m:^[ \t]*;;.*\n?)"
_FLAT_CHOICE = re.compile(r"\{([^{}]*)\}")
_OPTIONAL = r"\([^(){}]*\)"
_LONE_AT = re.compile(r"@(?<![^\s{}/]@)(?![^\s{}/])")
_SCLITE_MARK = rf"{_COMMENT}|{_OPTIONAL}|<\*>|{_LONE_AT.pattern}|(?P<open>\{{)|(?P<close>\}})"
SIGNS = re.compile(rf"[()]|<\*>|{NO_TEXT}")
"""The marks that stay in a reading."""


def _parse_sclite(text: str) -> Branch:
    """Parse sclite's marks. Whitespace just inside a branch is layout, and outside it is text."""
    if ";;" in text:
        # Emptied before they go, so that an error has the line number that the user sees.
        _parse_uncommented(re.sub(r"(?m)^[ \t]*;;.*", "", text))
        text = re.sub(_COMMENT, "", text)
    return _parse_uncommented(text)


def _parse_uncommented(text: str) -> Branch:
    if "(" in text or ")" in text:
        for found in re.finditer(rf"{_OPTIONAL}|[()]", text):
            if found[0] == ")":
                _refuse("closes nothing", text, found.start())
            if found[0] == "(":
                _refuse("is not closed before the end, a brace or another '('", text, found.start())
    marked = _LONE_AT.sub(NO_TEXT, text) if "@" in text else text
    branch: Branch = list(_FLAT_CHOICE.split(marked))
    if len(branch) - 1 == 2 * text.count("{") == 2 * text.count("}"):  # no choice is in another
        for k in range(1, len(branch), 2):
            branch[k] = tuple([[each.strip() or NO_TEXT] for each in str(branch[k]).split("/")])
        return branch
    branch = _nest(text, re.split("([{}/])", marked), {"{": "}"}, "/")
    _tidy(branch)
    return branch


def _tidy(branch: Branch) -> None:
    """Take the whitespace off the ends of every option."""
    for item in branch:
        for option in () if isinstance(item, str) else item:
            if len(option) == 1:
                option[0] = str(option[0]).strip() or NO_TEXT
            else:
                option[0], option[-1] = str(option[0]).lstrip(), str(option[-1]).rstrip()
                _tidy(option)


def sparing_wildcards(normalize: Pass) -> Passes:
    """Hide `<*>` from a normalisation, whose pattern for tags such as `<noise>` would take it."""
    hidden = "\ufdd2" * len(WILDCARD_MARK)
    hide, show = (
        methodcaller("replace", *pair)
        for pair in [(WILDCARD_MARK, hidden), (hidden, WILDCARD_MARK)]
    )
    return Passes([hide]).then(normalize).then(show)


def close_gaps(reading: str) -> str:
    r"""Drop each `@`, with the space or tsek that it would leave over.

    >>> close_gaps("\ufdd0 ཀ \ufdd0 ཁ་\ufdd0ག་\ufdd0་ང \ufdd0")
    'ཀ ཁ་ག་ང'
    """
    first, *others = reading.split(NO_TEXT)
    parts = [first] if first.strip() or not others else []
    for k, part in enumerate(others, 1):
        if not parts:
            parts += filter(None, [part.lstrip().removeprefix(TSEK)])
        elif part or k == len(others):
            if not part[:1].strip():
                parts[-1] = parts[-1].rstrip()
            elif part[0] == TSEK:
                parts[-1] = parts[-1].removesuffix(TSEK)
            parts.append(part)
    return "".join(parts)


# The marks of Esukhia's Derge Kangyur and Tengyur.

DERGE_PAGE = r"\[(\d+x*[ab])(?:\.\d+)?\]"
DERGE_PLACE = r"\[\d+x*[ab](?:\.\d+)?\]|\{[A-Z]\d+[a-z]?(?:-\d+[a-z]?)*\}|#"
"""A page, a line, a text or a note."""
_PLACES = rf"(?m)^(?:{DERGE_PLACE})+\r?(?:\n|\Z)|{DERGE_PLACE}"
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_LONGEST_MARK = 2000  # code points. A bracket that is closed only later was never meant to be.
_BEFORE_BREAK = rf"[^\s{SYLLABLE_DELIMITERS},({{]"


def _parse_derge(text: str) -> Branch:
    """Parse Derge's marks. Those of places vanish, and so does a line that holds nothing else."""
    text = _paired(re.sub(_PLACES, "", text))
    return _nest(text, re.split(r"([][(){},])", text), _CLOSERS, ",")


def _stray_brackets(text: str) -> set[int]:
    """Where the brackets without a partner are. Published volumes have some, and none is text."""
    stray: set[int] = set()
    opened: list[int] = []
    for found in re.finditer(r"[][(){}]", text):
        if found[0] in _CLOSERS:
            opened.append(found.start())
            continue
        for depth, at in enumerate(opened[: -MAX_NESTING - 2 : -1], 1):
            if _CLOSERS[text[at]] == found[0] and found.start() - at < _LONGEST_MARK:
                stray.update(opened[-depth:][1:])
                del opened[-depth:]
                break
        else:
            stray.add(found.start())
    return stray.union(opened)


def _paired(text: str) -> str:
    edges = [-1, *sorted(_stray_brackets(text)), len(text)]
    return "".join(text[start + 1 : end] for start, end in pairwise(edges))


def derge_pages(text: str) -> list[tuple[int, str]]:
    r"""Where each page starts, and its name. Text before the first mark is on the first page.

    Where the numbers start again, a name is followed by how often it has been used.

    >>> derge_pages("[1a]\n[1a.1]ཀ\n[1b]\n[1a]")
    [(0, '1a'), (13, '1b'), (18, '1a-2')]
    """
    pages: list[tuple[int, str]] = []
    used = Counter[str]()
    for name, (first, *_) in groupby(re.finditer(DERGE_PAGE, text), lambda mark: mark[1]):
        used[name] += 1
        again = f"-{used[name]}" if used[name] > 1 else ""
        pages.append((first.start() if pages else 0, name + again))
    return pages


def mend_derge_breaks(text: str) -> str:
    r"""Do as `mend_breaks`, and drop all marks but the choices.

    Whether a break stands for a space can depend on the reading, so that goes inside a choice.

    >>> mend_derge_breaks("[1a.1]ཀ་\n[1a.2]{ཁ་,ཁ}\n[1a.3]ག")
    'ཀ་\n{ཁ་,ཁ }\nག'
    """

    def mend(found: re.Match[str]) -> str:
        before, after = found[1], found[2]
        if len(before) > 1:
            due = re.match(_BEFORE_BREAK, after)
            return (
                re.sub(rf"(?<={_BEFORE_BREAK})(?=[,)}}])", " ", before) if due else before
            ) + "\n"
        return mend_breaks(f"{before}\n{after}")[:-1]

    text = re.sub(r"\[([^][,]*)\]", r"\1", _paired(re.sub(_PLACES, "", text)))
    return re.sub(r"([({][^(){}\n]*[)}]|[^\n])\n+(?=[({]*([^\n]))", mend, text)
