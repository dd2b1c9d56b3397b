"""Sharing batches between threads, each with an aligner of its own."""

import _thread
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import TypeAlias, TypeVar

from tibwer.alignment.backends import Aligner

NewAligner: TypeAlias = Callable[[Callable[[], None] | None], Aligner]

_BATCHES_PER_THREAD = 2  # with fewer, starting a thread costs more than it saves
_MOST_THREADS = 8  # beyond this, threads mostly wait for the GIL to copy their texts

T = TypeVar("T")


class _Stopped(Exception):
    """Ends a thread's work after another thread has failed."""


def map_batches(
    work: Callable[[Aligner, slice], T],
    batches: Sequence[slice],
    new_aligner: NewAligner,
    workers: int | None,
) -> list[T]:
    """Call `work` on each batch, with the calling thread's aligner. Results keep their order."""
    if len(batches) == 1:
        return [work(new_aligner(None), batches[0])]
    return _map_in_threads(work, batches, new_aligner, _thread_count(workers, len(batches)))


def _map_in_threads(
    work: Callable[[Aligner, slice], T],
    batches: Sequence[slice],
    new_aligner: NewAligner,
    count: int,
) -> list[T]:
    pending = iter(range(len(batches)))
    done: dict[int, T] = {}
    failure: BaseException | None = None

    def poll() -> None:
        if failure is not None:
            raise _Stopped

    def drain(busy: threading.Lock) -> None:
        nonlocal failure
        with busy:
            try:
                aligner = new_aligner(poll)
                for index in pending:
                    poll()
                    done[index] = work(aligner, batches[index])
            except BaseException as error:
                if failure is None:
                    failure = error

    # Threads live for one call, since a pool would not survive a fork. `concurrent.futures` will
    # not do: short of memory it fails the call where fewer threads would finish it, and its
    # `Thread.start` waits forever for a thread that died as it began. Here only those at work are
    # waited for.
    locks = [threading.Lock() for _ in range(count)]
    try:
        with suppress(RuntimeError):  # a limit on threads or memory: go on with fewer
            for busy in locks[1:]:
                _thread.start_new_thread(copy_context().run, (drain, busy))
        drain(locks[0])
        for busy in locks:
            with busy:
                pass
    except BaseException as error:
        failure = error
    if failure is not None:
        raise failure
    return [done[index] for index in range(len(batches))]


def _thread_count(workers: int | None, batches: int) -> int:
    if workers is None:
        wanted = batches // _BATCHES_PER_THREAD
        return max(1, min(wanted, _cores(), _MOST_THREADS))
    return max(1, min(workers, batches))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
