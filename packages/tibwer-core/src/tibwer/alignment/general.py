"""The general aligner: for references with branches, and edits of unequal cost."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.aligner import Backend, make_aligner
from tibwer.alignment.kernels._search import Search, in_first_reading
from tibwer.alignment.oracle import (
    ABSORPTION,
    DELETION,
    INSERTION,
    LIKENESS_BITS,
    LONGEST_SPELLING,
    MATCH,
    OPEN,
    OPTIONAL,
    Costs,
    Prices,
    best_way,
    prices_of,
)
from tibwer.model.settings import TieBreak
from tibwer.model.tokens import Units
from tibwer.text.segmenters import code_points


class Paths(NamedTuple):
    """The alignments of a batch."""

    taken: NDArray[np.bool_]
    """For each step of the references, whether it opens a branch that was taken."""
    moves: NDArray[np.int32]
    """A row for each move: its kind, and its step and prediction index within its pair."""
    sizes: NDArray[np.int64]
    """How many moves each pair has."""

    def in_reference(self) -> NDArray[np.bool_]:
        """Which moves stand for a unit of the reference."""
        return ~np.isin(self.moves[:, 0], [INSERTION, ABSORPTION])

    def in_prediction(self) -> NDArray[np.bool_]:
        """Which stand for a unit of the prediction. An omitted unit counts as predicted."""
        return ~np.isin(self.moves[:, 0], [DELETION, ABSORPTION])

    def counts(self) -> NDArray[np.int32]:
        """A row per pair, as from `Aligner.count`."""
        kinds = ABSORPTION + 1
        cells = np.repeat(np.arange(len(self.sizes)) * kinds, self.sizes) + self.moves[:, 0]
        counts = np.bincount(cells, minlength=len(self.sizes) * kinds).reshape(-1, kinds)
        lengths = self.sizes - counts[:, INSERTION] - counts[:, ABSORPTION]
        return np.column_stack([counts[:, :3], lengths]).astype(np.int32)

    def edits(self) -> NDArray[np.int32]:
        """A row per edit, as from `Aligner.trace`. Its indices count the units of each side."""
        found = np.flatnonzero(self.moves[:, 0] < MATCH)
        firsts = np.repeat(self.sizes.cumsum() - self.sizes, self.sizes)[found]
        before = (
            np.append(0, side.cumsum()) for side in (self.in_reference(), self.in_prediction())
        )
        indices = [units[found] - units[firsts] for units in before]
        return np.column_stack([self.moves[found, 0], *indices]).astype(np.int32)


class GeneralAligner(NamedTuple):
    """Aligns `Units` that hold all the predictions, then all the references as steps."""

    costs: Costs = "unit"
    tie_break: TieBreak = "insertion"
    backend: Backend = "auto"

    def choose(self, units: Units) -> NDArray[np.bool_]:
        """The branches of the first reading with the fewest edits, or of sclite's own choice."""
        if self.costs == "unit":
            return self._align(units, None, choose_only=True).taken
        return self._align(units, None).taken

    def trace(self, units: Units) -> Paths:
        if self.tie_break != "similar":
            return self._align(units, None)
        ids, is_unit = units.ids.copy(), units.ids < OPEN
        used, numbers = np.unique(ids[is_unit] % OPTIONAL, return_inverse=True)
        ids[is_unit] = (ids[is_unit] & OPTIONAL) + numbers
        spellings = code_points([_spelling(units.decode(unit)) for unit in used.tolist()])
        return self._align(units._replace(ids=ids), spellings)

    def _align(self, units: Units, spellings: Units | None, choose_only: bool = False) -> Paths:
        prices = prices_of(self.costs, by_likeness=spellings is not None)
        deletion_first = self.tie_break == "deletion"
        if self.backend == "python":
            return _by_table(units, prices, deletion_first, choose_only, spellings)
        ids = np.ascontiguousarray(units.ids, np.uint32)
        offsets = np.ascontiguousarray(units.offsets, np.int64)
        half = len(offsets) // 2
        if ids[: offsets[half]].max(initial=0) >= OPTIONAL:
            raise ValueError(f"the ids of units must be less than {OPTIONAL}")
        # Any alignment bounds the cost of the best, and the plain aligner finds a good one quickly.
        first = np.flatnonzero(in_first_reading(ids))
        counts = make_aligner("fast", "insertion").count(
            ids[first] % OPTIONAL, np.searchsorted(first, offsets)
        )
        weights = np.array([prices.substitution, prices.gap, prices.gap], np.int64)
        bounds: NDArray[np.int64] = counts[:, :3] @ weights
        bounds += prices.nothing * np.diff(offsets[half:])
        if spellings is not None:
            bounds += (1 << LIKENESS_BITS) - 1
        search = Search(prices, deletion_first, spellings and spellings[:2])
        alphabet = int((ids % OPTIONAL).max(initial=0)) + 1
        return Paths(*search.run(ids, offsets, bounds, alphabet, choose_only))


def _spelling(unit: Any) -> str:
    return unit[:LONGEST_SPELLING] if isinstance(unit, str) else ""


def _lists(units: Units) -> list[list[int]]:
    return [units.ids[start:stop].tolist() for start, stop in pairwise(units.offsets)]


def _by_table(
    units: Units, prices: Prices, deletion_first: bool, first: bool, spellings: Units | None
) -> Paths:
    texts, letters = _lists(units), spellings and _lists(spellings)
    half = len(texts) // 2
    ways = [
        best_way(
            ref, hyp, prices, deletion_first=deletion_first, first_branches=first, spellings=letters
        )
        for hyp, ref in zip(texts[:half], texts[half:], strict=True)
    ]
    taken = np.zeros(len(units.ids), bool)
    for start, way in zip(units.offsets[half:], ways, strict=False):
        taken[start + np.array(way.branches, int)] = True
    moves = np.array([move for way in ways for move in way.moves], np.int32).reshape(-1, 3)
    sizes = np.array([len(way.moves) for way in ways], np.int64)
    return Paths(taken[units.offsets[half] :], moves, sizes)
