"""Computes intervals and p-values from a sample, and says when the sample is too small for them."""

import functools
import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tibwer.extend import check_choice, check_whole, option, warn
from tibwer_stats.draws import Draws
from tibwer_stats.labels import Floats, Labels
from tibwer_stats.samples import Paired, Scored, Statistic, pair_scores, ratio

Bounds: TypeAlias = tuple[float, float]

ITERATIONS, SEED, CENTRAL_95 = 10000, 42, (2.5, 97.5)
UNDEFINED = (math.nan, math.nan)
Interval = Literal["auto", "percentile", "bca", "jackknife"]
Method = Literal["both", "bootstrap", "permutation"]

_ROUNDING = 1e-12  # of the rates: far above what summing loses, far below one edit in a corpus

FEWEST = 10  # sentences or groups for a bootstrap; see benchmarks/simulation.py


def _check_percentiles(percentiles: Bounds) -> None:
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


def _percentile_bounds(resampled: Floats, percentiles: Bounds = CENTRAL_95) -> Bounds:
    """Take percentiles of the resamples, except those that hold only empty references."""
    defined = resampled[~np.isnan(resampled)]
    low, high = np.percentile(defined, percentiles) if len(defined) else UNDEFINED
    return float(low), float(high)


def _bca_bounds(point: float, jackknife: Floats, resampled: Floats, percentiles: Bounds) -> Bounds:
    """Compute Efron's bias-corrected and accelerated interval.

    `scipy.stats.bootstrap` gives the same, but its jackknife takes time quadratic in the corpus.
    """
    from scipy.special import ndtr, ndtri

    if np.allclose(jackknife, point, rtol=1e-14, atol=0):
        return _percentile_bounds(resampled, percentiles)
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
    return _percentile_bounds(resampled, (low, high))


def _jackknife_bounds(
    point: float, jackknife: Floats, shares: Floats, percentiles: Bounds, is_rate: bool
) -> Bounds:
    """Compute Student's interval from the estimate without each group, and each group's share.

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
    below, above = _student_quantiles(n - 1, percentiles) * math.sqrt(variance)
    if is_rate and point > 0:
        # Errors are counts, which spread more as they grow: this is Wilson's upper end, tamed
        # where the interval is wider than the rate.
        growth = above**2 / (2 * max(point, above))
        below, above = max(below, -point), growth + math.hypot(above, growth)
    return float(point + below), float(point + above)


@functools.lru_cache
def _student_quantiles(freedom: int, percentiles: Bounds) -> Floats:
    """Compute percentiles of Student's t, as importing SciPy takes longer than most commands.

    With t = sqrt(freedom) tan(angle), the density of the angle is cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(-1, 1, 20_001) * min(math.pi / 2, 10 / math.sqrt(freedom))
    mass = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    found: Floats = math.sqrt(freedom) * np.tan(
        np.interp(percentiles, 100 * mass / mass[-1], angles)
    )
    return found


@dataclass(frozen=True)
class Scheme:
    """How to resample: the options that all the statistics share, with their defaults."""

    groups: Labels | None = None
    statistic: Statistic | None = None
    n_iterations: int = ITERATIONS
    seed: int | None = SEED
    interval: Interval = "auto"
    percentiles: Bounds = CENTRAL_95
    chunk_size: int = 500
    noun: str = "sentence"

    def __post_init__(self) -> None:
        if self.statistic is not None:
            check_choice("statistic", self.statistic, Statistic)
        check_whole("n_iterations", self.n_iterations, 1)
        if self.seed is not None and not isinstance(self.seed, np.random.Generator):
            check_whole("seed", self.seed, 0)
        check_choice("interval", self.interval, Interval)
        _check_percentiles(self.percentiles)
        check_whole("chunk_size", self.chunk_size, 1)

    def pair(self, sources: Mapping[str, Scored]) -> Paired:
        return pair_scores(sources, self.statistic, self.groups, self.noun)

    def interval_for(self, paired: Paired) -> Interval:
        if self.interval != "auto":
            return self.interval
        return "percentile" if paired.groups is None else "jackknife"

    def for_table(self, paired: Paired) -> "Scheme":
        """Choose the jackknife for a small sample, where tibetan-wer's numbers need not be kept."""
        is_small = self.interval == "auto" and paired.size < FEWEST
        return replace(self, interval="jackknife") if is_small else self


