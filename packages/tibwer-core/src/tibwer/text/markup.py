"""References that can be read in several ways, and the two conventions for writing them.

Both are parsed into a tree of texts and choices.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import methodcaller
from typing import Literal, NoReturn, TypeAlias

from tibwer.model.errors import InputError
from tibwer.text.normalize import Pass, Passes
from tibwer.text.segmenters import SYLLABLE_DELIMITERS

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
    parse(text, markup)
    depth = start = 0
    for found in (_SCLITE_MARK if markup == "sclite" else DERGE_MARK).finditer(text):
        start = start if depth else found.start()
        depth += (found.lastgroup == "open") - (found.lastgroup == "close")
        if not depth:
            reading = first_reading(parse(text[start : found.end()], markup))
            yield start, found.end(), SIGNS.sub("", reading)


def readings(branch: Branch, limit: int) -> list[str] | None:
    """Every way to read a branch, in the order written, or None if there are more than `limit`.

    >>> readings([(["ཀ"], ["ཁ"]), "་", (["ག"], ["ང"])], 4)
    ['ཀ་ག', 'ཀ་ང', 'ཁ་ག', 'ཁ་ང']
    """
    found = [""]
    for item in branch:
        if isinstance(item, str):
            if item:
                found = [start + item for start in found]
            continue
        ends = []
        for option in item:
            if len(option) == 1 and isinstance(option[0], str):
                ends.append(option[0])
            elif inner := readings(option, limit):
                ends += inner
            else:
                return None
        if len(found) * len(ends) > limit:
            return None
        found = [start + end for start in found for end in ends]
    return found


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
_OPTIONAL = r"\([^(){}]*\)"
_SCLITE_PARTS = re.compile("([{}/])")
_AT = re.compile(r"(?<![^\s{}/])@(?![^\s{}/])")
_PARENTHESIS = re.compile(rf"{_OPTIONAL}|[()]")

_SCLITE_MARK = re.compile(
    rf"{_COMMENT}|{_OPTIONAL}|<\*>|{_AT.pattern}|(?P<open>\{{)|(?P<close>\}})"
)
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
        for found in _PARENTHESIS.finditer(text):
            if found[0] == ")":
                _refuse("closes nothing", text, found.start())
            if found[0] == "(":
                _refuse("is not closed before the end, a brace or another '('", text, found.start())
    branch = _nest(text, _SCLITE_PARTS.split(text), {"{": "}"}, "/")
    _tidy(branch, "@" in text)
    return branch


def _tidy(branch: Branch, has_at: bool) -> None:
    for k, item in enumerate(branch):
        if isinstance(item, str):
            branch[k] = _AT.sub(NO_TEXT, item) if has_at else item
            continue
        for option in item:
            option[0] = str(option[0]).lstrip()
            option[-1] = str(option[-1]).rstrip()
            if option == [""]:
                option[0] = NO_TEXT
            elif has_at or len(option) > 1:
                _tidy(option, has_at)


def sparing_wildcards(normalize: Pass) -> Passes:
    """Hide `<*>` from a normalisation, whose pattern for tags such as `<noise>` would take it."""
    hidden = "\ufdd2" * len(WILDCARD_MARK)
    hide, show = (
        methodcaller("replace", *pair)
        for pair in [(WILDCARD_MARK, hidden), (hidden, WILDCARD_MARK)]
    )
    return Passes([hide]).then(normalize).then(show)


def close_gaps(reading: str) -> str:
    r"""Drop each `@`, with the space that it would leave over.

    >>> close_gaps("\ufdd0 ཀ \ufdd0 ཁ་\ufdd0ག \ufdd0")
    'ཀ ཁ་ག'
    """
    first, *others = reading.split(NO_TEXT)
    parts = [first] if first.strip() or not others else []
    for k, part in enumerate(others, 1):
        if not parts:
            parts += filter(None, [part.lstrip()])
        elif part or k == len(others):
            if not part[:1].strip():
                parts[-1] = parts[-1].rstrip()
            parts.append(part)
    return "".join(parts)


# The marks of Esukhia's Derge Kangyur and Tengyur.

_PAGE = r"\[(\d+x*[ab])(?:\.\d+)?\]"
_PLACE = r"\[\d+x*[ab](?:\.\d+)?\]|\{[A-Z]\d+[a-z]?(?:-\d+[a-z]?)*\}|#"
_PLACES = re.compile(rf"(?m)^(?:{_PLACE})+\r?(?:\n|\Z)|{_PLACE}")
_DERGE_PARTS = re.compile(rf"({_PLACE}|[][(){{}},])")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_LETTER = rf"[^\s{SYLLABLE_DELIMITERS},({{]"
_DOUBTFUL = re.compile(r"\[([^][,]*)\]")
_BREAK = re.compile(r"([({][^(){}\n]*[)}])?\n+")

DERGE_MARK = re.compile(rf"{_PLACES.pattern}|(?P<open>[\[({{])|(?P<close>[])}}])")
DERGE_TELLTALE = re.compile(rf"{_PAGE}|[({{][ༀ-࿿]+,[ༀ-࿿]+[)}}]")
"""What no other reference is likely to hold."""


def _parse_derge(text: str) -> Branch:
    """Parse Derge's marks. Those of places vanish, and so does a line that holds nothing else."""
    try:
        return _nest_derge(_PLACES.sub("", text))
    except ValueError:
        _nest_derge(text)  # raises again, with the place in the text as it was given
        raise


def _nest_derge(text: str) -> Branch:
    return _nest(text, _DERGE_PARTS.split(text), _CLOSERS, ",")


def derge_pages(text: str) -> dict[str, str]:
    r"""Cut an e-text at its page marks. Text before the first mark goes with the first page.

    >>> derge_pages("[1a]\n[1a.1]ཀ\n[1a.2]ཁ\n[1b]\n[1b.1]ག\n")
    {'1a': '[1a]\n[1a.1]ཀ\n[1a.2]ཁ\n', '1b': '[1b]\n[1b.1]ག\n'}
    """
    starts: dict[str, int] = {}
    current = None
    for mark in re.finditer(_PAGE, text):
        if mark[1] != current:
            if mark[1] in starts:
                _refuse(f"begins page {mark[1]} a second time", text, mark.start())
            current, starts[mark[1]] = mark[1], mark.start() if starts else 0
    spans = pairwise([*starts.values(), len(text)])
    return {page: text[start:end] for page, (start, end) in zip(starts, spans, strict=True)}


def unwrap_derge(text: str) -> str:
    r"""Put a text on one line, with its choices. A break between two letters becomes a space.

    >>> unwrap_derge("[1a.1]ཀ་\n[1a.2]{ཁ་,ཁ}\n[1a.3]ག")
    'ཀ་{ཁ་,ཁ }ག'
    """
    _parse_derge(text)
    return _BREAK.sub(_mend, _DOUBTFUL.sub(r"\1", _PLACES.sub("", text)))


def _mend(found: re.Match[str]) -> str:
    """Replace a line break. Whether a space is due can depend on the reading of a choice."""
    choice, following = found[1] or "", found.string[found.end() : found.end() + 2].lstrip("({")
    if not re.match(_LETTER, following):
        return choice
    if choice:
        return re.sub(rf"(?<={_LETTER})(?=[,)}}])", " ", choice)
    return " " if re.match(_LETTER, found.string[found.start() - 1 : found.start()]) else ""
