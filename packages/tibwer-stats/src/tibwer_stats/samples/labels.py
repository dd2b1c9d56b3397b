"""Arguments that give each sentence a label: its speaker, its genre, its id."""

import reprlib
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tibwer_stats.samples.numbers import Indices

Labels: TypeAlias = Iterable[Hashable]


class Numbered(NamedTuple):
    """The distinct labels in order of first appearance, and each sentence's place among them."""

    names: list[Any]
    codes: Indices

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def number_labels(labels: Labels, name: str, sentences: int, *, gaps: bool = False) -> Numbered:
    """Whitespace around a label is dropped, as the command drops it from a table's cells.

    With `gaps`, a missing label, such as None or nan, is a blank and not an error.
    """
    unfit = isinstance(labels, str | bytes | Mapping | Set) or hasattr(labels, "columns")
    if unfit or not isinstance(labels, Iterable):
        raise TypeError(
            f"{name} must be a list with a label for each sentence, not {reprlib.repr(labels)}"
        )
    numbers: dict[Hashable, int] = {}
    # The elements of a tensor hash by identity, so that each would be a label of its own.
    rows = labels.tolist() if hasattr(labels, "tolist") else labels
    try:
        codes = np.array(
            [numbers.setdefault(label, len(numbers)) for label in map(_trim, rows)], np.intp
        )
    except TypeError as error:
        raise TypeError(f"{name} must hold strings, numbers or tuples ({error})") from None
    if len(codes) != sentences:
        raise ValueError(
            f"{name} has {len(codes)} labels for {sentences} sentences; "
            "give one for each sentence, skipped ones included"
        )
    numbered = Numbered(list(numbers), codes)
    for code, label in enumerate(numbers):
        if gaps and is_missing(label):
            numbered.names[code] = ""
        elif is_missing(label):
            raise ValueError(
                f"{name}[{numbered.first_row(code)}] is {label!r}; give every sentence a label"
            )
    return numbered


def number_groups(groups: Labels | None, sentences: int) -> Indices | None:
    """The cluster of each sentence. Unknown speakers are not one speaker, so a blank is refused."""
    if groups is None:
        return None
    numbered = number_labels(groups, "groups", sentences)
    for code, label in enumerate(numbered.names):
        if isinstance(label, str) and not label:
            raise ValueError(
                f"groups[{numbered.first_row(code)}] is blank; give every sentence a label"
            )
    return numbered.codes


def display_order(labels: Labels, names: list[Any]) -> list[int]:
    """The codes of `names`, sorted, or as the categories of an ordered pandas column stand."""
    dtype: Any = getattr(labels, "dtype", None)
    categories = dtype.categories.tolist() if getattr(dtype, "ordered", False) else []
    places = {_trim(category): place for place, category in enumerate(categories)}

    def key(code: int) -> tuple[int, bool, Any]:
        value = plain(names[code])
        return places.get(names[code], 0), isinstance(value, str), value

    return sorted(range(len(names)), key=key)


def plain(label: Any) -> str | int | float:
    """A label or a name as a value that JSON can hold."""
    value = label.item() if isinstance(label, np.generic) else label
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int) else str(value)


def _trim(label: Hashable) -> Hashable:
    return label.strip() if isinstance(label, str) else label


def is_missing(label: Any) -> bool:
    # nan differs from itself, and pandas.NA answers a comparison with itself.
    return label is None or str(label == label) != "True"
