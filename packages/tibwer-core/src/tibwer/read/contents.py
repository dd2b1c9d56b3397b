"""What a column or a file seems to hold, judged from a sample."""

import re
from collections.abc import Sequence
from typing import Any

from tibwer.model.arguments import AnyOf
from tibwer.model.lines import spread
from tibwer.text.segmenters import syllable_segment

TIBETAN = "\u0f00-\u0fff"
"""The script's range, to go in the brackets of a pattern."""
START = 200
"""The code points of each text that a sample holds."""
CELL_ERRORS = {"#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NULL!", "#NUM!"}
"""What a spreadsheet shows for a formula that failed."""

_NUMBER = r"(?ai)[-+]?[\d.,:/ -]*\d(?:e[-+]?\d+)?\s*%?|nan|inf|n/?a"
_WYLIE_SYLLABLE = r"[bcdghj-pr-twyz'.+]*[aeiou](?:ng?|[gdbmrl'])?[sd]?(?:'[aeiou]m?)*"


def sample(cells: Sequence[Any]) -> list[str]:
    """Return the start of some texts that are not blank, from all over the column."""
    some = (cells[row] for row in spread(range(len(cells))))
    texts = (str(cell)[:START].strip() for cell in some if isinstance(cell, str | AnyOf))
    return list(filter(None, texts))


def tibetan_share(cells: Sequence[Any]) -> float:
    """Return the share of the letters that are Tibetan, or -1 if there are none."""
    text = "".join(sample(cells))
    others = re.sub(f"[{TIBETAN}]+", "", text)
    letters = len(text) - len(others) + sum(map(str.isalpha, others)) + others.count("\ufffd")
    return (len(text) - len(others)) / letters if letters else -1


def is_text(cells: Sequence[Any]) -> bool:
    return all(issubclass(kind, str | AnyOf | None) for kind in set(map(type, cells)))


def is_tibetan(cells: Sequence[Any]) -> bool:
    return tibetan_share(cells) > 0.5


def is_wylie(cells: Sequence[Any]) -> bool:
    words = re.findall(r"[^\s/;|_]+", " ".join(sample(cells)).lower())
    return sum(bool(re.fullmatch(_WYLIE_SYLLABLE, word)) for word in words) > 0.75 * len(words)


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def holds_numbers(cells: Sequence[Any]) -> bool:
    texts = sample(cells)
    return bool(texts) and all(re.fullmatch(_NUMBER, text) for text in texts)


def holds_transcripts(cells: Sequence[Any], references: Sequence[Any]) -> bool:
    """Tell whether a column may be a system's. Numbers, names, paths and categories are not.

    A system that failed throughout, or collapsed to one sentence, must still be charged.
    """
    if not (texts := sample(cells)):
        return is_text(cells)
    if holds_numbers(texts):
        return False
    values = set(texts)
    is_short = sum(len(syllable_segment(text)) for text in texts) <= 3 * len(texts)
    if len(values) == 1 and (is_tibetan(texts) or re.search(r"\s.*[.!?]$", texts[0])):
        return True
    if is_short and 4 * len(values) <= min(len(texts), len(set(sample(references)))):
        return False
    is_latin = not any(letter.isalpha() and letter > "\u024f" for letter in "".join(values))
    in_tibetan = is_tibetan(references) or is_wylie(references)
    return not (is_latin and is_short and in_tibetan and not is_wylie(texts))
