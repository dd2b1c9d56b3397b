"""Reading Wylie transliteration, with pyewts."""

import functools
from typing import Any

from tibwer.extend import require
from tibwer_segment.arguments import check_kind


def from_wylie(text: str) -> str:
    """Extended Wylie as Tibetan script. Needs the `wylie` extra."""
    check_kind("text", text, isinstance(text, str), "a string")
    return str(_converter().toUnicode(text))


@functools.cache
def _converter() -> Any:
    return require("pyewts", "reading Wylie", "tibwer-segment[wylie]").pyewts()
