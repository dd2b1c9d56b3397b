"""Checking text arguments."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from tibwer.model.inputs._measure import first_unfit
from tibwer.model.inputs.lines import Lines
from tibwer.model.inputs.rows import MAX_LENGTH, Rows, as_rows, check_length, pair_rows

Texts: TypeAlias = str | Iterable[str] | Mapping[Any, str]

_REMEDIES: dict[type, str] = {
    bytes: "decode it",
    list: "pass one text here, or score lists of tokens with score_segments",
}


def as_text(value: object, name: str) -> str:
    if not isinstance(value, str):
        remedy = _REMEDIES.get(type(value), 'write "" for an empty text')
        raise TypeError(
            f"{name} must be a string, not {reprlib.repr(value)} ({type(value).__name__}); {remedy}"
        )
    check_length(len(value), name, "code points")
    return value


def as_texts(value: str | Iterable[str], name: str) -> tuple[str, ...]:
    return tuple(checked_texts(as_rows(value, name)))


def pair_texts(predictions: Texts, references: Texts) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Check and pair two arguments as every metric does.

    >>> pair_texts({"b": "ཁ", "a": "ཀ"}, {"a": "ཀ", "b": "ག"})
    (('ཀ', 'ཁ'), ('ཀ', 'ག'))
    """
    left, right = pair_rows(predictions, references, ("predictions", "references"))
    return tuple(checked_texts(left)), tuple(checked_texts(right))


def checked_texts(rows: Rows) -> tuple[str, ...]:
    if isinstance(rows.file, Lines):  # checked as the file was opened
        return rows.items
    if (index := first_unfit(rows.items, MAX_LENGTH)) >= 0:
        as_text(rows.items[index], rows.label(index))
    return rows.items
