"""Telling whether a prediction belongs to another row."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tibwer.model.arguments import Reference
from tibwer.scoring.scorer import Scorer

_SHORTEST, _LONGEST = 20, 2000  # code points: fewer match by chance, and more say nothing new
_MUCH_BETTER = 0.75  # of its distance from its own reference
_DOUBTFUL, _RELATED = 0.45, 0.6  # of the longer text's length; unrelated texts are 0.7 apart


def fits_another(
    predictions: Sequence[str], references: Sequence[Reference], pairs: Iterable[tuple[int, int]]
) -> dict[int, int]:
    """Those (row, other row) whose prediction is much nearer to the other row's reference."""
    chosen = [
        (row, other)
        for row, other in pairs
        if 0 <= other < len(references) and other != row and len(predictions[row]) >= _SHORTEST
    ]
    hyps = [predictions[row][:_LONGEST] for row, _ in chosen]
    own, far = (
        _distances(hyps, [str(references[p[k]])[:_LONGEST] for p in chosen]) for k in (0, 1)
    )
    better = (far < _MUCH_BETTER * own) & (far < _RELATED) & (own > _DOUBTFUL)
    return dict(chosen[k] for k in np.flatnonzero(better).tolist())


def _distances(predictions: list[str], references: list[str]) -> NDArray[np.float64]:
    """Character edits over the length of the longer text."""
    edits = Scorer("cer", empty_references="count")(predictions, references).counts.edits
    longer = [max(len(hyp), len(ref)) for hyp, ref in zip(predictions, references, strict=True)]
    return edits / np.array(longer, np.float64)