class Evidence(NamedTuple):
    """What the tests say of one difference. A test that did not run says None."""

    ci: Bounds | None
    p_bootstrap: float | None
    p_permutation: float | None

    def significant(self, level: float) -> bool:
        """Whether every test that ran finds a difference."""
        excludes_zero = self.ci is None or self.ci[0] > 0 or self.ci[1] < 0
        return excludes_zero and (self.p_permutation is None or self.p_permutation < level)


class Trial:
    """The intervals and tests of one sample, all on one stream of draws.

    Systems are named by their rows. Nothing is drawn until it is needed, and then only once.
    """

    def __init__(
        self,
        paired: Paired,
        scheme: Scheme,
        *,
        differences_only: bool = False,
        draws: Draws | None = None,
    ) -> None:
        self.rates: Floats = paired.sentences.rates
        self._interval, self._iterations = scheme.interval_for(paired), scheme.n_iterations
        self._percentiles = scheme.percentiles[0], scheme.percentiles[1]
        self._draws = draws or Draws(scheme.n_iterations, scheme.seed, scheme.chunk_size)
        self._sample = self._drawn = values, weights = paired.sample()
        self.rounding = float(_ROUNDING * ratio(np.abs(values).sum(1), weights.sum(1)).max())
        """Rates that are closer than this are equal but for rounding."""
        if differences_only and len(weights) == 1:
            # A row of differences repeats itself far more than two of scores, so it draws faster.
            self._drawn = self._sample._replace(values=values - values[-1])

    def bounds(self, a: int, b: int | None = None) -> Bounds:
        """Return the interval of a's rate, or of a's less b's."""
        if not self._sample.has_spread:
            return UNDEFINED
        if self._interval == "percentile":
            return _percentile_bounds(self._gap(self._resampled, a, b), self._percentiles)
        point, jackknife = float(self._gap(self.rates, a, b)), self._gap(self._left_out, a, b)
        if self._interval == "bca":
            resampled = self._gap(self._resampled, a, b)
            return _bca_bounds(point, jackknife, resampled, self._percentiles)
        values, weights = self._sample.of([a] if b is None else [a, b])
        is_rate = b is None and bool(values.min() >= 0)
        shares = weights.sum(axis=0) / weights.sum()
        return _jackknife_bounds(point, jackknife, shares, self._percentiles, is_rate)

    def test(self, a: int, b: int, method: Method = "both") -> Evidence:
        """Test whether two systems differ. Both p-values are two-sided."""
        ci = p_bootstrap = p_permutation = None
        if method != "permutation":
            ci, deltas = self.bounds(a, b), self._gap(self._resampled, a, b)
            below, above = np.count_nonzero(deltas <= 0), np.count_nonzero(deltas >= 0)
            defined = np.count_nonzero(~np.isnan(deltas)) * self._sample.has_spread
            p_bootstrap = float(min(1, 2 * min(below, above) / defined) if defined else 1)
        if method != "bootstrap":
            # The observed arrangement is one of the permutations, so p is never 0.
            p_permutation = (self.hits(a, b) + 1) / (self._iterations + 1)
        return Evidence(ci, p_bootstrap, p_permutation)

    def hits(self, a: int, b: int) -> int:
        """Count the random swaps that give a difference as large as the observed one."""
        swapped, delta = np.abs(self._swapped(a, b)), abs(self.rates[a] - self.rates[b])
        return len(swapped) - int(np.count_nonzero(swapped < delta - self.rounding))

    def detectable(self, a: int, b: int, level: float) -> float | None:
        """Estimate the true difference that a test at this level would find 4 times in 5.

        It is (t[1 - level / 2] + t[0.8]) standard errors of the difference, by the jackknife.
        """
        if (size := self._sample.size) < fewest_to_reject(1, level):
            return None
        moves = self._gap(self._left_out, a, b) - self._gap(self.rates, a, b)
        error = math.sqrt((size - 1) / size * (moves**2).sum())
        errors = _student_quantiles(size - 1, (80, 100 - 50 * level)).sum()
        return float(errors * error) if error > self.rounding else None

    def largest_p(self, a: int, b: int) -> float:
        """Return Hoeffding's upper bound on the exact permutation p, which needs no draws."""
        values, weights = self._sample.of([a, b])
        pooled = values.mean(axis=0).sum() / weights.mean(axis=0).sum()
        gaps = values[0] - values[1] - pooled * (weights[0] - weights[-1])
        return 2 * math.exp(-(gaps.sum() ** 2) / (2 * (gaps**2).sum())) if gaps.any() else 1

    def _gap(self, rates: Floats, a: int, b: int | None) -> Floats:
        if b is None:
            return np.asarray(rates[a])
        gap = rates[a] - rates[b]
        return np.where(np.abs(gap) <= self.rounding, 0, gap)

    def _swapped(self, a: int, b: int) -> Floats:
        """Return the difference of two rates after each random swap of sentences."""
        values, weights = self._drawn.of([a, b])
        lead = self._flipped[a] - self._flipped[b]
        if len(weights) == 1:
            return ratio(lead, weights.sum())
        # Each sentence takes its length along.
        flipped = self._flipped[len(self.rates) :]
        longer, edits, length = flipped[a] - flipped[b], values.sum(), weights.sum()
        return ratio(edits + lead, length + longer) - ratio(edits - lead, length - longer)

    @cached_property
    def _resampled(self) -> Floats:
        return self._draws.resample(self._drawn)

    @cached_property
    def _flipped(self) -> Floats:
        values, weights = self._drawn
        return self._draws.flip(values if len(weights) == 1 else np.vstack(self._drawn))

    @cached_property
    def _left_out(self) -> Floats:
        """The rates without each sentence or group."""
        return ratio(*(part.sum(axis=1, keepdims=True) - part for part in self._sample))


