"""The marks of sclite's transcripts: `{ a / b c / @ }`, `(a)` and `;;`, with our wildcard `<*>`."""

import re
from collections.abc import Sequence
from operator import methodcaller

from tibwer.text.markup._scan import flat_readings
from tibwer.text.markup.tree import Branch, nest, refuse
from tibwer.text.passes import Pass, Passes

NOTHING = "\ufdd0"
"""Stands for `@` in a reading. It is a noncharacter, which Unicode keeps for such uses."""
WILDCARD = "<*>"

_COMMENT = r"(?m:^[ \t]*;;.*\n?)"
_OPTIONAL = r"\([^(){}]*\)"
_PARTS = re.compile("([{}/])")
_AT = re.compile(r"(?<![^\s{}/])@(?![^\s{}/])")
_PARENTHESIS = re.compile(rf"{_OPTIONAL}|[()]")

MARK = re.compile(rf"{_COMMENT}|{_OPTIONAL}|<\*>|{_AT.pattern}|(?P<open>\{{)|(?P<close>\}})")
SIGNS = re.compile(rf"[()]|<\*>|{NOTHING}")
"""The marks that stay in a reading."""


def parse(text: str) -> Branch:
    """Whitespace just inside a branch is layout. Outside the braces it is text."""
    if ";;" in text:
        # Emptied before they go, so that an error has the line number that the user sees.
        _parse(re.sub(r"(?m)^[ \t]*;;.*", "", text))
        text = re.sub(_COMMENT, "", text)
    return _parse(text)


def _parse(text: str) -> Branch:
    if "(" in text or ")" in text:
        for found in _PARENTHESIS.finditer(text):
            if found[0] == ")":
                refuse("closes nothing", text, found.start())
            if found[0] == "(":
                refuse("is not closed before the end, a brace or another '('", text, found.start())
    branch = nest(text, _PARTS.split(text), {"{": "}"}, "/")
    _tidy(branch, "@" in text)
    return branch


def _tidy(branch: Branch, has_at: bool) -> None:
    for k, item in enumerate(branch):
        if isinstance(item, str):
            branch[k] = _AT.sub(NOTHING, item) if has_at else item
            continue
        for option in item:
            option[0] = str(option[0]).lstrip()
            option[-1] = str(option[-1]).rstrip()
            if option == [""]:
                option[0] = NOTHING
            elif has_at or len(option) > 1:
                _tidy(option, has_at)


def simple_readings(text: str, limit: int) -> Sequence[str] | None:
    """What `parse` leads to, several times faster, or None unless the only marks are flat choices.

    >>> simple_readings("{ ཀ / @ } ཁ", 8)
    ['ཀ ཁ', 'ཁ']
    """
    found = flat_readings(text, NOTHING, limit)
    return found and [close_gaps(reading) if NOTHING in reading else reading for reading in found]


def sparing_wildcards(normalize: Pass) -> Passes:
    """A pattern that is meant for tags such as `<noise>` must not take `<*>` too."""
    hidden = "\ufdd2" * len(WILDCARD)
    hide, show = (
        methodcaller("replace", *pair) for pair in [(WILDCARD, hidden), (hidden, WILDCARD)]
    )
    return Passes([hide]).then(normalize).then(show)


def close_gaps(reading: str) -> str:
    r"""Drop each `@`, with the space that it would leave over.

    >>> close_gaps("\ufdd0 ཀ \ufdd0 ཁ་\ufdd0ག \ufdd0")
    'ཀ ཁ་ག'
    """
    first, *others = reading.split(NOTHING)
    parts = [first] if first.strip() or not others else []
    for k, part in enumerate(others, 1):
        if not parts:
            parts += filter(None, [part.lstrip()])
        elif part or k == len(others):
            if not part[:1].strip():
                parts[-1] = parts[-1].rstrip()
            parts.append(part)
    return "".join(parts)
