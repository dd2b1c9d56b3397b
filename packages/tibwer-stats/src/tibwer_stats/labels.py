"""Labels of sentences, such as their speakers, and the slices that labels cut a corpus into."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.extend import check_whole, option

Labels: TypeAlias = Iterable[Hashable]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
_MOST_NUMBERS = 20  # beyond this, numeric labels are more likely measurements than names


class Numbered(NamedTuple):
    """The distinct labels in order of first appearance, and each sentence's place among them."""

    names: list[Any]
    codes: Indices

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def number_labels(labels: Labels, name: str, sentences: int, *, gaps: bool = False) -> Numbered:
    """Check the labels, strip their whitespace, and give each distinct one a number.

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
    """Number each sentence's group. A blank is refused: unknown speakers are not one speaker."""
    if groups is None:
        return None
    numbered = number_labels(groups, "groups", sentences)
    for code, label in enumerate(numbered.names):
        if isinstance(label, str) and not label:
            raise ValueError(
                f"groups[{numbered.first_row(code)}] is blank; give every sentence a label"
            )
    return numbered.codes


def json_value(label: Any) -> str | int | float:
    """Convert a label or a name to a value that JSON can hold."""
    value = label.item() if isinstance(label, np.generic) else label
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int) else str(value)


def _trim(label: Hashable) -> Hashable:
    return label.strip() if isinstance(label, str) else label


def is_missing(label: Any) -> bool:
    # nan differs from itself, and pandas.NA answers a comparison with itself.
    return label is None or str(label == label) != "True"


class Slicing(NamedTuple):
    """How to cut a corpus: a slice for each label, or for each range of a numeric label."""

    labels: Labels
    order: Sequence[Hashable] = ()
    """The labels in the order in which they are shown. Without it they are sorted."""
    bins: Sequence[float] | None = None
    quantiles: int | None = None

    def cut(self, sentences: int) -> Numbered:
        """Return the names of the slices in order, and each sentence's slice."""
        labels, order, bins, quantiles = self
        if bins is None and quantiles is None:
            return _in_order(number_labels(labels, "labels", sentences), order)
        if bins is not None and quantiles is not None:
            raise ValueError(f"pass {option('bins')} or {option('quantiles')}, not both")
        numbered = number_labels(labels, "labels", sentences, gaps=True)
        values = _measurements(numbered, "quantiles" if bins is None else "bins")
        blank = np.isnan(values)
        edges = _check_bins(bins) if quantiles is None else _equal_shares(values[~blank], quantiles)
        names = [*_range_names(edges), ""]
        ranges = np.where(blank, len(edges) + 1, np.searchsorted(edges, values))
        filled, codes = np.unique(ranges, return_inverse=True)
        return Numbered([names[k] for k in filled], codes)


def _in_order(numbered: Numbered, order: Sequence[Hashable]) -> Numbered:
    places = {_trim(label): place for place, label in enumerate(order)}
    names = list(map(json_value, numbered.names))

    def key(code: int) -> tuple[int, bool, Any]:
        return places.get(numbered.names[code], 0), isinstance(names[code], str), names[code]

    codes = sorted(range(len(names)), key=key)
    return Numbered([names[code] for code in codes], np.argsort(codes)[numbered.codes])


def advice_to_cut(names: Sequence[Any]) -> str:
    """Advise cutting a label such as a duration, which gives nearly every sentence a slice."""
    if len(names) <= _MOST_NUMBERS or None in map(_number, names):
        return ""
    return f"To group these numbers in ranges, use {option('bins')} or {option('quantiles')}."


def _measurements(numbered: Numbered, cut_by: str) -> Floats:
    numbers = list(map(_number, numbered.names))
    if None in numbers:
        code = numbers.index(None)
        raise ValueError(
            f"{option(cut_by)} cuts numbers, but the label of sentence "
            f"{numbered.first_row(code) + 1} is {reprlib.repr(numbered.names[code])}"
        )
    return np.array(numbers, float)[numbered.codes]


def _number(label: Any) -> float | None:
    """Read a label as a number: nan if it is blank, and None if it is other text."""
    try:
        return float(label) if math.isfinite(float(label)) else None
    except (TypeError, ValueError):
        return math.nan if label == "" else None


def _check_bins(bins: Any) -> Floats:
    try:
        edges = np.asarray(bins, float)
        if edges.ndim == 1 and len(edges) and np.isfinite(edges).all() and all(np.diff(edges) > 0):
            return edges
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{option('bins')} takes a list of rising numbers, not {reprlib.repr(bins)}")


def _equal_shares(values: Floats, quantiles: int) -> Floats:
    """Choose edges among the values. Equal values stay together, which may leave fewer shares."""
    check_whole("quantiles", quantiles, 2)
    shares = np.array_split(np.sort(values), min(quantiles, len(values) + 1))
    return np.unique([share[-1] for share in shares if len(share)])[:-1]


def _range_names(edges: Floats) -> list[str]:
    """Name the ranges between the edges. Each includes its upper edge."""
    shown = [f"{edge:.12g}" for edge in edges]
    inner = [f"over {low} to {high}" for low, high in pairwise(shown)]
    return [f"up to {shown[0]}", *inner, f"over {shown[-1]}"] if shown else ["all"]