def level_of(percentiles: Bounds = CENTRAL_95) -> float:
    """Return the significance level that goes with an interval."""
    return round(1 - (percentiles[1] - percentiles[0]) / 100, 12)


def fewest_to_reject(tests: int, level: float) -> int:
    """Return the smallest sample that can be significant: 2 of its 2**size swaps always tie."""
    return math.floor(math.log2(round(tests / level, 6))) + 2


def too_few_to_test(paired: Paired, tests: int, level: float) -> list[str]:
    """Give the caveat of a sample so small that "not significant" is a foregone conclusion."""
    if not tests or not level or paired.size >= (needed := fewest_to_reject(tests, level)):
        return []
    what = "a difference" if tests == 1 else f"any of {tests} differences, after Holm's correction,"
    return [
        f"too few {paired.kind} for {what} to be significant: "
        f"it takes at least {needed}, not {paired.size}"
    ]


def too_few_to_resample(paired: Paired, scheme: Scheme) -> list[str]:
    """Give the caveat of a bootstrap interval over a small sample."""
    if scheme.interval_for(paired) == "jackknife" or not 1 < paired.size < FEWEST:
        return []
    return [
        f"too few {paired.kind} for a bootstrap interval, which is too narrow below {FEWEST}; "
        f"use {option('interval', 'jackknife')}"
    ]


def detectable_text(difference: float | None, between: str = "") -> str:
    if difference is None:
        return ""
    points = f"{100 * difference:.2g}" if difference < 0.1 else f"{100 * difference:.0f}"
    return f"This test set would detect a difference of {points} points{between} 4 times in 5."


def warned(caveats: list[str]) -> list[str]:
    """Issue each distinct caveat as a warning, and return them to be kept as data."""
    for caveat in (distinct := list(dict.fromkeys(caveats))):
        warn(caveat)
    return distinct
