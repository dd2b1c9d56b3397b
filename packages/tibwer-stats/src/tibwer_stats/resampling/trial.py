"""One sample on one stream of draws: the interval of any rate, and the tests of any pair."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tibwer.extend import check_choice, check_whole
from tibwer_stats.resampling.bounds import (
    CENTRAL_95,
    UNDEFINED,
    Bounds,
    bca_bounds,
    check_percentiles,
    jackknife_bounds,
    percentile_bounds,
)
from tibwer_stats.resampling.draws import Draws, check_draws
from tibwer_stats.resampling.evidence import Evidence
from tibwer_stats.samples.numbers import Floats
from tibwer_stats.samples.sample import Paired, ratio

Interval = Literal["auto", "percentile", "bca", "jackknife"]
Method = Literal["both", "bootstrap", "permutation"]

_ROUNDING = 1e-12  # of the rates: far above what summing loses, far below one edit in a corpus


@dataclass(frozen=True)
class Plan:
    """The arguments that the statistics share."""

    n_iterations: int
    seed: int | None
    interval: Interval
    percentiles: Bounds = CENTRAL_95
    chunk_size: int = 500

    def __post_init__(self) -> None:
        check_draws(self.n_iterations, self.seed)
        check_choice("interval", self.interval, Interval)
        check_percentiles(self.percentiles)
        check_whole("chunk_size", self.chunk_size, 1)

    def interval_for(self, paired: Paired) -> Interval:
        if self.interval != "auto":
            return self.interval
        return "percentile" if paired.clusters is None else "jackknife"

    def describe(self, paired: Paired) -> str:
        """The note under a table."""
        names = {"jackknife": "jackknife intervals; ", "bca": "BCa intervals; "}
        method = names.get(self.interval_for(paired), "")
        return f"{paired.extent}; {method}{self.n_iterations} resamples, seed {self.seed}."


class Trial:
    """Systems are named by their rows. Nothing is drawn until it is needed, and then only once."""

    def __init__(self, paired: Paired, plan: Plan, *, differences_only: bool = False) -> None:
        self.rates: Floats = paired.sentences.rates
        self._interval = plan.interval_for(paired)
        self._percentiles = plan.percentiles[0], plan.percentiles[1]
        self._draws = Draws(plan.n_iterations, plan.seed, plan.chunk_size)
        self._sample = self._drawn = values, weights = paired.sample()
        self.rounding = float(_ROUNDING * ratio(np.abs(values).sum(1), weights.sum(1)).max())
        """Rates that are closer than this are equal but for rounding."""
        if differences_only and len(weights) == 1:
            # A row of differences repeats itself far more than two of scores, so it draws faster.
            self._drawn = self._sample._replace(values=values - values[-1])

    def bounds(self, a: int, b: int | None = None) -> Bounds:
        """The interval of a's rate, or of a's less b's."""
        if not self._sample.has_spread:
            return UNDEFINED
        if self._interval == "percentile":
            return percentile_bounds(self._gap(self._resampled, a, b), self._percentiles)
        point, jackknife = float(self._gap(self.rates, a, b)), self._gap(self._left_out, a, b)
        if self._interval == "bca":
            resampled = self._gap(self._resampled, a, b)
            return bca_bounds(point, jackknife, resampled, self._percentiles)
        values, weights = self._sample.of([a] if b is None else [a, b])
        is_rate = b is None and bool(values.min() >= 0)
        shares = weights.sum(axis=0) / weights.sum()
        return jackknife_bounds(point, jackknife, shares, self._percentiles, is_rate)

    def test(self, a: int, b: int, method: Method = "both") -> Evidence:
        """Both p-values are two-sided."""
        ci = p_bootstrap = p_permutation = None
        if method != "permutation":
            ci, deltas = self.bounds(a, b), self._gap(self._resampled, a, b)
            below, above = np.count_nonzero(deltas <= 0), np.count_nonzero(deltas >= 0)
            defined = np.count_nonzero(~np.isnan(deltas)) * self._sample.has_spread
            p_bootstrap = float(min(1, 2 * min(below, above) / defined) if defined else 1)
        if method != "bootstrap":
            swapped, delta = np.abs(self._swapped(a, b)), abs(self.rates[a] - self.rates[b])
            smaller = int(np.count_nonzero(swapped < delta - self.rounding))
            # The observed arrangement is one of the permutations, so p is never 0.
            p_permutation = (len(swapped) - smaller + 1) / (len(swapped) + 1)
        return Evidence(ci, p_bootstrap, p_permutation)

    def largest_p(self, a: int, b: int) -> float:
        """Hoeffding's bound on the exact permutation p, which needs no draws and has no floor."""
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
        """The difference of the two rates, had they swapped a random half of the sentences."""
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
