"""Segmenting and aligning plain texts batch by batch, in threads."""

import _thread
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.aligner import Aligner, aligner_maker
from tibwer.alignment.kernels._compiled import CompiledAligner
from tibwer.model._measure import cut_batches
from tibwer.model.lines import FileLines
from tibwer.model.tokens import Spans, Tokens, Units, renumber
from tibwer.scoring.plan import Plan
from tibwer.scoring.spans import find_spans
from tibwer.text._split import Rewriter, copy_code_points, decode_lines
from tibwer.text.segmenters import BuiltIn, Characters, encode_all

BATCH_SIZE = 1 << 17
"""Code points in a batch: few enough for its arrays to stay in the processor's cache."""

_BATCHES_PER_THREAD = 2  # with fewer, starting a thread costs more than it saves
_MOST_THREADS = 8  # beyond this, threads mostly wait for the GIL to copy their texts
_WHOLE = slice(0, None)

T = TypeVar("T")


class Counted(NamedTuple):
    """The counts of one system."""

    rows: NDArray[np.int32]
    """For each pair: substitutions, insertions, deletions, reference length."""
    fallbacks: NDArray[np.int8] | None = None
    """For each pair, how many of its two texts the segmenter failed on."""
    notes: tuple[str, ...] = ()

    @classmethod
    def each(cls, rows: NDArray[np.int32], units: Units, systems: int = 1) -> list["Counted"]:
        """Part the aligner's rows for `units` between the systems."""
        size = len(rows) // systems
        tables = (rows[k * size : (k + 1) * size] for k in range(systems))
        if units.fallbacks is None:
            return [cls(table, None, units.caveats) for table in tables]
        failed = units.fallbacks.astype(np.int8).reshape(systems + 1, size)
        return [cls(table, failed[k] + failed[-1], units.caveats) for k, table in enumerate(tables)]

    @classmethod
    def join(cls, parts: Sequence["Counted"]) -> "Counted":
        if len(parts) == 1:
            return parts[0]
        fallbacks = [part.fallbacks for part in parts if part.fallbacks is not None]
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate(fallbacks) if fallbacks else None,
            tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )


class Traced(NamedTuple):
    """The edits of all pairs, and their units: first the predictions', then the references'."""

    counted: Counted
    edits: NDArray[np.int32]
    """A row per edit: operation, reference index, prediction index."""
    ids: tuple[NDArray[np.int32], ...]
    lengths: tuple[NDArray[np.int64], ...]
    units: list[str]
    find_spans: tuple[Callable[[Tokens], Spans], ...]


def count_plain(
    plan: Plan,
    systems: Sequence[Sequence[str]],
    references: Sequence[str],
    normalizer: Rewriter | None = None,
) -> list[Counted]:
    """Count the edits of several systems side by side, so that each reference is cut once.

    The texts are normalised already, unless there is a `normalizer` and a built-in segmenter.
    """
    sides = (*systems, references)
    as_strings = takes_strings(plan) and not normalizer and set(map(type, sides)) == {tuple}

    def count(aligner: Aligner, batch: slice) -> list[Counted]:
        if as_strings:
            hyps = tuple([side[batch] for side in systems])
            tables = cast(CompiledAligner, aligner).count_texts(hyps, references[batch])
            return list(map(Counted, tables))
        if plan.built_in:
            codes = _code_points(sides, batch)
            units = plan.built_in.encode_codes(*(normalizer.codes(*codes) if normalizer else codes))
        else:
            units = encode_all(plan.segmenter, tuple(chain(*(side[batch] for side in sides))))
        rows = aligner.count(units.ids, units.offsets, len(systems))
        return Counted.each(rows, units, len(systems))

    # The aligner itself goes through strings a few at a time.
    alone = plan.options.workers == 1 and as_strings
    batches = [_WHOLE] if alone else _cut(plan, systems, references)
    parts = map_batches(count, batches, plan.new_aligner, plan.options.workers)
    return [Counted.join(of_system) for of_system in zip(*parts, strict=True)]


