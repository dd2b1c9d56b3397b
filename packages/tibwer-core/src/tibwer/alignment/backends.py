"""Choosing an aligner."""

import os
from collections.abc import Callable
from functools import cache
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment._compiled import PATHS, CompiledAligner
from tibwer.alignment.table import TableAligner
from tibwer.model.errors import check_choice
from tibwer.model.settings import TieBreak

Backend = Literal["auto", "fast", "python"]


class Aligner(Protocol):
    """Aligns a batch laid out as in `Units`: all the predictions, then all the references."""

    def count(self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.int32]:
        """A row per pair: substitutions, insertions, deletions, reference length."""

    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The counts, and a row per edit: operation, reference index, prediction index."""


def make_aligner(
    backend: Backend, tie_break: TieBreak, poll: Callable[[], None] | None = None
) -> Aligner:
    """An aligner for one thread. Long compiled work calls `poll`, which raises to stop it."""
    check_choice("backend", backend, Backend)
    check_choice("tie_break", tie_break, TieBreak)
    if backend == "python":
        return TableAligner(tie_break == "deletion")
    return CompiledAligner(tie_break == "deletion", simd_path(), poll)


def available_backends() -> list[str]:
    """The values of `backend=` besides "auto". All give identical edits."""
    return ["fast", "python"]


@cache
def simd_path() -> str:
    """The instruction set in use: the widest that this machine runs, or `TIBWER_SIMD`."""
    path = os.environ.get("TIBWER_SIMD") or PATHS[-1]
    if path not in PATHS:
        raise ValueError(
            f"TIBWER_SIMD is {path!r}, but this machine and build offer {', '.join(PATHS)}; "
            "set it to one of those, or unset it"
        )
    return path
