"""How the library objects: errors for bad choices, and warnings about a number."""

import inspect
import warnings
from typing import Any

_PACKAGES = ("tibwer", "tibwer_segment", "tibwer_stats", "tibwer_hf")


class ScoringWarning(UserWarning):
    """A result was produced, but may not mean what it seems to."""


def warn(message: str) -> None:
    """Issue a `ScoringWarning` that points at the caller's own line, outside tibwer."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScoringWarning, stacklevel=level)


def check_choice(name: str, value: object, choices: Any) -> None:
    """Raise unless `value` is one of the `Literal` type `choices`."""
    if value not in choices.__args__:
        listed = ", ".join(map(repr, choices.__args__))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")
