"""From texts to the edits themselves."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.backends import Aligner, Backend, TieBreak
from tibwer.alignment.sequences import EditOperation, align
from tibwer.alignment.table import DELETION, INSERTION
from tibwer.metrics.batches import map_batches, text_batches
from tibwer.metrics.records import Level, Metric, make_segmenter
from tibwer.model.inputs.texts import Texts, as_text, pair_texts
from tibwer.text.normalizer import Normalization, make_normalizer, normalize_pairs
from tibwer.text.segmenter import Segmenter


def edit_operations(
    prediction: str,
    reference: str,
    level: Level | Metric | Segmenter = "char",
    backend: Backend = "auto",
    *,
    normalize: Normalization = False,
    tie_break: TieBreak = "insertion",
    **segment_kwargs: Any,
) -> list[EditOperation]:
    """The edits between one prediction and its reference.

    >>> edit_operations("བོད་ཡིག", "བོད་སྐད", level="syllable")
    [EditOperation(op='S', ref='སྐད', hyp='ཡིག', ref_index=1, hyp_index=1)]
    """
    hyps, refs = normalize_pairs(
        (as_text(prediction, "prediction"),),
        (as_text(reference, "reference"),),
        make_normalizer(normalize),
    )
    hyp, ref = make_segmenter(level, **segment_kwargs).segment_many(hyps + refs)
    return align(ref.tokens, hyp.tokens, backend, tie_break=tie_break)


class EditTable(NamedTuple):
    """Every edit of a corpus, in reading order: the first six arrays have an element per edit."""

    sentence: NDArray[np.int32]
    op: NDArray[np.int32]
    """0 for a substitution, 1 for an insertion, 2 for a deletion."""
    ref_index: NDArray[np.int32]
    hyp_index: NDArray[np.int32]
    ref: NDArray[np.int32]
    """An index into `units`, or -1 in an insertion."""
    hyp: NDArray[np.int32]
    """An index into `units`, or -1 in a deletion."""
    reference_length: NDArray[np.int32]
    """An element per sentence."""
    units: list[str]
    """The distinct units that take part in an edit."""


def edit_table(
    predictions: Texts,
    references: Texts,
    level: Level | Metric | Segmenter = "char",
    *,
    normalize: Normalization = False,
    backend: Backend = "auto",
    tie_break: TieBreak = "insertion",
    workers: int | None = None,
    **segment_kwargs: Any,
) -> EditTable:
    """The edits of every pair as arrays, with no object per edit. No pair is skipped.

    >>> table = edit_table(["ཀ་ཁ", "ག"], ["ཀ་ཁ", "ང"], level="syllable")
    >>> table.sentence.tolist(), table.units[table.ref[0]], table.units[table.hyp[0]]
    ([1], 'ང', 'ག')
    """
    hyps, refs = normalize_pairs(*pair_texts(predictions, references), make_normalizer(normalize))
    segmenter = make_segmenter(level, workers=workers, **segment_kwargs)

    def trace(aligner: Aligner, batch: slice) -> EditTable:
        units = segmenter.encode(hyps[batch] + refs[batch])
        counts, edits = aligner.trace(units.ids, units.offsets)
        sentence = np.repeat(np.arange(len(counts), dtype=np.int32), counts[:, :3].sum(axis=1))
        op, i, j = edits.T
        has_ref, has_hyp = op != INSERTION, op != DELETION
        ids = np.full((2, len(edits)), -1, np.int64)
        ids[0, has_ref] = units.ids[(units.offsets[len(counts) + sentence] + i)[has_ref]]
        ids[1, has_hyp] = units.ids[(units.offsets[sentence] + j)[has_hyp]]
        used = np.flatnonzero(np.bincount(ids.ravel() + 1)[1:])
        index = np.full(ids.max(initial=0) + 2, -1, np.int32)
        index[used] = np.arange(len(used))
        ref, hyp = index[ids]
        names = list(map(units.decode, used.tolist()))
        return EditTable(sentence + batch.start, op, i, j, ref, hyp, counts[:, 3], names)

    batches = text_batches(hyps, refs, segmenter)
    return _join(map_batches(trace, batches, backend, tie_break, workers))


def _join(parts: list[EditTable]) -> EditTable:
    """Each batch numbered its own units; give them one numbering."""
    numbers: dict[str, int] = {}
    renumbered = []
    for part in parts:
        ids = [numbers.setdefault(unit, len(numbers)) for unit in part.units]
        index = np.array([*ids, -1], np.int32)
        renumbered.append(part._replace(ref=index[part.ref], hyp=index[part.hyp])[:-1])
    columns = map(np.concatenate, zip(*renumbered, strict=True))
    return EditTable._make([*columns, list(numbers)])
