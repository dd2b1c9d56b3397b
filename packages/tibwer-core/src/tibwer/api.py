"""The functions for one metric or one pair, as thin calls of `Scorer`."""

from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from tibwer.alignment.aligner import Backend
from tibwer.alignment.sequences import EditOperation
from tibwer.model.arguments import (
    Argument,
    Reference,
    References,
    Texts,
    as_reference,
    as_segments,
    as_text,
    as_texts,
    pair_arguments,
)
from tibwer.model.errors import check_options, warn
from tibwer.model.result import LEFT_OUT, Checksums, Result
from tibwer.model.settings import EmptyReferences, TieBreak
from tibwer.render.alignment import Piece, format_pieces, pieces_of
from tibwer.scoring.edits import Edits
from tibwer.scoring.engine import announce, count_tokens, make_result
from tibwer.scoring.metrics import METRICS, Level, Metric, make_segmenter
from tibwer.scoring.options import Detail, ScoringOptions, checked_options
from tibwer.scoring.scorer import Scorer
from tibwer.text.cache import Cached
from tibwer.text.normalize import Normalization
from tibwer.text.segmenters import Segmenter

Segments: TypeAlias = Iterable[Iterable[Hashable] | None] | Mapping[Any, Iterable[Hashable] | None]

_IMMUTABLE = frozenset({bool, int, float, str, type(None)})
_BUILT_IN = {
    name for record in METRICS if not record.contextual for name in (record.name, record.level)
}
_cached_scorer = lru_cache(maxsize=64, typed=True)(Scorer)


def _scorer(metric: Metric | Level | Segmenter, **options: Any) -> Scorer:
    """Make a scorer, or reuse one, since making it takes longer than scoring a pair.

    It is reused only if nothing behind its options can change, as a file or a dict could.
    """
    fixed = _IMMUTABLE.issuperset(map(type, options.values())) and not options.get("equivalents")
    reusable = fixed and type(metric) is str and metric in _BUILT_IN
    return (_cached_scorer if reusable else Scorer)(metric, **options)


def _edits_of_pair(prediction: str, reference: Reference, scorer: Scorer) -> Edits:
    pair = as_text(prediction, "prediction"), as_reference(reference, "reference")
    edits = scorer.edits(*pair, every_pair=True)
    if edits.result._rows[0, 3] == LEFT_OUT:  # with no edits, it would pass for a perfect pair
        warn(f"{scorer.name} does not score this pair, so none of its edits is given")
    return edits


def score(
    predictions: Texts,
    references: References,
    metric: Metric | Segmenter = "ser",
    *,
    normalize: Normalization = False,
    backend: Backend = "auto",
    detail: Detail = "full",
    tie_break: TieBreak = "insertion",
    empty_references: EmptyReferences = "skip",
    cap: float | None = None,
    workers: int | None = None,
    **segmenter_settings: Any,
) -> Result:
    """Score by any metric. It is short for `Scorer(metric, ...)(predictions, references)`.

    >>> score("བོད་ཡིག་སློབ།", "བོད་ཡིག་སློབ་སྦྱོང་།", metric="ser")["micro_ser"]
    0.25
    """
    return _scorer(
        metric,
        normalize=normalize,
        backend=backend,
        detail=detail,
        tie_break=tie_break,
        empty_references=empty_references,
        cap=cap,
        workers=workers,
        **segmenter_settings,
    )(predictions, references)


