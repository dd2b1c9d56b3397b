"""A function for each metric of core."""

from functools import lru_cache
from typing import Any, Unpack

from tibwer.alignment.backends import Backend
from tibwer.metrics.options import Detail, ScoringOptions
from tibwer.metrics.records import METRICS, Metric
from tibwer.metrics.scorer import Scorer
from tibwer.model.inputs.texts import Texts
from tibwer.model.result import Result
from tibwer.model.settings import EmptyReferences, TieBreak
from tibwer.text.normalizer import Normalization
from tibwer.text.segmenter import Segmenter

# Building a scorer would take most of a call on one pair. Those of core depend on nothing outside.
_kept_scorer = lru_cache(maxsize=64, typed=True)(Scorer)
_OF_CORE = tuple(record.name for record in METRICS if not isinstance(record.segmenter, str))
_PLAIN = frozenset({bool, int, float, str, type(None)})


def score(
    predictions: Texts,
    references: Texts,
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
    """Short for `Scorer(metric, ...)(predictions, references)`, with any of its options.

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


def _scorer(metric: Metric | Segmenter, **options: Any) -> Scorer:
    plain = metric in _OF_CORE and _PLAIN.issuperset(map(type, options.values()))
    # A file of equivalents may change.
    return (_kept_scorer if plain and "equivalents" not in options else Scorer)(metric, **options)


def cer(
    predictions: Texts,
    references: Texts,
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
    references: Texts,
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
    references: Texts,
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
