"""Checking the argument of `select`."""

import reprlib
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.model.inputs.rows import check_ordered

Selection: TypeAlias = Iterable[Any] | slice


def selected_rows(selection: Selection, size: int) -> NDArray[np.intp]:
    """The rows that a mask, a list of positions or a slice names."""
    if isinstance(selection, slice):
        return np.arange(size)[selection]
    check_ordered(selection, "the selection")
    given = np.asarray(selection if isinstance(selection, np.ndarray) else list(selection))
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise TypeError(
            f"select takes a True or False for each sentence, or positions, not "
            f"{reprlib.repr(given.tolist())}"
        )
    if given.dtype.kind == "b":
        if len(given) != size:
            raise ValueError(f"the mask has {len(given)} values for {size} sentences")
        return np.flatnonzero(given)
    if len(outside := given[(given < -size) | (given >= size)]):
        raise IndexError(f"there is no row {outside[0]} among {size} sentences; count from 0")
    return np.arange(size)[given.astype(np.intp)]
