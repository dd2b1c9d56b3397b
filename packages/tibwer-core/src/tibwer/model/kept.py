"""Building once what would otherwise take most of a call on one pair."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_PLAIN = frozenset({bool, int, float, str, re.Pattern, type(None)})


def kept(build: Callable[P, T]) -> Callable[P, T]:
    """Remember what `build` makes of plain values. Any other could change, and is built anew."""
    remembered = lru_cache(maxsize=64, typed=True)(build)

    def call(*args: Any, **keywords: Any) -> T:
        plain = _PLAIN.issuperset(map(type, (*args, *keywords.values())))
        return (remembered if plain else build)(*args, **keywords)

    return call
