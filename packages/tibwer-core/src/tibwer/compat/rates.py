"""A function for each metric of core."""

from typing import Any, Unpack

from tibwer.alignment.backends import Backend
from tibwer.compat.scorers import scorer_for
from tibwer.metrics.options import Detail, ScoringOptions
from tibwer.metrics.records import Metric
from tibwer.model.inputs.texts import Texts
from tibwer.model.result import Result
from tibwer.model.settings import EmptyReferences, TieBreak
from tibwer.text.normalizer import Normalization
from tibwer.text.segmenter import Segmenter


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
    return scorer_for(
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
    scorer = scorer_for("cer", normalize=normalize, backend=backend, detail=detail, **options)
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
    scorer = scorer_for("stack", normalize=normalize, backend=backend, detail=detail, **options)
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
    scorer = scorer_for("ser", normalize=normalize, backend=backend, detail=detail, **options)
    return scorer(predictions, references)
