"""Refusing to pair scores that do not measure the same thing on the same sentences."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer_stats.samples.scores import Scores, how_much_known

# Neither the tie-break nor the version is here, so that a stored baseline stays comparable.
_SETTINGS = ("metric", "normalization", "empty_references", "cap", "comparing")


def check_pairing(systems: Sequence[Scores]) -> None:
    for a, b in pairwise(systems):
        if len(a.values) != len(b.values):
            raise ValueError(
                f"{a.name} has {len(a.values)} sentences and {b.name} has {len(b.values)}; "
                "score both on the same references"
            )
    # Sources that say as much about themselves become neighbours, and so are checked in full.
    for a, b in pairwise(sorted(systems, key=how_much_known)):
        _check_metrics(a, b)
        _check_references(a, b)


def keep_empty_branches(systems: Sequence[Scores]) -> list[Scores]:
    """A system that chose an empty alternative adds 0 / 0, and the others keep their errors."""
    if not any(system.has_branches for system in systems):
        return list(systems)
    by_any = ~np.isnan([system.values for system in systems]).all(axis=0)
    empty = [by_any & np.isnan(system.values) & (system.lengths == 0) for system in systems]
    return [
        s._replace(values=np.where(rows, 0, s.values), weights=np.where(rows, 0, s.weights))
        for s, rows in zip(systems, empty, strict=True)
    ]


def shared_rows(systems: Sequence[Scores]) -> NDArray[np.bool_]:
    """Which sentences every system scored."""
    scored: NDArray[np.bool_] = np.isfinite(sum(system.values for system in systems))
    for a, b in pairwise(systems):
        if not (a.has_branches or b.has_branches):
            _refuse(a, b, (a.weights != b.weights) & scored, "segment the references differently")
    return scored


def _check_metrics(a: Scores, b: Scores) -> None:
    found = {"metric": (a.unit, b.unit)} if a.unit and b.unit else {}
    if a.settings and b.settings:
        found = {key: (getattr(a.settings, key), getattr(b.settings, key)) for key in _SETTINGS}
    for key, (one, other) in found.items():
        if one != other:
            raise ValueError(
                f"{a.name} and {b.name} differ in {key}: {one!r} and {other!r}; "
                "score both the same way"
            )


def _check_references(a: Scores, b: Scores) -> None:
    if a.lengths is None or b.lengths is None:
        return
    differ = a.lengths != b.lengths
    if isinstance(a.source, tibwer.Result) and isinstance(b.source, tibwer.Result):
        differ = a.source.reference_checksums != b.source.reference_checksums
    elif a.has_branches or b.has_branches:
        return
    _refuse(a, b, differ & ~np.isnan(a.lengths + b.lengths), "have different references")


def _refuse(a: Scores, b: Scores, rows: NDArray[np.bool_], fault: str) -> None:
    if rows.any():
        raise ValueError(
            f"{a.name} and {b.name} {fault}, first at row {rows.argmax()}; score both on the same "
            "references in the same order, with one cache if a model segments them"
        )
