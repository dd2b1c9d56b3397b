"""The edits of a corpus, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.oracle import DELETION, INSERTION, OPERATIONS
from tibwer.alignment.sequences import EditOperation
from tibwer.model.result import Result
from tibwer.model.tokens import Spans, Tokens


class Edit(NamedTuple):
    """One edit: `op` is "S", "I" or "D". The side that lacks a unit has None and an empty span."""

    sentence: int
    op: str
    ref: str | None
    hyp: str | None
    ref_index: int
    hyp_index: int
    ref_span: tuple[int, int]
    """Where it stands in the reference as that was given."""
    hyp_span: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Edits:
    """The edits of a corpus, as arrays with an element per edit, in reading order.

    Iterating or indexing gives an `Edit` for each.
    """

    sentence: NDArray[np.int32]
    op: NDArray[np.int32]
    """0 for a substitution, 1 for an insertion, 2 for a deletion."""
    ref_index: NDArray[np.int32]
    """The unit's position in its reference. In an insertion, that of the next unit."""
    hyp_index: NDArray[np.int32]
    references: Tokens
    predictions: Tokens
    result: Result

    @property
    def units(self) -> list[str]:
        """The distinct units of both sides."""
        return self.references.units

    @cached_property
    def ref(self) -> NDArray[np.int32]:
        """An index into `units`, or -1 in an insertion."""
        return self._ids(self.references, self.ref_index, self.op != INSERTION)

    @cached_property
    def hyp(self) -> NDArray[np.int32]:
        """An index into `units`, or -1 in a deletion."""
        return self._ids(self.predictions, self.hyp_index, self.op != DELETION)

    @cached_property
    def ref_span(self) -> Spans:
        return self._spans(self.references, self.ref_index, self.op != INSERTION)

    @cached_property
    def hyp_span(self) -> Spans:
        return self._spans(self.predictions, self.hyp_index, self.op != DELETION)

    def of(self, sentence: int) -> slice:
        """The part of each array that belongs to one sentence."""
        sentence = range(len(self.references))[sentence]
        bounds = np.array([sentence, sentence + 1], np.int32)
        return slice(*self.sentence.searchsorted(bounds).tolist())

    def operations(self, part: slice = slice(None)) -> list[EditOperation]:
        """The edits without their places, which take time to find."""
        units = [*self.units, None]
        columns = (self.op, self.ref, self.hyp, self.ref_index, self.hyp_index)
        return [
            EditOperation(OPERATIONS[op], units[ref], units[hyp], i, j)
            for op, ref, hyp, i, j in zip(*(c[part].tolist() for c in columns), strict=True)
        ]

    def __len__(self) -> int:
        return len(self.op)

    def __iter__(self) -> Iterator[Edit]:
        return self._each(slice(None))

    @overload
    def __getitem__(self, index: int) -> Edit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Edit]: ...
    def __getitem__(self, index: int | slice) -> Edit | list[Edit]:
        if isinstance(index, slice):
            return list(self._each(index))
        index = range(len(self))[index]
        return next(self._each(slice(index, index + 1)))

    def __repr__(self) -> str:
        return f"<Edits: {len(self)} in {len(self.references)} sentences>"

    def _each(self, part: slice) -> Iterator[Edit]:
        columns = (c[part].tolist() for c in (self.sentence, self.ref_span, self.hyp_span))
        for edit, row, there, here in zip(self.operations(part), *columns, strict=True):
            yield Edit._make((row, *edit, tuple(there), tuple(here)))

    def _ids(
        self, tokens: Tokens, index: NDArray[np.int32], present: NDArray[np.bool_]
    ) -> NDArray[np.int32]:
        ids = np.append(tokens.ids, np.int32(-1))
        found: NDArray[np.int32] = ids[np.where(present, tokens.offsets[self.sentence] + index, -1)]
        return found

    def _spans(self, tokens: Tokens, index: NDArray[np.int32], present: NDArray[np.bool_]) -> Spans:
        """The span of each edit. A side without a unit has an empty one, after the unit before."""
        spans = np.append(tokens.spans, [[0, 0]], axis=0)
        at = tokens.offsets[self.sentence] + index
        after = spans[np.where(index > 0, at - 1, -1), 1]
        found: Spans = np.where(present[:, None], spans[at], after[:, None])
        return found
