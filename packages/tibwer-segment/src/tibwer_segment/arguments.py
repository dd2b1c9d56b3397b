"""Checking settings."""

import math
from numbers import Real


def check_amount(name: str, value: object, zero: bool = False) -> None:
    amount = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (0 < amount < math.inf or (zero and amount == 0)):
        least = "0 or more" if zero else "above 0"
        raise ValueError(f"{name} must be a finite number, {least}, not {value!r}")


def check_kind(name: str, value: object, fits: bool, expected: str) -> None:
    if not fits:
        raise TypeError(f"{name} must be {expected}, not {value!r}")
