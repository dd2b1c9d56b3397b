"""Texts cut into units: as integers for the aligner, and with their places for the user."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray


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


def number_tokens(texts: Sequence[Sequence[Hashable]]) -> Units:
    """Number tokens in order of first appearance."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.uint32, offsets[-1])
    return Units(ids, offsets, list(numbers).__getitem__)


def renumber(units: Units, numbers: dict[Any, int]) -> NDArray[np.int32]:
    """Translate the ids to `numbers`, which several batches share and which gains new units."""
    ids = np.asarray(units.ids, np.intp)
    seen = np.bincount(ids)
    used = np.flatnonzero(seen)
    table = np.empty(len(seen), np.int32)
    table[used] = [numbers.setdefault(units.decode(id), len(numbers)) for id in used.tolist()]
    return table[ids]


Span: TypeAlias = tuple[int, int]
Spans: TypeAlias = NDArray[np.int64]
"""A row for each unit: where it starts and ends in its own text."""


@dataclass(frozen=True, eq=False, repr=False)
class Tokens:
    """The units of some texts, and where each stands in its text.

    Those of text `k` run from `offsets[k]` to `offsets[k + 1]` of each array.
    The spans of a text are in order and never overlap. One is empty if its unit has no text of its
    own, as when normalisation turns one code point into two.

    >>> import tibwer
    >>> tokens = tibwer.Scorer("ser", normalize={"ignore": "<.*?>"}).tokens(["<a>ཀ་ཁ"])
    >>> tokens[0], tokens.spans.tolist()
    (['ཀ', 'ཁ'], [[3, 4], [5, 6]])
    """

    texts: Sequence[str]
    """As they were given."""
    normalized: Sequence[str]
    ids: NDArray[np.int32]
    """Indices into `units`."""
    offsets: NDArray[np.int64]
    units: list[str]
    _find: Callable[["Tokens"], Spans]
    _trace_back: Callable[["Tokens"], Spans]

    @cached_property
    def normalized_spans(self) -> Spans:
        """The places in the texts that were segmented."""
        return self._find(self)

    @cached_property
    def spans(self) -> Spans:
        """The places in the texts as they were given."""
        return self._trace_back(self)

    def of(self, row: int) -> slice:
        """The part of `ids` and of the spans that belongs to one text."""
        row = range(len(self))[row]
        return slice(int(self.offsets[row]), int(self.offsets[row + 1]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> list[str]:
        return [self.units[id] for id in self.ids[self.of(row)].tolist()]

    def __repr__(self) -> str:
        return f"<Tokens: {len(self.ids)} units of {len(self)} texts>"
