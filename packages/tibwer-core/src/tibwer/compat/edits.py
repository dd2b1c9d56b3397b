"""Tokens and edits as plain lists and tuples."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.backends import Backend
from tibwer.alignment.sequences import EditOperation
from tibwer.compat.scorers import edits_of_pair, scorer_for
from tibwer.metrics.records import Level, Metric, make_segmenter
from tibwer.model.inputs.texts import Texts, as_text, as_texts
from tibwer.model.settings import TieBreak
from tibwer.text.cache import Cached
from tibwer.text.normalizer import Normalization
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
    pair = as_text(prediction, "prediction"), as_text(reference, "reference")
    scorer = scorer_for(
        level, backend=backend, normalize=normalize, tie_break=tie_break, **segment_kwargs
    )
    if scorer._shortcut and (quick := scorer._shortcut.operations(*pair)) is not None:
        return quick
    return edits_of_pair(scorer, *pair).operations()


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
    """The edits of every pair as arrays, with no object per edit. Empty references count.

    >>> table = edit_table(["ཀ་ཁ", "ག"], ["ཀ་ཁ", "ང"], level="syllable")
    >>> table.sentence.tolist(), table.units[table.ref[0]], table.units[table.hyp[0]]
    ([1], 'ང', 'ག')
    """
    scorer = scorer_for(
        level,
        normalize=normalize,
        backend=backend,
        tie_break=tie_break,
        workers=workers,
        **segment_kwargs,
    )
    edits = scorer.edits(predictions, references, every_pair=True)
    used = np.flatnonzero(np.bincount(np.append(edits.ref, edits.hyp) + 1)[1:])
    index = np.full(len(edits.units) + 1, -1, np.int32)
    index[used] = np.arange(len(used))
    return EditTable(
        edits.sentence,
        edits.op,
        edits.ref_index,
        edits.hyp_index,
        index[edits.ref],
        index[edits.hyp],
        edits.result.counts.reference_length.astype(np.int32),
        [edits.units[k] for k in used.tolist()],
    )


def segment_all(
    texts: str | Iterable[str],
    method: Metric | Level | Segmenter = "botok",
    cache: Any = None,
    workers: int = 1,
    **kwargs: Any,
) -> list[list[str]]:
    """The tokens of each text. Each distinct text is segmented once, and kept in `cache`.

    >>> segment_all(["བོད་ཡིག", "ཀ"], method="syllable")
    [['བོད', 'ཡིག'], ['ཀ']]
    """
    checked = as_texts(texts, "texts")
    if cache is not None and isinstance(method, Segmenter):
        method = Cached(method, cache)
    elif cache is not None:
        kwargs["cache"] = cache
    segmenter = make_segmenter(method, workers=workers, **kwargs)
    return [list(segmentation.tokens) for segmentation in segmenter.segment_many(checked)]
