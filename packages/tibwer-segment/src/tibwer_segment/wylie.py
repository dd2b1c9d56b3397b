"""Reading Wylie transliteration, with pyewts."""

import functools
import re
import reprlib
from typing import Any, overload

from tibwer.extend import require, warn
from tibwer_segment.arguments import check_kind


@overload
def from_wylie(text: str) -> str: ...
@overload
def from_wylie(text: list[str]) -> list[str]: ...
def from_wylie(text: str | list[str]) -> str | list[str]:
    """Extended Wylie as Tibetan script: one text, or a list of them. Needs the `wylie` extra.

    What the converter finds invalid is converted as well as it can be, with one warning. A text
    that is already in Tibetan script stays as it is.
    """
    texts = text if isinstance(text, list) else [text]
    converted, invalid = [], []
    for each in texts:
        check_kind("text", each, isinstance(each, str), "a string")
        if len(re.findall("[\u0f00-\u0fff]", each)) > len(re.findall("[A-Za-z]", each)):
            converted.append(each)  # the converter would turn its spaces into tseks
            continue
        complaints: list[str] = []
        converted.append(str(_converter().toUnicode(each, complaints)))
        if complaints and each.strip():
            invalid.append((each, re.sub(r"^line \d+: ", "", complaints[0])))
    if invalid:
        example, complaint = invalid[0]
        warn(
            f"{len(invalid)} of {len(texts)} text(s) are not valid Wylie, and may be converted "
            f"wrongly; first {reprlib.repr(example)}: {complaint[:99]}"
        )
    return converted if isinstance(text, list) else converted[0]


@functools.cache
def _converter() -> Any:
    return require("pyewts", "reading Wylie", "tibwer-segment[wylie]").pyewts()
