"""Scoring with the general aligner: for optional units, wildcards, sclite's costs and likeness.

What it finds is given as if for plain texts, so that nothing further on need know of markup: the
prediction loses the units that a wildcard absorbs, and gains the optional ones that it left out.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.general import GeneralAligner, Paths
from tibwer.alignment.oracle import NOTHING, OMISSION, OPEN, OPTIONAL, WILDCARD
from tibwer.model.tokens import Spans, Tokens, Units, renumber
from tibwer.scoring.batches import Counted, Traced
from tibwer.scoring.plan import Plan
from tibwer.scoring.spans import find_spans
from tibwer.text.segmenters import LETTER, Segmenter, encode_all

_BATCH = 2048
_GAP = r"[\s་༌]"
_SIGN = rf"\((?P<optional>[^()]*)\)(?P<gap>{_GAP}*)|(?P<wildcard><\*>){_GAP}*"
_SIGN_PATTERNS = re.compile(_SIGN), re.compile(rf"{_SIGN}|(?<!{LETTER})@(?!{LETTER})")
_ONLY_OPTIONAL = re.compile(rf"\([^()]*\)(?:{_GAP}*\([^()]*\))*")


class Fragment(NamedTuple):
    """A stretch of a reading that is segmented by itself."""

    text: str
    start: int = 0
    """Where it stands in its reading."""
    optional: bool = False


Part: TypeAlias = Fragment | int
"""Text, or a step that is not a unit."""


def parts_of(reading: str, plan: Plan) -> Iterator[Part]:
    """Cut a reading at its signs.

    A wildcard takes in the gaps beside it, and an optional unit makes one gap optional.
    """
    end = 0
    for sign in _SIGN_PATTERNS[plan.keeps_nothing].finditer(reading) if plan.has_signs else ():
        before = reading[end : sign.start()]
        is_last = sign["optional"] and _ONLY_OPTIONAL.fullmatch(reading, sign.start())
        text = (
            re.sub(rf"(?<!{_GAP}){_GAP}+\Z", "", before) if sign["wildcard"] or is_last else before
        )
        yield Fragment(text if plan.record.scores_gaps else before, end)
        if sign["optional"] is None:
            yield WILDCARD if sign["wildcard"] else NOTHING
        elif plan.record.scores_gaps:
            yield Fragment(before[len(text) :], end + len(text), True)
            yield Fragment(sign["optional"], sign.start("optional"), True)
            yield Fragment(sign["gap"], sign.start("gap"), True)
        else:
            yield Fragment(sign["optional"], sign.start("optional"), True)
        end = sign.end()
    yield Fragment(reading[end:], end)


class Encoded(NamedTuple):
    units: Units
    """The predictions, then each reference as steps."""
    fragments: list[Fragment]
    sizes: NDArray[np.int64]
    """How many units each fragment has."""


def few_thousands(pairs: Sized) -> list[slice]:
    """Slices that keep the arrays of a large corpus small. There is always one."""
    return [slice(start, start + _BATCH) for start in range(0, len(pairs) or 1, _BATCH)]


def encode_steps(
    predictions: Sequence[str], references: Iterable[Iterable[Part]], plan: Plan
) -> Encoded:
    """Segment the predictions, and turn the parts of each reference into the aligner's steps."""
    fragments: list[Fragment] = []
    marks, fragments_before, fragment_ends, mark_ends = [], [], [0], [0]
    for parts in references:
        for part in parts:
            if isinstance(part, int):
                marks.append(part)
                fragments_before.append(len(fragments))
            elif part.text:
                fragments.append(part)
        fragment_ends.append(len(fragments))
        mark_ends.append(len(marks))
    texts, count = (*predictions, *(fragment.text for fragment in fragments)), len(predictions)
    units = encode_all(plan.segmenter, texts)
    starts = units.offsets[count:]
    optional = np.array([fragment.optional * OPTIONAL for fragment in fragments], np.uint32)
    ids = units.ids.astype(np.uint32)
    ids[starts[0] :] += np.repeat(optional, np.diff(starts))
    ids = np.insert(ids, starts[fragments_before], np.array(marks, np.uint32))
    offsets = np.concatenate([units.offsets[:count], starts[fragment_ends] + mark_ends])
    if (failed := units.fallbacks) is not None:
        so_far = np.append(0, np.cumsum(failed[count:]))[fragment_ends]
        failed = np.concatenate([failed[:count], np.diff(so_far) > 0])
    return Encoded(
        units._replace(ids=ids, offsets=offsets, fallbacks=failed), fragments, np.diff(starts)
    )


