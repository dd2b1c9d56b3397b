"""Segmenting and aligning a corpus batch by batch, in several threads."""

import _thread
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from numbers import Integral
from typing import TypeVar

from tibwer.alignment.backends import Aligner, Backend, TieBreak, make_aligner
from tibwer.model.inputs._measure import cut_batches
from tibwer.text.segmenter import Segmenter

BATCH_SIZE = 1 << 17
"""Code points in a batch: few enough for its arrays to stay in the processor's cache."""

_BATCHES_PER_THREAD = 2  # with fewer, starting a thread costs more than it saves
_MOST_THREADS = 8  # beyond this, threads mostly wait for the GIL to copy their texts

_WHOLE = slice(0, None)

T = TypeVar("T")


class _Stopped(Exception):
    """Ends a thread's work after another thread has failed."""


def text_batches(
    predictions: tuple[str, ...], references: tuple[str, ...], segmenter: Segmenter
) -> list[slice]:
    """Slices that cover the pairs. There is always one, even if it is empty."""
    if len(references) > 1 and segmenter.parallel:
        return cut_batches(predictions, references, BATCH_SIZE)
    return [_WHOLE]


def map_batches(
    work: Callable[[Aligner, slice], T],
    batches: Sequence[slice],
    backend: Backend,
    tie_break: TieBreak,
    workers: int | None,
) -> list[T]:
    """Call `work` on each batch, with the calling thread's aligner. Results keep their order."""
    if workers is None and len(batches) == 1:
        return [work(make_aligner(backend, tie_break), batches[0])]
    count = _thread_count(workers, len(batches))
    return _map_in_threads(work, batches, partial(make_aligner, backend, tie_break), count)


def _map_in_threads(
    work: Callable[[Aligner, slice], T],
    batches: Sequence[slice],
    new_aligner: Callable[[Callable[[], None]], Aligner],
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

    # Threads live for one call, since a pool would not survive a fork. Only those at work are
    # waited for: `Thread.start` would wait forever for one that ran out of memory as it began.
    locks = [threading.Lock() for _ in range(count)]
    try:
        with suppress(RuntimeError):  # a limit on threads or memory: go on with fewer
            for busy in locks[1:]:
                _thread.start_new_thread(drain, (busy,))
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
    if isinstance(workers, bool) or not isinstance(workers, int | Integral) or workers < 1:
        raise ValueError(f"workers must be a positive whole number or None, not {workers!r}")
    return max(1, min(workers, batches))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
