"""Segmenting and aligning a corpus batch by batch, in several threads."""

import os
import threading
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TypeVar

from tibwer.alignment.backends import Aligner, Backend, TieBreak, make_aligner

BATCH_SIZE = 1 << 17
"""Code points in a batch: few enough for its arrays to stay in the processor's cache."""

_BATCHES_PER_THREAD = 2  # with fewer, starting a thread costs more than it saves
_MOST_THREADS = 8  # beyond this, threads mostly wait for the GIL to copy their texts

T = TypeVar("T")


class _Stopped(Exception):
    """Ends a thread's work after another thread has failed."""


def map_batches(
    work: Callable[[Aligner, slice], T],
    batches: Sequence[slice],
    backend: Backend,
    tie_break: TieBreak,
    workers: int | None,
) -> list[T]:
    """Call `work` on each batch, with the calling thread's aligner. Results keep their order."""
    count = _thread_count(workers, len(batches))
    if count == 1:
        aligner = make_aligner(backend, tie_break)
        return [work(aligner, batch) for batch in batches]

    pending = iter(range(len(batches)))
    done: dict[int, T] = {}
    failures: list[BaseException] = []

    def poll() -> None:
        if failures:
            raise _Stopped

    def drain() -> None:
        try:
            aligner = make_aligner(backend, tie_break, poll)
            for index in pending:
                poll()
                done[index] = work(aligner, batches[index])
        except BaseException as error:
            failures.append(error)

    # Threads live for one call, since a pool would not survive a fork.
    threads = [threading.Thread(target=drain, daemon=True) for _ in range(count - 1)]
    try:
        for thread in threads:
            thread.start()
        drain()
        for thread in threads:
            thread.join()
    except BaseException as error:
        failures.insert(0, error)
    if failures:
        raise failures[0]
    return [done[index] for index in range(len(batches))]


def _thread_count(workers: int | None, batches: int) -> int:
    if workers is None:
        wanted = batches // _BATCHES_PER_THREAD
        return min(wanted, _cores(), _MOST_THREADS) if wanted > 1 else 1
    if isinstance(workers, bool) or not isinstance(workers, int | Integral) or workers < 1:
        raise ValueError(f"workers must be a positive whole number or None, not {workers!r}")
    return max(1, min(workers, batches))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
