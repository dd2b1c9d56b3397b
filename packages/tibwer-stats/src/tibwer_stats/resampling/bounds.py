"""The ends of an interval, by each method."""

import functools
import math
import reprlib
from typing import TypeAlias

import numpy as np

from tibwer.extend import option
from tibwer_stats.samples.numbers import Floats

Bounds: TypeAlias = tuple[float, float]

CENTRAL_95 = (2.5, 97.5)
UNDEFINED = (math.nan, math.nan)


def check_percentiles(percentiles: Bounds) -> None:
    try:
        low, high = percentiles
        # An upper end below the median is nearly always a fraction meant as a percentage.
        valid = 0 <= low <= 50 <= high <= 100 and low < high
    except (TypeError, ValueError):
        valid = False
    if not valid:
        raise ValueError(
            "percentiles must be (low, high), from 0 to 100 and on either side of 50, "
            f"such as (2.5, 97.5), not {reprlib.repr(percentiles)}"
        )


def percentile_bounds(resampled: Floats, percentiles: Bounds = CENTRAL_95) -> Bounds:
    """A resample that holds only empty references has no rate, and is passed over."""
    defined = resampled[~np.isnan(resampled)]
    low, high = np.percentile(defined, percentiles) if len(defined) else UNDEFINED
    return float(low), float(high)


def bca_bounds(point: float, jackknife: Floats, resampled: Floats, percentiles: Bounds) -> Bounds:
    """Efron's bias-corrected and accelerated interval.

    `scipy.stats.bootstrap` gives the same, but its jackknife takes time quadratic in the corpus.
    """
    from scipy.special import ndtr, ndtri

    if np.allclose(jackknife, point, rtol=1e-14, atol=0):
        return percentile_bounds(resampled, percentiles)
    spread = jackknife.mean() - jackknife
    acceleration = (spread**3).sum() / (6 * (spread**2).sum() ** 1.5)
    defined = resampled[~np.isnan(resampled)]
    tied = np.isclose(defined, point, rtol=1e-12, atol=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        bias = ndtri(np.where(tied, 0.5, defined < point).sum() / len(defined))
        z = bias + ndtri(np.array(percentiles) / 100)
        low, high = 100 * ndtr(bias + z / (1 - acceleration * z))
    if not low <= high:
        raise ValueError(
            f"{option('interval', 'bca')} is undefined for these scores at percentiles "
            f"{percentiles!r}; raise {option('n_iterations')}, "
            f"or use {option('interval', 'percentile')}"
        )
    return percentile_bounds(resampled, (low, high))


def jackknife_bounds(
    point: float, jackknife: Floats, shares: Floats, percentiles: Bounds, is_rate: bool
) -> Bounds:
    """Student's interval, from the estimates without each group and each group's share of the data.

    The jackknife alone is too sure when the few large groups happen to agree. So the variance is
    at least what it would be if each of them could stray as far as the groups do on average.
    """
    n, moves = len(shares), jackknife - point
    filled = shares > 0
    # The square of a group's distance from the point, times its share.
    between = ((moves * (1 - shares))[filled] ** 2 / shares[filled]).sum()
    overlap = (shares**2).sum()
    if overlap == 1:
        return UNDEFINED
    variance = max((n - 1) / n * (moves**2).sum(), between * overlap / (1 - overlap))
    below, above = student_quantiles(n - 1, percentiles) * math.sqrt(variance)
    if is_rate and point > 0:
        # Errors are counts, which spread more as they grow: this is Wilson's upper end, tamed
        # where the interval is wider than the rate.
        growth = above**2 / (2 * max(point, above))
        below, above = max(below, -point), growth + math.hypot(above, growth)
    return float(point + below), float(point + above)


@functools.lru_cache
def student_quantiles(freedom: int, percentiles: Bounds) -> Floats:
    """Percentiles of Student's t. Importing SciPy's would take longer than most commands run.

    With t = sqrt(freedom) tan(angle), the density of the angle is cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(-1, 1, 20_001) * min(math.pi / 2, 10 / math.sqrt(freedom))
    mass = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    found: Floats = math.sqrt(freedom) * np.tan(
        np.interp(percentiles, 100 * mass / mass[-1], angles)
    )
    return found
