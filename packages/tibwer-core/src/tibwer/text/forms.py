"""Unicode's normal forms, in linear time."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

# It holds every character that decomposes to combining marks, among others that do no harm.
_MARKS = re.compile(r"(?:[^\w\s]|[\uff9e\uff9f]){12,}")
_STRIDE = 32


def normal_form(form: Form, text: str) -> str:
    """Python sorts marks by insertion, which takes minutes on a model's loop of them."""
    if len(text) > 12 * _STRIDE and _MARKS.search(text[::_STRIDE]):
        decomposed: Form = "NFKD" if "K" in form else "NFD"
        text = _MARKS.sub(lambda run: _in_order(decomposed, run[0]), text)
    return unicodedata.normalize(form, text)


def _in_order(form: Form, run: str) -> str:
    parts = "".join(unicodedata.normalize(form, character) for character in run)
    stretches = groupby(parts, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(each, key=unicodedata.combining)) for _, each in stretches)
