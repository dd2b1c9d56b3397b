"""Signs in the texts that a rate may not mean what it seems to. Each check reads a sample."""

from tibwer.experiment.hints import conventions, health, unseen
from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer

_CHECKS = (
    unseen.outer_spaces,
    unseen.lookalikes,
    conventions.unread,
    conventions.separators,
    health.failures,
)


def hints(experiment: ScoredSystems, scorer: Scorer) -> list[str]:
    return [hint for check in _CHECKS for hint in check(experiment, scorer)]
