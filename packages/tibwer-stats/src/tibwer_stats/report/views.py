"""What the page shows of one system's errors under one metric."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer_stats.diagnostics.frequent import DELETION, INSERTION, SUBSTITUTION, most_frequent
from tibwer_stats.report.figures import histogram

_LISTED = 10  # edits of each kind


class ListedEdit(NamedTuple):
    op: str
    reference: str
    prediction: str
    times: int

    @property
    def key(self) -> str:
        """Its name in the page's address, which is the same for every system."""
        return f"{self.op}:{self.reference}:{self.prediction}"

    @property
    def is_empty(self) -> bool:
        """Whether a side is a token without text."""
        return "∅" in (self.reference, self.prediction)


class Errors(NamedTuple):
    edits: tibwer.Edits
    operations: dict[str, int]
    """The number of edits under "S", "I" and "D"."""
    histogram: list[tuple[str, int]]
    commonest: list[ListedEdit]
    listed: NDArray[np.uint8]
    """Each edit's place in `commonest`, counting from 1, or 0."""


def view_errors(edits: tibwer.Edits) -> Errors:
    units = [*edits.units, None]
    operations: dict[str, int] = {}
    commonest: list[ListedEdit] = []
    listed = np.zeros(len(edits), np.uint8)
    for op, code in (("S", SUBSTITUTION), ("I", INSERTION), ("D", DELETION)):
        chosen = edits.op == code
        operations[op] = int(chosen.sum())
        for ref, hyp, times in most_frequent(edits, chosen, _LISTED):
            edit = tibwer.EditOperation(op, units[ref], units[hyp], 0, 0)
            # A piece sees both sides, so it can tell two encodings of the same letters apart.
            above, below = tibwer.Piece("S", edit.ref or "", edit.hyp or "", (edit,)).shown()
            commonest.append(ListedEdit(op, above * (op != "I"), below * (op != "D"), times))
            listed[(edits.ref == ref) & (edits.hyp == hyp)] = len(commonest)
    return Errors(edits, operations, histogram(edits.result.rates), commonest, listed)
