"""Checking numeric arguments."""

import reprlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


def as_numbers(values: Any, name: str) -> Floats:
    """A flat array of finite numbers, with nan for what is missing."""
    try:
        given = np.asarray(list(values) if isinstance(values, Iterator) else values)
        numbers = given.astype(np.float64) if given.dtype.kind in "biufO" else None
    except (TypeError, ValueError):
        numbers = None
    if numbers is None or numbers.ndim != 1:
        raise TypeError(f"{name} must hold one number per sentence, not {reprlib.repr(values)}")
    if np.ma.isMaskedArray(values):
        numbers[np.ma.getmaskarray(values)] = np.nan
    if len(infinite := np.flatnonzero(np.isinf(numbers))):
        raise ValueError(f"{name}[{infinite[0]}] is infinite; write nan for an unscored sentence")
    return numbers
