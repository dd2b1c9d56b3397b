"""Per-sentence counts, and two views of them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

LEFT_OUT = -1
"""The reference length stored for a pair that was never aligned."""

SENTENCE_KEYS = ("substitutions", "insertions", "deletions", "edits", "reference_length", "score")


class Counts(NamedTuple):
    """An array of each count, with an element per sentence: 0 if it was never aligned."""

    substitutions: NDArray[np.int64]
    insertions: NDArray[np.int64]
    deletions: NDArray[np.int64]
    edits: NDArray[np.int64]
    reference_length: NDArray[np.int64]

    @classmethod
    def from_rows(cls, rows: NDArray[np.int32]) -> "Counts":
        s, i, d, length = np.ascontiguousarray(rows.T, np.int64)
        return cls(s, i, d, s + i + d, np.maximum(length, 0))


class PerSentence(Sequence[dict[str, Any]]):
    """A dict for each sentence, made on demand. What is undefined in it is None."""

    __slots__ = ("_full", "_rates", "_rows")

    def __init__(self, rows: NDArray[np.int32], rates: NDArray[np.float64], full: bool) -> None:
        self._rows, self._rates, self._full = rows, rates, full

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        rows, rates = self._rows[index].tolist(), self._rates[index].tolist()
        if isinstance(index, slice):
            return list(map(self._sentence, rows, rates))
        return self._sentence(rows, rates)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for start in range(0, len(self), 1024):
            yield from self[start : start + 1024]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<counts of {len(self)} sentences>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Stored apart from its result, as in dict(result), it needs none of our classes to open.
        return list, (list(self),)

    def _sentence(self, row: list[int], rate: float) -> dict[str, Any]:
        *operations, length = row
        if length == LEFT_OUT:
            return dict.fromkeys(SENTENCE_KEYS)
        shown = operations if self._full else [None] * 3
        values = [*shown, sum(operations), length, None if math.isnan(rate) else rate]
        return dict(zip(SENTENCE_KEYS, values, strict=True))
