"""Aligning one pair of unit sequences."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from tibwer.alignment.backends import Backend, make_aligner
from tibwer.alignment.general.aligner import GeneralAligner
from tibwer.alignment.table import DELETION, INSERTION, OPERATIONS
from tibwer.model.inputs.tokens import as_tokens
from tibwer.model.settings import TieBreak
from tibwer.text.units import Units, code_points, number_tokens


class EditOperation(NamedTuple):
    """One edit: `op` is "S", "I" or "D".

    An insertion has no `ref`, and its `ref_index` is that of the next reference unit. A deletion
    has no `hyp`, likewise.
    """

    op: str
    ref: Any
    hyp: Any
    ref_index: int
    hyp_index: int


def align(
    ref_units: Iterable[Hashable],
    hyp_units: Iterable[Hashable],
    backend: Backend = "auto",
    *,
    tie_break: TieBreak = "insertion",
) -> list[EditOperation]:
    """The edits that turn the reference into the prediction. A string is its code points.

    >>> align(["ཀ", "ཁ"], ["ཀ", "ག"])
    [EditOperation(op='S', ref='ཁ', hyp='ག', ref_index=1, hyp_index=1)]
    """
    ref, hyp, units = _encode(ref_units, hyp_units)
    if tie_break == "similar":
        edits = GeneralAligner("unit", tie_break, backend).trace(units).edits()
    else:
        _, edits = make_aligner(backend, tie_break).trace(units.ids, units.offsets)
    return [
        EditOperation(
            OPERATIONS[op],
            None if op == INSERTION else ref[i],
            None if op == DELETION else hyp[j],
            i,
            j,
        )
        for op, i, j in zip(*edits.T.tolist(), strict=True)
    ]


def edit_counts(
    ref_units: Iterable[Hashable],
    hyp_units: Iterable[Hashable],
    backend: Backend = "auto",
    *,
    tie_break: TieBreak = "insertion",
) -> tuple[int, int, int]:
    """The numbers of substitutions, insertions and deletions.

    >>> edit_counts(["ཀ", "ཁ", "ག"], ["ང", "ཁ"])
    (1, 0, 1)
    """
    _, _, units = _encode(ref_units, hyp_units)
    if tie_break == "similar":
        counts = GeneralAligner("unit", tie_break, backend).trace(units).counts()
    else:
        counts = make_aligner(backend, tie_break).count(units.ids, units.offsets)
    substitutions, insertions, deletions, _ = counts[0].tolist()
    return substitutions, insertions, deletions


def distance(
    ref_units: Iterable[Hashable], hyp_units: Iterable[Hashable], backend: Backend = "auto"
) -> int:
    """The Levenshtein distance.

    >>> distance("བཀྲ་ཤིས", "བཀ་ཤས")
    2
    """
    return sum(edit_counts(ref_units, hyp_units, backend))


def _encode(
    ref_units: Iterable[Hashable], hyp_units: Iterable[Hashable]
) -> tuple[Sequence[Hashable], Sequence[Hashable], Units]:
    ref, hyp = as_tokens(ref_units, "ref_units"), as_tokens(hyp_units, "hyp_units")
    if isinstance(ref, str) and isinstance(hyp, str):
        return ref, hyp, code_points((hyp, ref))
    return ref, hyp, number_tokens((hyp, ref))