def _code_points(
    sides: tuple[Sequence[str], ...], batch: slice
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The code points of a batch of each side. The lines of files are never made into strings."""
    kinds = set(map(type, sides))
    if kinds == {FileLines}:
        blocks = (cast(FileLines, side).block(batch.start, batch.stop) for side in sides)
        return decode_lines(b"".join(blocks))
    if kinds == {tuple}:  # slices of them would count a reference to every string
        return copy_code_points(cast(Any, sides), batch.start, batch.stop)
    return copy_code_points(tuple(tuple(side[batch]) for side in sides))


def few_counter(plan: Plan) -> Callable[[tuple[str, ...], tuple[str, ...]], NDArray[np.int32]]:
    """Make the function that gives `Counted.rows` for a few pairs under a simple plan.

    It is what `count_plain` comes to for one batch, with every choice made beforehand.
    """
    new: Any = aligner_maker(plan.options.backend, plan.options.tie_break)
    if takes_strings(plan):
        return lambda hyps, refs: new().count_texts((hyps,), refs)[0]
    encode = cast(BuiltIn, plan.built_in).encode_codes
    return lambda hyps, refs: new().count(*encode(*copy_code_points((hyps, refs)))[:2])


def trace_plain(plan: Plan, predictions: Sequence[str], references: Sequence[str]) -> Traced:
    """Do as `count_plain` for one system, keeping the edits and the units."""

    def trace(aligner: Aligner, batch: slice) -> tuple[Counted, NDArray[np.int32], Units]:
        units = encode_all(plan.segmenter, (*predictions[batch], *references[batch]))
        rows, edits = aligner.trace(units.ids, units.offsets)
        return Counted.each(rows, units)[0], edits, units

    batches = _cut(plan, [predictions], references)
    parts = map_batches(trace, batches, plan.new_aligner, plan.options.workers)
    counted, edits, encoded = zip(*parts, strict=True)
    numbers: dict[str, int] = {}
    halves = [(renumber(u, numbers), u.offsets[len(u.offsets) // 2]) for u in encoded]
    ids = [(both[:middle], both[middle:]) for both, middle in halves]
    lengths = [(units.offsets[1:] - units.offsets[:-1]).reshape(2, -1) for units in encoded]
    return Traced(
        Counted.join(counted),
        np.concatenate(edits),
        tuple(map(np.concatenate, zip(*ids, strict=True))),
        tuple(np.concatenate(lengths, axis=1)),
        list(numbers),
        (partial(find_spans, plan.segmenter),) * 2,
    )


def takes_strings(plan: Plan) -> bool:
    """Whether the aligner can read the units straight from the strings."""
    return type(plan.built_in) is Characters and plan.options.backend != "python"


def _cut(plan: Plan, systems: Sequence[Sequence[str]], references: Sequence[str]) -> list[slice]:
    """Slices that cover the pairs. There is always one, even if it is empty."""
    if not references or not plan.segmenter.parallel:
        return [slice(0, len(references))]
    size = (plan.segmenter.batch_size or BATCH_SIZE) * 2 // (len(systems) + 1)
    if isinstance(systems[0], tuple) and isinstance(references, tuple):
        return cut_batches(systems[0], references, size)
    ends = _ends(systems[0]) + _ends(references) + 16 * np.arange(len(references))
    cuts = np.flatnonzero(np.diff(ends // size)) + 1
    return [slice(*span) for span in pairwise([0, *cuts.tolist(), len(references)])]


def _ends(texts: Sequence[str]) -> NDArray[np.int64]:
    """Roughly the code points up to the end of each text. In a file, each has three bytes."""
    if isinstance(texts, FileLines):
        return texts.offsets[1:] // 3
    return np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()


class _Stopped(Exception):
    """Ends a thread's work after another thread has failed."""


def map_batches(
    work: Callable[[Aligner, slice], T],
    batches: Sequence[slice],
    new_aligner: Callable[[Callable[[], None] | None], Aligner],
    workers: int | None,
) -> list[T]:
    """Call `work` on each batch, with the calling thread's aligner. Results keep their order."""
    if len(batches) == 1:
        return [work(new_aligner(None), batches[0])]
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
    locks = [threading.Lock() for _ in range(_thread_count(workers, len(batches)))]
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
    if workers is not None:
        return max(1, min(workers, batches))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(batches // _BATCHES_PER_THREAD, cores or 1, _MOST_THREADS))
