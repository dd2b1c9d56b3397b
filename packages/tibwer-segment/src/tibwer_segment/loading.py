"""Sharing what is slow to load between the threads of a process."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from tibwer_segment.locks import Lock

P = ParamSpec("P")
T = TypeVar("T")


def loaded_once(load: Callable[P, T]) -> Callable[P, T]:
    """Remember the latest few results. Threads that ask at once wait for the first."""
    lock = Lock()
    remembered: Callable[..., T] = functools.lru_cache(maxsize=4)(load)

    @functools.wraps(load)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return remembered(*args, **kwargs)

    return locked
