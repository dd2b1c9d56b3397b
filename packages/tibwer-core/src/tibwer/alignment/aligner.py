"""The plain aligner, in which every edit costs the same, for texts of any length."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.kernels._compiled import PATHS, CompiledAligner
from tibwer.alignment.oracle import DELETION, INSERTION, TableAligner
from tibwer.model.errors import check_choice
from tibwer.model.settings import TieBreak

Backend = Literal["auto", "fast", "python"]


class Aligner(Protocol):
    """Aligns a batch laid out as in `Units`: all the predictions, then all the references."""

    def count(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64], systems: int = 1
    ) -> NDArray[np.int32]:
        """A row per pair: substitutions, insertions, deletions, reference length.

        The predictions of several systems follow each other, and share the references.
        """

    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The counts, and a row per edit: operation, reference index, prediction index."""


def make_aligner(
    backend: Backend, tie_break: TieBreak, poll: Callable[[], None] | None = None
) -> Aligner:
    """Make an aligner for one thread. Long compiled work calls `poll`, which raises to stop it."""
    return aligner_maker(backend, tie_break)(poll)


def aligner_maker(backend: Backend, tie_break: TieBreak) -> Callable[..., Aligner]:
    """Do as `make_aligner`, with the options checked once for any number of aligners."""
    check_choice("backend", backend, Backend)
    check_choice("tie_break", tie_break, TieBreak)
    if backend == "python":
        return lambda poll=None: TableAligner(tie_break == "deletion")
    return partial(CompiledAligner, tie_break == "deletion", simd_path())


def available_backends() -> list[str]:
    """The values of `backend=` besides "auto". All give identical edits."""
    return ["fast", "python"]


@cache
def simd_path() -> str:
    """The instruction set in use: the fastest that this machine runs, or `TIBWER_SIMD`."""
    path = os.environ.get("TIBWER_SIMD") or PATHS[-1]
    if path not in PATHS:
        raise ValueError(
            f"TIBWER_SIMD is {path!r}, but this machine and build offer {', '.join(PATHS)}; "
            "set it to one of those, or unset it"
        )
    return path


EXACT = 750_000
"""Units up to which a pair is aligned whole: about 50 hours of syllables, or 13 of characters."""

_WINDOW = 1 << 16
_AROUND = 256  # edits over which the two sides are judged to be in step
_IN_STEP = 0.6  # edits per unit. Unrelated texts have over 0.7.


def trace_long(
    aligner: Aligner,
    hyp: NDArray[np.uint32],
    ref: NDArray[np.uint32],
    exact: int = EXACT,
    window: int = _WINDOW,
) -> NDArray[np.int32]:
    """The edits of one pair, as from `Aligner.trace`, in time that grows in line with its length.

    Past `exact` units, each window is kept up to a run of matches that a best path all but surely
    takes, and the next begins there. A window that has no such run is doubled.
    """
    size = first = window if min(len(hyp), len(ref)) > exact else max(len(hyp), len(ref))
    parts: list[NDArray[np.int32]] = []
    i = j = 0
    while True:
        last = min(len(ref) - i, len(hyp) - j) <= size
        refs, hyps = (ref[i:], hyp[j:]) if last else (ref[i : i + size], hyp[j : j + size])
        offsets = np.array([0, len(hyps), len(hyps) + len(refs)], np.int64)
        _, edits = aligner.trace(np.concatenate([hyps, refs]), offsets)
        edits += np.array([0, i, j], np.int32)
        if last:
            return np.concatenate([*parts, edits])
        if not len(edits) or edits[0, 1] - i >= size // 2:
            i, j, size = i + size // 4, j + size // 4, first
        elif (count := _safe_count(edits, i + size // 4, i + 3 * size // 4)) is None:
            size *= 2
        else:
            parts.append(edits[:count])
            op, i, j = edits[count - 1].tolist()
            i, j, size = i + (op != INSERTION), j + (op != DELETION), first


def _safe_count(edits: NDArray[np.int32], low: int, high: int) -> int | None:
    """How many edits precede the longest run of matches from `low` to `high` that is in step."""
    at = edits[:, 1]
    runs = np.diff(at, append=high).clip(0)
    padded = np.pad(at, _AROUND // 2, mode="edge")
    runs[(padded[_AROUND:] - padded[:-_AROUND]) * _IN_STEP + runs < _AROUND] = 0
    runs[(at + runs < low) | (at >= high)] = 0
    return int(runs.argmax()) + 1 if runs.any() else None
