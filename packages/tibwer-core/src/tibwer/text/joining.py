"""Joining lines, and words that a format keeps apart, as Tibetan is written."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tibwer.text.segmenters import LETTER, TSEK

_TIBETAN_LETTER = "[\u0f00\u0f20-\u0f33\u0f35\u0f37\u0f39\u0f40-\u0fbc]"
_SHAD = "[\u0f0d-\u0f11\u0f14]"
# A break stands for a space between two syllables that nothing else parts, and between two shads.
_SPACED_BREAK = rf"(?<={LETTER})\n+(?={LETTER})|(?<={_SHAD})\n+(?={_SHAD})"
# A space between two fields, which may end and begin with sclite's marks.
_BETWEEN_FIELDS = r"([^\s{/()}])((?:\)|\s*\})*)[ \t]+(?=(?:\(|\{\s*(?:@\s*/\s*)?)*([^\s/}]))"


def mend_breaks(text: str) -> str:
    """Put a space before each line break that stands for one."""
    return re.sub(_SPACED_BREAK, " \n", text) if "\n" in text else text


def unbreak(text: str) -> str:
    r"""Take the line breaks out of a text.

    >>> unbreak("ཀ་\nཁ\nག།\n།ང")
    'ཀ་ཁ ག། །ང'
    """
    return mend_breaks(text).replace("\n", "")


def join_fields(text: str) -> str:
    """Join words that are parted by spaces. Other scripts keep them, and so does a clause's end.

    >>> join_fields("ང བོད་པ་ ཡིན ། ཁོང (ཡང) OK")
    'ང་བོད་པ་ཡིན། ཁོང་(ཡང) OK'
    """
    return re.sub(_BETWEEN_FIELDS, lambda m: m[1] + m[2] + field_glue(m[1], m[3]), text)


@lru_cache(maxsize=4096)
def field_glue(last: str, first: str) -> str:
    """What is written between a word that ends in `last` and one that begins with `first`."""
    # Only a choice ends in @, and its other branches end in letters.
    after_letter = last == "@" or re.match(_TIBETAN_LETTER, last)
    if after_letter and re.match(_TIBETAN_LETTER, first):
        return TSEK
    if after_letter and re.match(_SHAD, first):
        return TSEK * (last == "ང")
    return "" if TSEK in (last, first) and min(last, first) >= "\u0f00" else " "


def join_lines(lines: Sequence[str]) -> str:
    """Join the lines of a page. Blank ones only part its blocks, and layout formats have none."""
    return "\n".join(line for line in lines if line.strip())
