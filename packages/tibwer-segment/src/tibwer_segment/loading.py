"""Sharing what is slow to load between the threads of a process."""

import functools
import os
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Lock:
    """A module-level lock that a forked child finds free, whoever held it in the parent."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()


def loaded_once(load: Callable[P, T]) -> Callable[P, T]:
    """Remember the latest few results. Threads that ask at once wait for the first."""
    lock = Lock()
    remembered: Callable[..., T] = functools.lru_cache(maxsize=4)(load)

    @functools.wraps(load)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return remembered(*args, **kwargs)

    return locked
