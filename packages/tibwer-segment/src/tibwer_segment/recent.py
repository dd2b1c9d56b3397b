"""Keeping a function's scorer while it is called in a tight loop.

Building a `BotokSegmenter` looks at every file of the dictionary, which takes ten times as long as
scoring one pair. It cannot simply be kept, since the user may be editing those files.
"""

import functools
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tibwer import Scorer

_LOOP = 8  # calls that make a tight loop, if the dictionary stays the same
_PAUSE = 0.1  # and they are less than this many seconds apart
_LIFE = 0.02


@dataclass(slots=True)
class _Slot:
    scorer: Scorer | None = None
    calls: int = 0
    built: float = 0


@functools.lru_cache(maxsize=16, typed=True)
def _slot(*key: object, **settings: object) -> _Slot:
    return _Slot()


def recent(build: Callable[..., Scorer], **settings: Any) -> Scorer:
    """`build(**settings)`. In a tight loop, the scorer may be up to 20 ms old."""
    try:
        slot = _slot(build, os.environ.get("TIBWER_DICTIONARY"), **settings)
    except TypeError:  # a dict among the settings
        return build(**settings)
    old, age = slot.scorer, time.monotonic() - slot.built
    if old is not None and slot.calls >= _LOOP and age < _LIFE:
        return old
    new = build(**settings)
    steady = old is not None and age < _PAUSE and new.signature == old.signature
    slot.scorer, slot.calls, slot.built = new, slot.calls + 1 if steady else 0, time.monotonic()
    return new