def cer(
    predictions: Texts,
    references: References,
    normalize: Normalization = False,
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Character error rate, over code points. `Scorer` explains the arguments.

    >>> cer("ལེག", "ལེགས")["micro_cer"]
    0.25
    """
    scorer = _scorer("cer", normalize=normalize, backend=backend, detail=detail, **options)
    return scorer(predictions, references)


def stack_er(
    predictions: Texts,
    references: References,
    normalize: Normalization = False,
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Stack error rate: a base character with all that is written above and below it is one unit.

    >>> stack_er("བསྒབས", "བསྒྲུབས")["micro_stack"]
    0.25
    """
    scorer = _scorer("stack", normalize=normalize, backend=backend, detail=detail, **options)
    return scorer(predictions, references)


def ser(
    predictions: Texts,
    references: References,
    normalize: Normalization = False,
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Syllable error rate. Tseks, shads and whitespace bound syllables, and are not scored.

    >>> ser("བོད་ཡིག།", "བོད་སྐད")["micro_ser"]
    0.5
    """
    scorer = _scorer("ser", normalize=normalize, backend=backend, detail=detail, **options)
    return scorer(predictions, references)


def score_segments(
    prediction_segments: Segments,
    reference_segments: Segments,
    unit: str = "wer",
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Score sentences that are already tokens or ids. None on either side skips a sentence.

    >>> score_segments([["བོད་ཡིག", "སློབ"]], [["བོད་ཡིག", "སྦྱོང"]])["micro_wer"]
    0.5
    """
    known = ("costs", "tie_break", "empty_references", "cap", "workers")
    check_options(options, known, "score_segments")
    chosen = checked_options({"backend": backend, "detail": detail, **options})
    settings = chosen.settings(unit, f"segments({unit})")
    names = ("prediction_segments", "reference_segments")
    left, right = pair_arguments(prediction_segments, reference_segments, names)
    sides = _token_lists(left), _token_lists(right)
    kept = [None not in pair for pair in zip(*sides, strict=True)]
    hyps, refs = (tuple(compress(side, kept)) for side in sides)
    counted, mask = count_tokens(chosen, hyps, refs), np.array(kept, bool)
    result = make_result(counted, mask, Checksums(sides[1]), settings, detail == "full")
    return announce(result, right)


def _token_lists(argument: Argument) -> tuple[Any, ...]:
    return tuple(
        None if tokens is None else as_segments(tokens, argument.label(index))
        for index, tokens in enumerate(argument.items)
    )


def edit_operations(
    prediction: str,
    reference: Reference,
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
    scorer = _scorer(
        level, backend=backend, normalize=normalize, tie_break=tie_break, **segment_kwargs
    )
    return _edits_of_pair(prediction, reference, scorer).operations()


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
    references: References,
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
    scorer = _scorer(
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


def aligned_pieces(
    prediction: str,
    reference: Reference,
    level: Level | Metric | Segmenter = "syllable",
    *,
    normalize: Normalization = False,
    tie_break: TieBreak = "insertion",
    **segment_kwargs: Any,
) -> list[Piece]:
    """Cut both texts, after normalisation, into pieces that face each other.

    The pieces of each side join up to its whole text, and no cut falls inside a stack.

    >>> [piece[:3] for piece in aligned_pieces("བད།", "བོད།", level="char")]
    [('S', 'བོ', 'བ'), ('M', 'ད', 'ད'), ('M', '།', '།')]
    """
    scorer = _scorer(level, normalize=normalize, tie_break=tie_break, **segment_kwargs)
    return pieces_of(_edits_of_pair(prediction, reference, scorer), 0)


def format_alignment(
    prediction: str,
    reference: Reference,
    level: Level | Metric | Segmenter = "syllable",
    *,
    color: bool = False,
    normalize: Normalization = False,
    tie_break: TieBreak = "insertion",
    **segment_kwargs: Any,
) -> str:
    """Show the reference with its edits in place: [reference→prediction], [+inserted], [-deleted].

    `color` adds terminal colours to those marks.

    >>> print(format_alignment("བོད་སྐད་སློབ་ཀྱི་ཡོད", "ང་བོད་ཡིག་སློབ་ཡོད།"))
    [-ང]་བོད་[ཡིག→སྐད]་སློབ་[+ཀྱི]་ཡོད།
    """
    pieces = aligned_pieces(
        prediction, reference, level, normalize=normalize, tie_break=tie_break, **segment_kwargs
    )
    return format_pieces(pieces, color)