def general_aligner(plan: Plan) -> GeneralAligner:
    return GeneralAligner(plan.options.costs, plan.options.tie_break, plan.options.backend)


class _Segmented(NamedTuple):
    """Texts as the segmenter saw them."""

    texts: Sequence[str]
    ids: NDArray[np.int32]
    sizes: NDArray[np.int64]


def count_weighted(plan: Plan, predictions: Sequence[str], references: Sequence[str]) -> Counted:
    """Count the edits of normalised pairs. Each reference is one reading."""
    parts = (
        _align(predictions[batch], references[batch], plan) for batch in few_thousands(references)
    )
    return Counted.join(
        [Counted.each(paths.counts(), encoded.units)[0] for encoded, paths in parts]
    )


def trace_weighted(plan: Plan, predictions: Sequence[str], references: Sequence[str]) -> Traced:
    """Do as `count_weighted`, keeping the edits and the units."""
    encoded, paths = _align(predictions, references, plan)
    units, size = encoded.units, len(predictions)
    numbers: dict[str, int] = {}
    is_unit = units.ids < OPEN
    ids = np.zeros(len(units.ids), np.int32)
    ids[is_unit] = renumber(units._replace(ids=units.ids[is_unit] % OPTIONAL), numbers)
    kind, step, column = paths.moves.T
    pair = np.repeat(np.arange(size), paths.sizes)
    in_ref, in_hyp = paths.in_reference(), paths.in_prediction()
    omitted = kind == OMISSION
    sources = np.where(omitted, units.offsets[size + pair] + step, units.offsets[pair] + column)
    ref_ids = ids[(units.offsets[size + pair] + step)[in_ref]]
    lengths = tuple(np.bincount(pair[side], minlength=size) for side in (in_hyp, in_ref))

    hyps = _Segmented(predictions, ids[: units.offsets[size]], np.diff(units.offsets[: size + 1]))
    refs = _Segmented([fragment.text for fragment in encoded.fragments], ref_ids, encoded.sizes)
    starts = np.repeat(
        np.array([fragment.start for fragment in encoded.fragments], np.int64), refs.sizes
    )
    finders = (
        partial(_prediction_spans, plan.segmenter, hyps, np.where(omitted, -1, sources)[in_hyp]),
        partial(_reference_spans, plan.segmenter, refs, starts),
    )
    counted, both = Counted.each(paths.counts(), units)[0], (ids[sources[in_hyp]], ref_ids)
    return Traced(counted, paths.edits(), both, lengths, list(numbers), finders)


def _align(
    predictions: Sequence[str], references: Sequence[str], plan: Plan
) -> tuple[Encoded, Paths]:
    encoded = encode_steps(predictions, [parts_of(text, plan) for text in references], plan)
    return encoded, general_aligner(plan).trace(encoded.units)


def _spans(segmenter: Segmenter, cut: _Segmented, tokens: Tokens) -> Spans:
    offsets = np.append(0, cut.sizes.cumsum())
    return find_spans(
        segmenter, replace(tokens, normalized=cut.texts, ids=cut.ids, offsets=offsets)
    )


def _reference_spans(
    segmenter: Segmenter, fragments: _Segmented, starts: NDArray[np.int64], tokens: Tokens
) -> Spans:
    return _spans(segmenter, fragments, tokens) + starts[:, None]


def _prediction_spans(
    segmenter: Segmenter, cut: _Segmented, sources: NDArray[np.int64], tokens: Tokens
) -> Spans:
    """The spans of the predicted units. One that was left out is empty, after the unit before."""
    spans = np.append(_spans(segmenter, cut, tokens), [[0, 0]], axis=0)[sources]
    firsts = set(tokens.offsets.tolist())
    for index in np.flatnonzero(sources < 0).tolist():
        spans[index] = 0 if index in firsts else spans[index - 1, 1]
    return spans
