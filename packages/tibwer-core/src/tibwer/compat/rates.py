"""A function for each metric of core."""

from typing import Unpack

from tibwer.alignment.backends import Backend
from tibwer.metrics.pipeline import Detail, ScoringOptions, score
from tibwer.model.inputs.texts import Texts
from tibwer.model.result import Result
from tibwer.text.normalizer import Normalization


def cer(
    predictions: Texts,
    references: Texts,
    normalize: Normalization = False,
    backend: Backend = "auto",
    detail: Detail = "full",
    **options: Unpack[ScoringOptions],
) -> Result:
    """Character error rate, over code points. `score` explains the arguments.

    >>> cer("ལེག", "ལེགས")["micro_cer"]
    0.25
    """
    return score(
        predictions,
        references,
        "cer",
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )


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
    return score(
        predictions,
        references,
        "stack",
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )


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
    return score(
        predictions,
        references,
        "ser",
        normalize=normalize,
        backend=backend,
        detail=detail,
        **options,
    )
