"""A sign that errors were charged for differences that nobody can see."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer
from tibwer.model.errors import option

_SAMPLE = 1000  # sentences with errors, of each system
_NO_BREAK_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")


def lookalike_hints(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    """One at most, with the option that cures all that was seen."""
    found = set()
    for name in experiment.systems:
        texts, references = experiment.predictions(name, scorer), experiment.corpus.references
        wrong = np.flatnonzero(experiment.result(name, scorer).rates > 0)
        for row in wrong[:: 1 + len(wrong) // _SAMPLE].tolist():
            found.add(_difference(texts[row], references[row]))
    if "spaces" in found:
        cure = option("normalize", "speech")
        yield f"some texts differ only by no-break spaces, which are charged; {cure} folds them"
    elif "form" in found:
        cure = option("normalize", True)
        yield f"some texts differ only in Unicode form (NFD), which is charged; {cure} folds it"


def _difference(prediction: str, reference: str) -> str | None:
    if prediction == reference or abs(len(prediction) - len(reference)) > len(reference):
        return None
    left, right = (unicodedata.normalize("NFD", text) for text in (prediction, reference))
    if left == right:
        return "form"
    same = (
        len(left) == len(right) and len({t.translate(_NO_BREAK_SPACES) for t in (left, right)}) == 1
    )
    return "spaces" if same else None
