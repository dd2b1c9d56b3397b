"""From the counts of the pairs that were aligned to a `Result` for all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.model.counts import LEFT_OUT
from tibwer.model.errors import InputError, option, warn
from tibwer.model.inputs.rows import Rows
from tibwer.model.result import Result
from tibwer.model.settings import Settings
from tibwer.text.units import Units


class Counted(NamedTuple):
    rows: NDArray[np.int32]
    """For each pair: substitutions, insertions, deletions, reference length."""
    fallbacks: NDArray[np.int8] | None = None
    """For each pair, how many of its two texts the segmenter failed on."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: NDArray[np.int32], units: Units) -> "Counted":
        failed = units.fallbacks
        both = None if failed is None else failed.reshape(2, -1).sum(axis=0, dtype=np.int8)
        return cls(rows, both, units.caveats)

    @classmethod
    def join(cls, parts: Sequence["Counted"]) -> "Counted":
        if len(parts) == 1:
            return parts[0]
        fallbacks = [part.fallbacks for part in parts if part.fallbacks is not None]
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate(fallbacks) if fallbacks else None,
            tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )


def make_result(
    counted: Counted,
    kept: NDArray[np.bool_] | None,
    references: Rows,
    settings: Settings,
    full: bool,
) -> Result:
    """`kept` says which of the references were aligned, if not all."""
    rows, fallbacks, notes = counted
    failed = None
    if fallbacks is not None:
        aligned = np.arange(len(rows)) if kept is None else np.flatnonzero(kept)
        failed = np.repeat(aligned, fallbacks).tolist()
    if kept is not None:
        rows = np.tile(np.array([0, 0, 0, LEFT_OUT], np.int32), (len(kept), 1))
        rows[kept] = counted.rows
    return Result(settings, rows, references.items, full, failed, notes)


def announce(result: Result, references: Rows) -> Result:
    """Raise or warn, as the caller of a metric should be told."""
    policy = result.settings.empty_references
    if result["num_skipped"] or policy == "error":
        rows = result._rows
        empty = np.flatnonzero(rows[:, 3] == 0)
        if policy == "error" and len(empty):
            raise InputError(
                f"{references.label(int(empty[0]))} is empty: it has no units to score; "
                "remove the row, or pass ",
                option("empty_references", "skip"),
                f" or {option('empty_references', 'count')}",
            )
        if result.settings.shortest_counted and len(uncharged := empty[rows[empty, 1] > 0]):
            warn(
                f"skipped {len(uncharged)} non-empty prediction(s) with an empty reference, first "
                f"at {references.label(int(uncharged[0]))}; "
                f"{option('empty_references', 'count')} charges them"
            )
    for note in result._notes:
        warn(note)
    return result
