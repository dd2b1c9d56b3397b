"""The checks of an experiment's health that are cheap enough to run every time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer
from tibwer.model.errors import option

_SAMPLE = 200  # sentences, shared among the systems
_SHORTEST, _LONGEST = 20, 2000  # code points: fewer match by chance, and more say nothing new
_MUCH_BETTER = 0.75  # of its distance from its own reference
_DOUBTFUL, _RELATED = 0.45, 0.6  # of the longer text's length; unrelated texts are 0.7 apart
_OUTLIER, _LIFT = 2.0, 1.2


def fits_another(
    predictions: Sequence[str], references: Sequence[str], pairs: Iterable[tuple[int, int]]
) -> dict[int, int]:
    """Those (row, other row) whose prediction is much nearer to the other row's reference."""
    chosen = [
        (row, other)
        for row, other in pairs
        if 0 <= other < len(references) and other != row and len(predictions[row]) >= _SHORTEST
    ]
    hyps = [predictions[row][:_LONGEST] for row, _ in chosen]
    own, far = (_distances(hyps, [references[p[k]][:_LONGEST] for p in chosen]) for k in (0, 1))
    better = (far < _MUCH_BETTER * own) & (far < _RELATED) & (own > _DOUBTFUL)
    return dict(chosen[k] for k in np.flatnonzero(better).tolist())


def failures(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    """At most one of each kind, for the first system that it concerns."""
    for check in (_shifted, _dominated):
        found = {name: check(experiment, name, scorer) for name in experiment.systems}
        if names := [name for name, caveat in found.items() if caveat]:
            more = f" (likewise {', '.join(names[1:])})" if names[1:] else ""
            yield f"{names[0]}{more}: {found[names[0]]}; {option('analysis', 'health')} lists them"


def _shifted(experiment: ScoredSystems, name: str, scorer: Scorer) -> str | None:
    bad = np.flatnonzero(experiment.result(name, scorer).rates > 0.5)
    rows = bad[:: 1 + len(bad) // max(20, _SAMPLE // len(experiment.systems))].tolist()
    pairs = [(row, row + step) for row in rows for step in (-1, 1)]
    found = fits_another(experiment.predictions(name, scorer), experiment.corpus.references, pairs)
    if len(found) < max(2, min(3, len(rows)), len(rows) / 10):
        return None
    return (
        "some predictions fit a neighbour's reference much better than their own, as at "
        f"{_id(experiment, min(found))}, so the rows may be shifted"
    )


def _dominated(experiment: ScoredSystems, name: str, scorer: Scorer) -> str | None:
    result = experiment.result(name, scorer)
    few = np.flatnonzero(result.rates > max(_OUTLIER, result.macro))
    if not 0 < len(few) <= result["num_scored"] / 3:
        return None
    rest = float(np.nanmean(np.delete(result.rates, few)))
    if result.macro < _LIFT * rest:
        return None
    return (
        f"{len(few)} of {result['num_scored']} sentences, led by "
        f"{_id(experiment, int(np.nanargmax(result.rates)))}, lift the macro "
        f"{scorer.settings.title} from {rest:.4f} to {result.macro:.4f}"
    )


def _id(experiment: ScoredSystems, row: int) -> str:
    id = experiment.corpus.ids[row]
    return repr(id) if isinstance(id, str) else f"line {id}"


def _distances(predictions: list[str], references: list[str]) -> NDArray[np.float64]:
    """Character edits over the length of the longer text."""
    edits = Scorer("cer", empty_references="count")(predictions, references).counts.edits
    longer = [max(len(hyp), len(ref)) for hyp, ref in zip(predictions, references, strict=True)]
    return edits / np.array(longer, np.float64)
