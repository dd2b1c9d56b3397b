"""Texts as integers, which is all that the aligner sees."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.text._split import copy_code_points


class Units(NamedTuple):
    """The units of several texts: those of text `k` are `ids[offsets[k]:offsets[k + 1]]`."""

    ids: NDArray[np.uint32]
    """Equal exactly where the units are. Keep them small: the aligner indexes a table by them."""
    offsets: NDArray[np.int64]
    decode: Callable[[int], Any]
    """Gives the unit that an id stands for."""
    fallbacks: NDArray[np.bool_] | None = None
    """Which texts the segmenter failed on. None for a segmenter that cannot fail."""
    caveats: tuple[str, ...] = ()
    """What the user should know about these units. Each is warned of once per call."""


def code_points(texts: Sequence[str]) -> Units:
    return Units(*copy_code_points(tuple(texts)), chr)


def number_tokens(texts: Sequence[Sequence[Hashable]]) -> Units:
    """Number tokens in order of first appearance."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.uint32, offsets[-1])
    return Units(ids, offsets, list(numbers).__getitem__)


def check_complete(units: Units, texts: int) -> None:
    if len(units.offsets) != texts + 1:
        raise ValueError("the segmenter did not return units for every text")


def renumber(units: Units, numbers: dict[Any, int]) -> NDArray[np.int32]:
    """The ids in a numbering that several batches share, which gains the new units."""
    ids = np.asarray(units.ids, np.intp)
    seen = np.bincount(ids)
    used = np.flatnonzero(seen)
    table = np.empty(len(seen), np.int32)
    table[used] = [numbers.setdefault(units.decode(id), len(numbers)) for id in used.tolist()]
    return table[ids]
