"""From the p-values of differences to verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tibwer_stats.resampling.bounds import CENTRAL_95, Bounds
from tibwer_stats.samples.numbers import Floats

_MARGIN = 2  # standard errors of a p-value that is estimated from random draws


class Evidence(NamedTuple):
    """What the tests say of one difference. A test that did not run says None."""

    ci: Bounds | None
    p_bootstrap: float | None
    p_permutation: float | None

    @property
    def excludes_zero(self) -> bool:
        return self.ci is None or self.ci[0] > 0 or self.ci[1] < 0

    def significant(self, level: float) -> bool:
        """Every test that ran must agree."""
        return self.excludes_zero and (self.p_permutation is None or self.p_permutation < level)


def level_of(percentiles: Bounds = CENTRAL_95) -> float:
    """The significance level that goes with an interval."""
    return round(1 - (percentiles[1] - percentiles[0]) / 100, 12)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false rejection."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def depends_on_seed(found: Sequence[Evidence], n_iterations: int, from_draws: bool) -> list[bool]:
    """For each difference, whether other draws could change its verdict after Holm's correction.

    `from_draws` says whether the intervals were drawn too.
    """
    permutation = np.array([evidence.p_permutation for evidence in found], float)
    # The data count as one permutation under every seed, so a p at the floor has no error.
    drawn = np.maximum(0, permutation - 1 / (n_iterations + 1))
    # An interval excludes zero when the share of resamples beyond zero is below half the level.
    tail = np.array([e.p_bootstrap if from_draws else not e.excludes_zero for e in found]) / 2

    def p_value(errors: int) -> Floats:
        of_test, of_interval = (errors * np.sqrt(p * (1 - p) / n_iterations) for p in (drawn, tail))
        moved: Floats = np.maximum(holm(permutation + of_test), 2 * (tail + of_interval))
        return moved

    # Holm's adjustment never falls when a p-value rises, so these two bound it.
    return list(((p_value(-_MARGIN) < level_of()) & (level_of() <= p_value(_MARGIN))).tolist())
