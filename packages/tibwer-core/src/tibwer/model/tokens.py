"""The units of a batch of texts, and on request their places."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Spans: TypeAlias = NDArray[np.int64]
"""A row for each unit: where it starts and ends in its own text."""


@dataclass(frozen=True, eq=False, repr=False)
class Tokens:
    """The units of text `k` are those from `offsets[k]` to `offsets[k + 1]` of each array.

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
