"""Aligning sequences that are already units, and so need neither normalising nor segmenting."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.aligner import Backend, make_aligner
from tibwer.alignment.oracle import DELETION, INSERTION, OPERATIONS, Costs
from tibwer.model.arguments import as_tokens
from tibwer.model.settings import TieBreak
from tibwer.model.tokens import Units, number_tokens
from tibwer.text.segmenters import code_points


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
    _, edits = trace_units(units, backend, tie_break)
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
    counts = count_units(units, backend, tie_break)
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


def is_weighted(tie_break: TieBreak, costs: Costs) -> bool:
    """Whether some edits cost more than others, which only the general aligner allows."""
    return costs != "unit" or tie_break == "similar"


def trace_units(
    units: Units, backend: Backend, tie_break: TieBreak, costs: Costs = "unit"
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Do as `Aligner.trace`, with whichever aligner these options need."""
    if not is_weighted(tie_break, costs):
        return make_aligner(backend, tie_break).trace(units.ids, units.offsets)
    from tibwer.alignment.general import GeneralAligner

    paths = GeneralAligner(costs, tie_break, backend).trace(units)
    return paths.counts(), paths.edits()


def count_units(
    units: Units, backend: Backend, tie_break: TieBreak, costs: Costs = "unit"
) -> NDArray[np.int32]:
    """The counts of `trace_units`, which the plain aligner finds more quickly alone."""
    if is_weighted(tie_break, costs):
        return trace_units(units, backend, tie_break, costs)[0]
    return make_aligner(backend, tie_break).count(units.ids, units.offsets)


def _encode(
    ref_units: Iterable[Hashable], hyp_units: Iterable[Hashable]
) -> tuple[Sequence[Hashable], Sequence[Hashable], Units]:
    ref, hyp = as_tokens(ref_units, "ref_units"), as_tokens(hyp_units, "hyp_units")
    if isinstance(ref, str) and isinstance(hyp, str):
        return ref, hyp, code_points((hyp, ref))
    return ref, hyp, number_tokens((hyp, ref))
