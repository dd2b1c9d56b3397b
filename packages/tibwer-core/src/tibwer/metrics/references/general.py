"""Scoring with the general aligner: for optional units, wildcards, sclite's costs and likeness.

What it finds is given as if for plain texts, so that nothing further on need know of markup: the
prediction loses the units that a wildcard absorbs, and gains the optional ones that it left out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.general import steps
from tibwer.alignment.general.aligner import Paths
from tibwer.metrics.batches import Traced
from tibwer.metrics.places import find_spans
from tibwer.metrics.references.encoding import Encoded, batches, encode, parts_of
from tibwer.metrics.references.rules import Rules
from tibwer.metrics.results import Counted
from tibwer.model.tokens import Spans, Tokens
from tibwer.text.segmenter import Segmenter
from tibwer.text.units import renumber

Find = Callable[[Tokens], Spans]


class _Cut(NamedTuple):
    """Texts as the segmenter saw them."""

    texts: Sequence[str]
    ids: NDArray[np.int32]
    sizes: NDArray[np.int64]


def count(predictions: Sequence[str], references: Sequence[str], rules: Rules) -> Counted:
    parts = (_align(predictions[batch], references[batch], rules) for batch in batches(references))
    return Counted.join([Counted.of(paths.counts(), encoded.units) for encoded, paths in parts])


def trace(
    predictions: Sequence[str], references: Sequence[str], rules: Rules
) -> tuple[Traced, Find, Find]:
    """With how to find the spans of the predictions' units, and of the references'."""
    encoded, paths = _align(predictions, references, rules)
    units, size = encoded.units, len(predictions)
    numbers: dict[str, int] = {}
    is_unit = units.ids < steps.OPEN
    ids = np.zeros(len(units.ids), np.int32)
    ids[is_unit] = renumber(units._replace(ids=units.ids[is_unit] % steps.OPTIONAL), numbers)
    kind, step, column = paths.moves.T
    pair = np.repeat(np.arange(size), paths.sizes)
    in_ref, in_hyp = paths.in_reference(), paths.in_prediction()
    omitted = kind == steps.OMISSION
    sources = np.where(omitted, units.offsets[size + pair] + step, units.offsets[pair] + column)
    ref_ids = ids[(units.offsets[size + pair] + step)[in_ref]]
    lengths = tuple(np.bincount(pair[side], minlength=size) for side in (in_hyp, in_ref))
    counted = Counted.of(paths.counts(), units)
    traced = Traced(counted, paths.edits(), (ids[sources[in_hyp]], ref_ids), lengths, list(numbers))

    hyps = _Cut(predictions, ids[: units.offsets[size]], np.diff(units.offsets[: size + 1]))
    refs = _Cut([piece.text for piece in encoded.pieces], ref_ids, encoded.sizes)
    starts = np.repeat(np.array([piece.start for piece in encoded.pieces], np.int64), refs.sizes)
    return (
        traced,
        partial(_prediction_spans, rules.segmenter, hyps, np.where(omitted, -1, sources)[in_hyp]),
        partial(_reference_spans, rules.segmenter, refs, starts),
    )


def _align(
    predictions: Sequence[str], references: Sequence[str], rules: Rules
) -> tuple[Encoded, Paths]:
    encoded = encode(predictions, [parts_of(text, rules) for text in references], rules)
    return encoded, rules.aligner.trace(encoded.units)


def _spans(segmenter: Segmenter, cut: _Cut, tokens: Tokens) -> Spans:
    offsets = np.append(0, cut.sizes.cumsum())
    return find_spans(
        segmenter, replace(tokens, normalized=cut.texts, ids=cut.ids, offsets=offsets)
    )


def _reference_spans(
    segmenter: Segmenter, pieces: _Cut, starts: NDArray[np.int64], tokens: Tokens
) -> Spans:
    return _spans(segmenter, pieces, tokens) + starts[:, None]


def _prediction_spans(
    segmenter: Segmenter, cut: _Cut, sources: NDArray[np.int64], tokens: Tokens
) -> Spans:
    """A unit that was left out has an empty span, at the end of the unit before."""
    spans = np.append(_spans(segmenter, cut, tokens), [[0, 0]], axis=0)[sources]
    firsts = set(tokens.offsets.tolist())
    for index in np.flatnonzero(sources < 0).tolist():
        spans[index] = 0 if index in firsts else spans[index - 1, 1]
    return spans
