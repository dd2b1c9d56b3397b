"""The slices of a corpus: one for each label, or for each range of a numeric label."""

import math
import reprlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from tibwer.extend import check_whole, option
from tibwer_stats.samples.labels import Labels, Numbered, display_order, number_labels, plain
from tibwer_stats.samples.numbers import Floats

_MOST_NUMBERS = 20  # beyond this, numeric labels are more likely measurements than names


def slice_by(
    labels: Labels, sentences: int, bins: Sequence[float] | None, quantiles: int | None
) -> Numbered:
    """The slices' names, in the order in which they are shown, and each sentence's slice."""
    cut = bins is not None or quantiles is not None
    numbered = number_labels(labels, "labels", sentences, gaps=cut)
    if not cut:
        order = display_order(labels, numbered.names)
        return Numbered(
            [plain(numbered.names[k]) for k in order], np.argsort(order)[numbered.codes]
        )
    if bins is not None and quantiles is not None:
        raise ValueError(f"pass {option('bins')} or {option('quantiles')}, not both")
    values = _measurements(numbered, "quantiles" if bins is None else "bins")
    blank = np.isnan(values)
    edges = _check_bins(bins) if quantiles is None else _equal_shares(values[~blank], quantiles)
    names = [*_range_names(edges), ""]
    ranges = np.where(blank, len(edges) + 1, np.searchsorted(edges, values))
    filled, codes = np.unique(ranges, return_inverse=True)
    return Numbered([names[k] for k in filled], codes)


def uncut_numbers(names: Sequence[Any]) -> list[str]:
    """The hint for a label such as a duration, which gives nearly a slice for each sentence."""
    if len(names) <= _MOST_NUMBERS or None in map(_number, names):
        return []
    remedy = f"cut them in ranges with {option('bins')} or {option('quantiles')}"
    return [f"the labels are {len(names)} different numbers; {remedy}"]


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
    """A blank is nan, and gets a slice of its own."""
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
    """Edges that are values themselves. Equal values stay together, which may leave fewer."""
    check_whole("quantiles", quantiles, 2)
    shares = np.array_split(np.sort(values), min(quantiles, len(values) + 1))
    return np.unique([share[-1] for share in shares if len(share)])[:-1]


def _range_names(edges: Floats) -> list[str]:
    """Each range includes its upper edge."""
    shown = [f"{edge:.12g}" for edge in edges]
    inner = [f"over {low} to {high}" for low, high in pairwise(shown)]
    return [f"up to {shown[0]}", *inner, f"over {shown[-1]}"] if shown else ["all"]
