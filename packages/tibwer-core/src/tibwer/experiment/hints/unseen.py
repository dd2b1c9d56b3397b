"""Errors that are charged, as published figures charge them, though nobody can see them."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer
from tibwer.metrics.tokenizing import normalized
from tibwer.model.errors import option

_SAMPLE = 2000  # texts, shared among the systems
_NO_BREAK_SPACES = "\u00a0\u2007\u202f"


def outer_spaces(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    if not scorer._rules.scores_gaps:
        return
    corpus, step = experiment.corpus, 1 + len(experiment) // _SAMPLE
    sides = [corpus.references, *corpus.systems.values()]
    spaced = [text for texts in sides for text in texts[::step] if text != text.strip()]
    if any(text != text.strip() for text in normalized(spaced[:9], scorer._rules.normalize)):
        cure = option("normalize", True)
        yield f"some texts start or end with whitespace, which is scored; {cure} strips it"


def lookalikes(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    """One hint at most, with the option that cures all that was seen."""
    found = set()
    for name, result in experiment.results(scorer).items():
        texts, references = experiment.predictions(name, scorer), experiment.corpus.references
        wrong = np.flatnonzero(result.rates > 0)
        step = 1 + len(wrong) * len(experiment.systems) // _SAMPLE
        found |= {_difference(texts[row], references[row]) for row in wrong[::step].tolist()}
    if "spaces" in found:
        cure = option("normalize", "speech")
        yield f"some texts differ only by no-break spaces, which are charged; {cure} folds them"
    elif "form" in found:
        cure = option("normalize", True)
        yield f"some texts differ only in Unicode form (NFD), which is charged; {cure} folds it"


def _difference(prediction: str, reference: str) -> str | None:
    # Neither difference touches a tsek, and counting them rules out most pairs quickly.
    if prediction == reference or prediction.count("་") != reference.count("་"):
        return None
    left, right = (unicodedata.normalize("NFD", text) for text in (prediction, reference))
    if left == right:
        return "form"
    for space in _NO_BREAK_SPACES:
        left, right = left.replace(space, " "), right.replace(space, " ")
    return "spaces" if left == right else None
