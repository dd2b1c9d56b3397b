"""The commonest edits, counted on arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import tibwer

SUBSTITUTION, INSERTION, DELETION = range(3)


class Frequent(NamedTuple):
    """An edit and how often it occurs. `ref` and `hyp` index the table's units, or are -1."""

    ref: int
    hyp: int
    times: int


def most_frequent(
    table: tibwer.Edits, chosen: NDArray[np.bool_], top: int | None
) -> list[Frequent]:
    """The commonest of the chosen edits. Of two equally common, the earlier comes first."""
    refs, hyps = table.ref[chosen], table.hyp[chosen]
    width = len(table.units) + 1
    keys: NDArray[Any] = (refs.astype(np.int64) + 1) * width + hyps + 1
    # NumPy sorts 16-bit keys by radix, several times faster.
    keys = keys.astype(np.min_scalar_type(width * width))
    _, first, times = np.unique(keys, return_index=True, return_counts=True)
    best = np.lexsort((first, -times))[:top]
    columns = refs[first[best]].tolist(), hyps[first[best]].tolist(), times[best].tolist()
    return list(map(Frequent, *columns))
