"""The scorer behind a function that is called with its options each time."""

from typing import Any

from tibwer.metrics.edits import Edits
from tibwer.metrics.records import METRICS, Level, Metric
from tibwer.metrics.scorer import Scorer
from tibwer.model.counts import LEFT_OUT
from tibwer.model.errors import warn
from tibwer.model.kept import kept
from tibwer.text.segmenter import Segmenter

# These depend on nothing outside, and have no settings. So each class is as good as its name.
_OF_CORE: dict[object, str] = {
    key: record.name
    for record in METRICS
    for key in (record.name, record.level, record.segmenter)
    if key and not isinstance(record.segmenter, str)
}
_kept_scorer = kept(Scorer)


def scorer_for(metric: Metric | Level | Segmenter, **options: Any) -> Scorer:
    name: Any = _OF_CORE.get(metric if isinstance(metric, str) else type(metric))
    changed = isinstance(metric, Segmenter) and vars(metric)
    # A file of equivalents may change, and a built segmenter takes no cache.
    if name is None or changed or "equivalents" in options or "cache" in options:
        return Scorer(metric, **options)
    return _kept_scorer(name, **options)


def edits_of_pair(scorer: Scorer, prediction: str, reference: str) -> Edits:
    """A pair that the segmenter screens out has no edits, and must not pass for a perfect one."""
    edits = scorer.edits(prediction, reference, every_pair=True)
    if edits.result._rows[0, 3] == LEFT_OUT:
        warn(f"{scorer.name} does not score this pair, so none of its edits is given")
    return edits
