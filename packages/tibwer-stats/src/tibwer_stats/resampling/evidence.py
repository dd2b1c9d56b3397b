"""From resampled and swapped differences to p-values and a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tibwer_stats.resampling.bounds import CENTRAL_95, Bounds, percentile_bounds
from tibwer_stats.samples.numbers import Floats
from tibwer_stats.samples.sample import Sample

_ROUNDING = 1e-12  # of the rates: far above what summing loses, far below one edit in a corpus
_MARGIN = 2  # standard errors of a p-value that is estimated from random draws


class Evidence(NamedTuple):
    """What the tests say of one difference. A test that did not run says None."""

    ci: Bounds | None
    p_bootstrap: float | None
    p_permutation: float | None

    def significant(self, level: float) -> bool:
        """Every test that ran must agree."""
        interval_agrees = self.ci is None or self.ci[0] > 0 or self.ci[1] < 0
        return interval_agrees and (self.p_permutation is None or self.p_permutation < level)


def level_of(percentiles: Bounds = CENTRAL_95) -> float:
    """The significance level that goes with an interval."""
    return round(1 - (percentiles[1] - percentiles[0]) / 100, 12)


def tolerance(sample: Sample) -> float:
    """Differences of rates that are closer than this are equal but for rounding."""
    return float(_ROUNDING * np.abs(sample.values).sum(axis=1).max() / sample.weights.sum())


def weigh(
    delta: float,
    resampled: Floats | None,
    swapped: Floats | None,
    rounding: float,
    percentiles: Bounds = CENTRAL_95,
) -> Evidence:
    """Both p-values are two-sided."""
    ci = p_bootstrap = p_permutation = None
    if resampled is not None:
        deltas = np.where(np.abs(resampled) <= rounding, 0, resampled)
        ci = percentile_bounds(deltas, percentiles)
        below, above = int((deltas <= 0).sum()), int((deltas >= 0).sum())
        defined = int((~np.isnan(deltas)).sum())
        p_bootstrap = min(1.0, 2 * min(below, above) / defined) if defined else 1.0
    if swapped is not None:
        # The observed arrangement is one of the permutations, so p is never 0.
        as_large = int((np.abs(swapped) >= abs(delta) - rounding).sum())
        p_permutation = (as_large + 1) / (len(swapped) + 1)
    return Evidence(ci, p_bootstrap, p_permutation)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false rejection."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def depends_on_seed(found: Sequence[Evidence], n_iterations: int, level: float) -> list[bool]:
    """For each difference, whether other draws could change its verdict after Holm's correction."""

    def shifted(share: Floats, errors: int) -> Floats:
        moved: Floats = share + errors * np.sqrt(share * (1 - share) / n_iterations)
        return moved

    permutation = np.array([evidence.p_permutation for evidence in found], float)
    # An interval excludes zero when the share of resamples beyond zero is below half the level.
    tail = np.array([evidence.p_bootstrap for evidence in found], float) / 2
    # Holm's adjustment never falls when a p-value rises, so these two bound it.
    at_best, at_worst = (
        np.maximum(holm(shifted(permutation, errors)), 2 * shifted(tail, errors))
        for errors in (-_MARGIN, _MARGIN)
    )
    return [bool(low < level <= high) for low, high in zip(at_best, at_worst, strict=True)]
