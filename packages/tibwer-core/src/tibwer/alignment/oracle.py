"""The definition of an alignment, as plain tables that the compiled aligners must reproduce.

`backend="python"` runs them, and the tests hold the kernels to them.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

OPTIONAL = 1 << 30
"""A reference with branches is a row of steps: ids of units, and the marks below. This is added to
the id of a unit that may be left out."""
OPEN, NEXT, CLOSE, WILDCARD, NOTHING = range(1 << 31, (1 << 31) + 5)

SUBSTITUTION, INSERTION, DELETION, MATCH, OMISSION, ABSORPTION = range(6)
"""The moves of an alignment. The first three are the edits.
A wildcard absorbs one predicted unit in each of its moves."""

OPERATIONS = "SID"
"""The letter of each kind of edit."""

Costs = Literal["unit", "sclite"]


class Prices(NamedTuple):
    """What each move costs."""

    substitution: int
    gap: int
    """An insertion or a deletion."""
    omission: int
    nothing: int
    single: bool = False
    """Whether sums are rounded to single precision."""


LIKENESS_BITS = 23
"""The room below a price for the edits of code points, when they break ties."""
LONGEST_SPELLING = 32
"""The code points of a unit that its likeness is judged on."""


def prices_of(costs: Costs, by_likeness: bool) -> Prices:
    whole = (1, 1, 0) if costs == "unit" else (4, 3, 2)
    if by_likeness or costs == "unit":
        substitution, gap, omission = (price << LIKENESS_BITS * by_likeness for price in whole)
        return Prices(substitution, gap, omission, 0)
    # sclite's ties hang on its price of 0.001 for `@`, and even on how its floats round the sums.
    # In units of 2**-33, every such float is a whole number.
    substitution, gap, omission = (price << 33 for price in whole)
    return Prices(substitution, gap, omission, round(0.001 * 2**33), single=True)


def table_edits(
    ref: Sequence[int], hyp: Sequence[int], deletion_first: bool
) -> list[tuple[int, int, int]]:
    """The (operation, reference index, prediction index) of each edit, from left to right."""
    table = [list(range(len(hyp) + 1))]
    for i, unit in enumerate(ref, 1):
        above, row = table[-1], [i]
        for j, other in enumerate(hyp):
            row.append(min(above[j] + (unit != other), above[j + 1] + 1, row[j] + 1))
        table.append(row)

    edits = []
    i, j = len(ref), len(hyp)
    while i or j:
        cost = table[i][j]
        can_insert = j and cost == table[i][j - 1] + 1
        can_delete = i and cost == table[i - 1][j] + 1
        if i and j and cost == table[i - 1][j - 1] + (ref[i - 1] != hyp[j - 1]):
            i, j = i - 1, j - 1
            if ref[i] != hyp[j]:
                edits.append((SUBSTITUTION, i, j))
        elif can_insert and not (deletion_first and can_delete):
            j -= 1
            edits.append((INSERTION, i, j))
        else:
            i -= 1
            edits.append((DELETION, i, j))
    return edits[::-1]


class TableAligner:
    """Aligns batches by `table_edits`, in time and memory of the product of the two lengths."""

    def __init__(self, deletion_first: bool) -> None:
        self.deletion_first = deletion_first

    def count(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64], systems: int = 1
    ) -> NDArray[np.int32]:
        return self._align(ids, offsets, systems)[0]

    def trace(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        return self._align(ids, offsets, 1)

    def _align(
        self, ids: NDArray[np.uint32], offsets: NDArray[np.int64], systems: int
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        texts = [ids[start:stop].tolist() for start, stop in pairwise(offsets)]
        pairs = len(texts) // (systems + 1) * systems
        counts, edits = [], []
        for hyp, ref in zip(texts[:pairs], texts[pairs:] * systems, strict=True):
            found = table_edits(ref, hyp, self.deletion_first)
            operations = [edit[0] for edit in found]
            counts.append([*map(operations.count, range(3)), len(ref)])
            edits += found
        return np.array(counts, np.int32).reshape(-1, 4), np.array(edits, np.int32).reshape(-1, 3)


class Way(NamedTuple):
    """The best way to a cell of the table. It is kept whole, so this suits sentences only."""

    cost: int
    branches: tuple[int, ...] = ()
    """The step that opens each branch taken."""
    moves: tuple[tuple[int, ...], ...] = ()
    """The kind, step and prediction index of each."""


def best_way(
    ref: Sequence[int],
    hyp: Sequence[int],
    prices: Prices,
    *,
    deletion_first: bool = False,
    first_branches: bool = False,
    spellings: Sequence[Sequence[int]] | None = None,
) -> Way:
    """The cheapest alignment. With `spellings`, each unit's code points, likeness breaks ties.

    Then `first_branches` prefers the reading that is written first. What ties remain go, from the
    end, to the first branch and to a match or substitution, an insertion, a deletion.
    """

    def price(base: int, old: int | None = None, new: int | None = None) -> int:
        if spellings is None:
            return base
        first, second = (() if unit is None else spellings[unit] for unit in (old, new))
        return base + len(table_edits(first, second, False))

    def then(way: Way, price: int, *move: int) -> Way:
        cost = int(np.float32(way.cost + price)) if prices.single else way.cost + price
        return Way(cost, way.branches, (*way.moves, move) if move else way.moves)

    def best(ways: Sequence[Way]) -> Way:
        return min(ways, key=lambda way: way[:2] if first_branches else way[:1])

    def advance(above: list[Way], i: int) -> list[Way]:
        step, unit = ref[i], ref[i] % OPTIONAL
        row: list[Way] = []
        for j, way in enumerate(above):
            if step == WILDCARD:
                row.append(best([way, then(row[-1], 0, ABSORPTION, i, j - 1)] if j else [way]))
                continue
            if step == NOTHING:
                ways = [then(way, price(prices.nothing))]
            elif step == unit:
                ways = [then(way, price(prices.gap, unit), DELETION, i, j)]
            else:
                ways = [then(way, price(prices.omission), OMISSION, i, j)]
            if j:
                new = hyp[j - 1]
                inserted = then(row[-1], price(prices.gap, new), INSERTION, i + 1, j - 1)
                ways.insert(deletion_first, inserted)
                if step != NOTHING:
                    kind = MATCH if unit == new else SUBSTITUTION
                    cost = price(prices.substitution * (unit != new), unit, new)
                    ways.insert(0, then(above[j - 1], cost, kind, i, j - 1))
            row.append(best(ways))
        return row

    row = [Way(0)]
    for j, new in enumerate(hyp):
        row.append(then(row[-1], price(prices.gap, new), INSERTION, 0, j))
    choices: list[list[list[Way]]] = []  # for each open choice: its first row, each branch's last
    for i, step in enumerate(ref):
        if step == OPEN:
            choices.append([row])
        elif step in (NEXT, CLOSE):
            choices[-1].append(row)
        else:
            row = advance(row, i)
        if step in (OPEN, NEXT):
            row = [way._replace(branches=(*way.branches, i)) for way in choices[-1][0]]
        elif step == CLOSE:
            row = list(map(best, zip(*choices.pop()[1:], strict=True)))
    return row[-1]
