"""Pairing two collections row by row, or key by key."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from tibwer.model.inputs.lines import Lines

MAX_LENGTH = 2_000_000
"""The most code points or tokens in one text. Aligning two unrelated ones takes minutes."""


class Located(list[str]):
    """Texts that remember where they were read, so that messages name the file and the line."""

    def __init__(self, texts: Iterable[str], name: str, origins: Sequence[int | str]) -> None:
        super().__init__(texts)
        self.name, self.origins = name, origins[: len(self)]


def locate(name: str, origin: int | str) -> str:
    """`origin` is a line of the file `name`, or a file of its own."""
    return origin if isinstance(origin, str) else f"{name}, line {origin}"


@dataclass(slots=True)
class Rows:
    """A snapshot of one argument, which other threads cannot change."""

    name: str
    items: tuple[Any, ...]
    keys: Sequence[Any] | None = None
    file: Located | Lines | None = None

    def label(self, index: int) -> str:
        """How the user would write this row."""
        if self.file and len(self.file.origins) == len(self.items):
            return locate(self.file.name, self.file.origins[index])
        return f"{self.name}[{index if self.keys is None else self.keys[index]!r}]"


def as_rows(value: Any, name: str) -> Rows:
    if isinstance(value, str):
        return Rows(name, (value,))
    if type(value) is list:
        return Rows(name, tuple(value))
    if isinstance(value, Located):
        return Rows(name, tuple(value), file=value)
    if isinstance(value, Lines):
        return Rows(name, cast(tuple[str, ...], value), file=value)  # its slices are tuples
    if hasattr(value, "columns"):
        raise TypeError(f"{name} is a table; pass one of its columns")
    if isinstance(value, bytes | bytearray):
        raise TypeError(f"{name} is bytes; decode it first")
    check_ordered(value, name)
    return Rows(name, tuple(value))


def pair_rows(predictions: Any, references: Any, names: tuple[str, str]) -> tuple[Rows, Rows]:
    """Both sides in the same order, which for mappings is that of the references."""
    # The first test spares the usual arguments the slower ones.
    usual = type(predictions) is list or type(predictions) is str
    if not usual and isinstance(predictions, Mapping) and isinstance(references, Mapping):
        predictions, references = dict(predictions), dict(references)
        _check_keys(references, predictions, *reversed(names))
        _check_keys(predictions, references, *names)
        keys = tuple(references)
        return (
            Rows(names[0], tuple(predictions[key] for key in keys), keys),
            Rows(names[1], tuple(references.values()), keys),
        )
    left, right = as_rows(predictions, names[0]), as_rows(references, names[1])
    if len(left.items) != len(right.items):
        raise ValueError(
            f"{names[0]} and {names[1]} must have the same length "
            f"(got {len(left.items)} and {len(right.items)})"
        )
    return left, right


def check_ordered(value: Any, name: str) -> None:
    """Refuse what cannot be iterated, or would give an arbitrary order or its keys."""
    if isinstance(value, Mapping):
        raise TypeError(
            f"{name} is a mapping; pass a list, or mappings on both sides to pair them by key"
        )
    if isinstance(value, set | frozenset):
        raise TypeError(f"{name} is a set, which has no order; pass a list")
    iterable = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    if not iterable or getattr(value, "ndim", 1) == 0:
        raise TypeError(f"{name} is {reprlib.repr(value)}; pass a list")


def check_length(length: int, name: str, unit: str) -> None:
    if length > MAX_LENGTH:
        raise ValueError(
            f"{name} has {length:,} {unit}, over the limit of {MAX_LENGTH:,}; score it page by page"
        )


def _check_keys(having: dict[Any, Any], lacking: dict[Any, Any], name: str, other: str) -> None:
    if absent := [key for key in having if key not in lacking]:
        raise ValueError(
            f"{other} lacks {len(absent)} of the keys of {name}: {reprlib.repr(absent)}; "
            "give both the same keys"
        )


def category_order(column: Any) -> list[Any]:
    """Return the categories of an ordered pandas column, and none for any other column."""
    dtype: Any = getattr(column, "dtype", None)
    return dtype.categories.tolist() if getattr(dtype, "ordered", False) else []
