"""From resampled rates to the ends of an interval."""

import math
import reprlib
from typing import TypeAlias

import numpy as np

from tibwer_stats.samples.numbers import Floats
from tibwer_stats.samples.sample import Sample, ratio

Bounds: TypeAlias = tuple[float, float]

CENTRAL_95 = (2.5, 97.5)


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
    low, high = np.percentile(defined, percentiles) if len(defined) else (math.nan, math.nan)
    return float(low), float(high)


def bca_bounds(sample: Sample, resampled: Floats, percentiles: Bounds) -> Bounds:
    """Efron's bias-corrected and accelerated interval, for a sample of one system.

    `scipy.stats.bootstrap` gives the same, but its jackknife takes time quadratic in the corpus.
    """
    from scipy.special import ndtr, ndtri

    (values,), weights = sample
    point = sample.rates[0]
    jackknife = ratio(values.sum() - values, weights.sum() - weights)
    if np.allclose(jackknife, point, rtol=1e-14, atol=0) or sample.size == 1:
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
            f"interval='bca' is undefined for these scores at percentiles {percentiles!r}; "
            "raise n_iterations, or use interval='percentile'"
        )
    return percentile_bounds(resampled, (low, high))
