"""Checking what callers pass: texts, lists of tokens, several references, and selections."""

import reprlib
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias, cast, overload

import numpy as np
from numpy.typing import NDArray

from tibwer.model._measure import first_unfit
from tibwer.model.errors import InputError
from tibwer.model.lines import FileLines

MAX_LENGTH = 2_000_000
"""The most code points or tokens in one text. Aligning two unrelated ones takes minutes."""


class AnyOf:
    """The references of one sentence, any of which is right. `str` of it gives the first.

    It is no string, since tables and string methods would silently keep only the first text.
    """

    __slots__ = ("options",)

    def __init__(self, *references: "Reference") -> None:
        self.options: tuple[str, ...] = tuple(chain.from_iterable(map(options_of, references)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyOf) and self.options == other.options

    def __hash__(self) -> int:
        return hash(self.options)

    def __str__(self) -> str:
        return self.options[0]

    def __repr__(self) -> str:
        return f"any_of{self.options!r}"


Reference: TypeAlias = str | AnyOf
Texts: TypeAlias = str | Iterable[str] | Mapping[Any, str]
References: TypeAlias = Reference | Iterable[Reference] | Mapping[Any, Reference]
Selection: TypeAlias = Iterable[Any] | slice


def options_of(reference: Reference) -> tuple[str, ...]:
    return reference.options if isinstance(reference, AnyOf) else (reference,)


def checksum_of(reference: Reference) -> str:
    """What the audit saves of a reference, to tell later whether it has changed."""
    return f"c{zlib.crc32(str(reference).encode(errors='surrogatepass')):08x}"


def change_texts(change: Callable[[str], str], reference: Reference) -> Reference:
    """Apply a change to a reference, or to each of its alternatives."""
    return (
        AnyOf(*map(change, reference.options))
        if isinstance(reference, AnyOf)
        else change(reference)
    )


@overload
def any_of(references: Reference, /, *others: Reference) -> AnyOf: ...  # type: ignore[overload-overlap]
@overload
def any_of(references: Mapping[Any, Reference], /, *others: References) -> dict[Any, AnyOf]: ...
@overload
def any_of(references: Iterable[Reference], /, *others: References) -> list[AnyOf]: ...
def any_of(references: References, /, *others: References) -> Any:
    """Join several sets of references. Each sentence takes the one with the fewest edits.

    Each argument is what a metric takes as its references, and so is the value. The first wins a
    tie.

    >>> any_of(["ངའི་དེབ", "ཀ"], ["ང་ཡི་དེབ", "ཁ"])
    [any_of('ངའི་དེབ', 'ང་ཡི་དེབ'), any_of('ཀ', 'ཁ')]
    """
    if not others:
        raise TypeError("any_of takes two or more sets of references, each as its own argument")
    first = list(references) if isinstance(references, Iterator) else references
    columns = []
    for number, other in enumerate(others, 2):
        names = f"any_of's argument {number}", "its first argument"
        right, left = pair_arguments(other, first, names)
        columns.append(right.references())
    rows = list(map(AnyOf, left.references(), *columns))
    if isinstance(references, str | AnyOf):
        return rows[0]
    return rows if left.keys is None else dict(zip(left.keys, rows, strict=True))


class Argument(NamedTuple):
    """A snapshot of one argument, which other threads cannot change, and the names of its rows."""

    name: str
    items: Sequence[Any]
    """A tuple, or the lines of a large file."""
    keys: Sequence[Any] | None = None
    place: Callable[[int], str] | None = None
    """Gives the file and line of a row, if the items were read from a file."""

    def label(self, index: int) -> str:
        """Name a row as the user would."""
        if self.place:
            return self.place(index)
        return f"{self.name}[{index if self.keys is None else self.keys[index]!r}]"

    def texts(self) -> Sequence[str]:
        """The items, once each is known to be a string within the limit."""
        if (index := self.first_unusual()) >= 0:
            as_text(self.items[index], self.label(index))
        return self.items

    def references(self) -> Sequence[Reference]:
        """The items, once each is known to be such a string or to come from `any_of`."""
        if (first := self.first_unusual()) >= 0:
            for index, item in enumerate(self.items[first:], first):
                if not isinstance(item, AnyOf):
                    as_text(item, self.label(index))
        return self.items

    def first_unusual(self) -> int:
        """The index of the first item that is not a string within the limit, or -1."""
        # The lines of a file were checked as it was opened.
        return first_unfit(self.items, MAX_LENGTH) if isinstance(self.items, tuple) else -1


def as_argument(value: Any, name: str) -> Argument:
    if isinstance(value, str | AnyOf):
        return Argument(name, (value,))
    if isinstance(value, FileLines):
        return Argument(name, value)
    if hasattr(value, "columns"):
        raise TypeError(f"{name} is a table; pass one of its columns")
    if isinstance(value, bytes | bytearray):
        raise TypeError(f"{name} is bytes; decode it first")
    check_ordered(value, name)
    return Argument(name, tuple(value))


def pair_arguments(
    predictions: Any, references: Any, names: tuple[str, str] = ("predictions", "references")
) -> tuple[Argument, Argument]:
    """Put two arguments in the same order, which for mappings is that of the references."""
    if isinstance(predictions, Mapping) and isinstance(references, Mapping):
        predictions, references = dict(predictions), dict(references)
        _check_keys(references, predictions, *reversed(names))
        _check_keys(predictions, references, *names)
        keys = tuple(references)
        return (
            Argument(names[0], tuple(predictions[key] for key in keys), keys),
            Argument(names[1], tuple(references.values()), keys),
        )
    _check_indexes(predictions, references, names)
    left, right = as_argument(predictions, names[0]), as_argument(references, names[1])
    if len(left.items) != len(right.items):
        raise ValueError(
            f"{names[0]} and {names[1]} must have the same length "
            f"(got {len(left.items)} and {len(right.items)})"
        )
    return left, right


def pair_texts(
    predictions: Texts, references: References
) -> tuple[tuple[str, ...], tuple[Reference, ...]]:
    """Check and pair two arguments as every metric does.

    >>> pair_texts({"b": "ཁ", "a": "ཀ"}, {"a": "ཀ", "b": "ག"})
    (('ཀ', 'ཁ'), ('ཀ', 'ག'))
    """
    left, right = pair_arguments(predictions, references)
    return tuple(left.texts()), tuple(right.references())


def _check_keys(having: dict[Any, Any], lacking: dict[Any, Any], name: str, other: str) -> None:
    if absent := [key for key in having if key not in lacking]:
        raise ValueError(
            f"{other} lacks {len(absent)} of the keys of {name}: {reprlib.repr(absent)}; "
            "give both the same keys"
        )


def _check_indexes(predictions: Any, references: Any, names: tuple[str, str]) -> None:
    """Refuse two pandas Series that pair one way by position, and another by their index."""
    left, right = (getattr(side, "index", None) for side in (predictions, references))
    if not (hasattr(left, "is_unique") and hasattr(right, "is_unique")):
        return
    first, second = list(cast(Any, left)), list(cast(Any, right))
    if first != second and Counter(first) == Counter(second):
        raise InputError(
            f"{names[0]} and {names[1]} have the same index in different orders; pass .to_dict() "
            "of each to pair them by index, or .to_list() to pair them by position"
        )


def check_ordered(value: Any, name: str) -> None:
    """Refuse what cannot be iterated, or would give an arbitrary order or its keys."""
    if type(value) is list:
        return
    if isinstance(value, Mapping):
        raise TypeError(
            f"{name} is a mapping; pass a list, or mappings on both sides to pair them by key"
        )
    if isinstance(value, set | frozenset):
        raise TypeError(f"{name} is a set, which has no order; pass a list")
    iterable = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    if not iterable or getattr(value, "ndim", 1) == 0:
        raise TypeError(f"{name} is {reprlib.repr(value)}; pass a list")


_REMEDIES: dict[type, str] = {
    bytes: "decode it",
    list: "pass one text here, or score lists of tokens with score_segments",
    AnyOf: "only a reference can have alternatives, and str() gives its first",
}


def as_text(value: object, name: str) -> str:
    if not isinstance(value, str):
        remedy = _REMEDIES.get(type(value), 'write "" for an empty text')
        raise TypeError(
            f"{name} must be a string, not {reprlib.repr(value)} ({type(value).__name__}); {remedy}"
        )
    _check_length(len(value), name, "code points")
    return value


def as_reference(value: object, name: str) -> Reference:
    return value if isinstance(value, AnyOf) else as_text(value, name)


def as_texts(value: str | Iterable[str], name: str) -> tuple[str, ...]:
    return tuple(as_argument(value, name).texts())


def _check_length(length: int, name: str, unit: str) -> None:
    if length > MAX_LENGTH:
        raise ValueError(
            f"{name} has {length:,} {unit}, over the limit of {MAX_LENGTH:,}; score it page by page"
        )


_PLAIN = frozenset({str, int})


def as_tokens(value: Any, name: str) -> Sequence[Any]:
    """Copy one sequence of tokens, so that they hash by value. A string is its code points."""
    if isinstance(value, Sized) and getattr(value, "ndim", None) != 0:
        _check_length(len(value), name, "tokens")
    if isinstance(value, str):
        return value
    if type(value) is not list:
        check_ordered(value, name)
        value = _unwrap(value)
    tokens = tuple(islice(value, MAX_LENGTH + 1))
    _check_length(len(tokens), name, "or more tokens")
    if _PLAIN.issuperset(map(type, tokens)):
        return tokens
    return tuple(_as_token(token, f"{name}[{index}]") for index, token in enumerate(tokens))


def as_segments(value: Any, name: str) -> Sequence[Any]:
    """Do as `as_tokens`, but refuse a bare string, which can only be unsegmented text."""
    if isinstance(value, str | bytes):
        raise TypeError(
            f"{name} is {type(value).__name__}, not a list of tokens; segment it first, "
            "or score text with tibwer.score"
        )
    return as_tokens(value, name)


def _unwrap(value: Any) -> Any:
    # The elements of a tensor hash by identity, so equal ones would never match.
    return value.tolist() if hasattr(value, "tolist") else value


def _as_token(token: Any, name: str) -> Any:
    token = _unwrap(token)
    try:
        hash(token)
    except TypeError:
        raise TypeError(
            f"{name} is a {type(token).__name__}, which cannot be a token; "
            "pass one flat sequence of strings or ids for each sentence"
        ) from None
    if token is None or token != token:
        raise TypeError(f"{name} is {token!r}, which cannot be a token; remove it")
    return token


def selected_rows(selection: Selection, size: int) -> NDArray[np.intp]:
    """The rows that a mask, a list of positions or a slice names."""
    if isinstance(selection, slice):
        return np.arange(size)[selection]
    check_ordered(selection, "the selection")
    given = np.asarray(selection if isinstance(selection, np.ndarray) else list(selection))
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise TypeError(
            f"select takes a True or False for each sentence, or positions, not "
            f"{reprlib.repr(given.tolist())}"
        )
    if given.dtype.kind == "b":
        if len(given) != size:
            raise ValueError(f"the mask has {len(given)} values for {size} sentences")
        return np.flatnonzero(given)
    if len(outside := given[(given < -size) | (given >= size)]):
        raise IndexError(f"there is no row {outside[0]} among {size} sentences; count from 0")
    return np.arange(size)[given.astype(np.intp)]


def category_order(column: Any) -> list[Any]:
    """The categories of an ordered pandas column, and none for any other column."""
    dtype: Any = getattr(column, "dtype", None)
    return dtype.categories.tolist() if getattr(dtype, "ordered", False) else []
