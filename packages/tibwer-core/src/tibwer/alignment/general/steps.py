"""A reference as steps, an alignment as moves, and what each move costs."""

from typing import Literal, NamedTuple

OPTIONAL = 1 << 30
"""Added to the id of a unit that may be left out. Ids are smaller, and these marks larger:"""
OPEN, NEXT, CLOSE, WILDCARD, NOTHING = range(1 << 31, (1 << 31) + 5)

SUBSTITUTION, INSERTION, DELETION, MATCH, OMISSION, ABSORPTION = range(6)
"""The first three are the edits. A wildcard absorbs one predicted unit in each of its moves."""

Costs = Literal["unit", "sclite"]


class Prices(NamedTuple):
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
