"""Segmenting and aligning a corpus batch by batch."""

from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment._compiled import CompiledAligner
from tibwer.alignment.backends import Aligner
from tibwer.metrics.results import Counted
from tibwer.metrics.threads import NewAligner, map_batches
from tibwer.model.inputs._measure import cut_batches
from tibwer.model.inputs.lines import Lines
from tibwer.text.builtin import Characters, has_quick_routes
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import Units, check_complete, renumber

BATCH_SIZE = 1 << 17
"""Code points in a batch: few enough for its arrays to stay in the processor's cache."""

_WHOLE = slice(0, None)


class Traced(NamedTuple):
    """The edits of all pairs, and their units: first the predictions', then the references'."""

    counted: Counted
    edits: NDArray[np.int32]
    """A row per edit: operation, reference index, prediction index."""
    ids: tuple[NDArray[np.int32], ...]
    lengths: tuple[NDArray[np.int64], ...]
    units: list[str]


def count_texts(
    predictions: tuple[str, ...] | Lines,
    references: tuple[str, ...] | Lines,
    segmenter: Segmenter,
    new_aligner: NewAligner,
    workers: int | None,
) -> Counted:
    """Segment and align texts that are normalised."""
    quick = segmenter if has_quick_routes(segmenter) and references else None
    characters = isinstance(quick, Characters)

    def count(aligner: Aligner, batch: slice) -> Counted:
        if quick and isinstance(predictions, Lines) and isinstance(references, Lines):
            rows = batch.start, batch.stop
            units = quick.encode_lines(predictions.block(*rows) + references.block(*rows))
            check_complete(units, 2 * (batch.stop - batch.start))
        elif characters and isinstance(aligner, CompiledAligner):
            return Counted(aligner.count_texts(predictions[batch], references[batch]))
        else:
            units = _encode(segmenter, predictions[batch] + references[batch])
        return Counted.of(aligner.count(units.ids, units.offsets), units)

    if workers == 1 and characters and type(predictions) is type(references) is tuple:
        batches = [_WHOLE]  # the aligner goes through strings a few at a time
    else:
        batches = _text_batches(predictions, references, segmenter)
    return Counted.join(map_batches(count, batches, new_aligner, workers))


def count_systems(
    systems: list[tuple[str, ...]],
    references: tuple[str, ...],
    new_aligner: NewAligner,
    workers: int | None,
) -> list[Counted]:
    """By character, with a compiled aligner. Side by side, systems share much of the work."""

    def count(aligner: Aligner, batch: slice) -> NDArray[np.int32]:
        some = tuple(texts[batch] for texts in systems)
        return cast(CompiledAligner, aligner).count_systems(some, references[batch])

    size = 4 * BATCH_SIZE // len(systems)
    batches = [_WHOLE] if workers == 1 else cut_batches(systems[0], references, size)
    parts = map_batches(count, batches, new_aligner, workers)
    return [Counted(np.concatenate(rows)) for rows in zip(*parts, strict=True)]


def trace_texts(
    predictions: tuple[str, ...],
    references: tuple[str, ...],
    segmenter: Segmenter,
    new_aligner: NewAligner,
    workers: int | None,
) -> Traced:
    """As `count_texts`, keeping the edits and the units."""

    def trace(aligner: Aligner, batch: slice) -> tuple[Counted, NDArray[np.int32], Units]:
        units = _encode(segmenter, predictions[batch] + references[batch])
        rows, edits = aligner.trace(units.ids, units.offsets)
        return Counted.of(rows, units), edits, units

    batches = _text_batches(predictions, references, segmenter)
    counted, edits, encoded = zip(*map_batches(trace, batches, new_aligner, workers), strict=True)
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
    )


def _encode(segmenter: Segmenter, texts: tuple[str, ...]) -> Units:
    units = segmenter.encode(texts)
    check_complete(units, len(texts))
    return units


def _text_batches(
    predictions: tuple[str, ...] | Lines, references: tuple[str, ...] | Lines, segmenter: Segmenter
) -> list[slice]:
    """Slices that cover the pairs. There is always one, even if it is empty."""
    if not references or not segmenter.parallel:
        return [_WHOLE]
    size = segmenter.batch_size or BATCH_SIZE
    if isinstance(predictions, tuple) and isinstance(references, tuple):
        return cut_batches(predictions, references, size)
    ends = _ends(predictions) + _ends(references) + 16 * np.arange(len(references))
    cuts = np.flatnonzero(np.diff(ends // size)) + 1
    return [slice(*span) for span in pairwise([0, *cuts.tolist(), len(references)])]


def _ends(texts: tuple[str, ...] | Lines) -> NDArray[np.int64]:
    """Roughly the code points up to the end of each text. Lines in a file have three bytes each."""
    if isinstance(texts, tuple):
        return np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()
    return texts.offsets[1:] // 3
