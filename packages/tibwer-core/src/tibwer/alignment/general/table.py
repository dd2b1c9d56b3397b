"""The plain definition that the compiled general aligner must reproduce."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tibwer.alignment.general import steps
from tibwer.alignment.table import table_edits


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
    prices: steps.Prices,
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
        step, unit = ref[i], ref[i] % steps.OPTIONAL
        row: list[Way] = []
        for j, way in enumerate(above):
            if step == steps.WILDCARD:
                row.append(
                    best([way, then(row[-1], 0, steps.ABSORPTION, i, j - 1)] if j else [way])
                )
                continue
            if step == steps.NOTHING:
                ways = [then(way, price(prices.nothing))]
            elif step == unit:
                ways = [then(way, price(prices.gap, unit), steps.DELETION, i, j)]
            else:
                ways = [then(way, price(prices.omission), steps.OMISSION, i, j)]
            if j:
                new = hyp[j - 1]
                inserted = then(row[-1], price(prices.gap, new), steps.INSERTION, i + 1, j - 1)
                ways.insert(deletion_first, inserted)
                if step != steps.NOTHING:
                    kind = steps.MATCH if unit == new else steps.SUBSTITUTION
                    cost = price(prices.substitution * (unit != new), unit, new)
                    ways.insert(0, then(above[j - 1], cost, kind, i, j - 1))
            row.append(best(ways))
        return row

    row = [Way(0)]
    for j, new in enumerate(hyp):
        row.append(then(row[-1], price(prices.gap, new), steps.INSERTION, 0, j))
    choices: list[list[list[Way]]] = []  # for each open choice: its first row, each branch's last
    for i, step in enumerate(ref):
        if step == steps.OPEN:
            choices.append([row])
        elif step in (steps.NEXT, steps.CLOSE):
            choices[-1].append(row)
        else:
            row = advance(row, i)
        if step in (steps.OPEN, steps.NEXT):
            row = [way._replace(branches=(*way.branches, i)) for way in choices[-1][0]]
        elif step == steps.CLOSE:
            row = list(map(best, zip(*choices.pop()[1:], strict=True)))
    return row[-1]
