"""The geometry of the page's plots."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tibwer_stats.rendering.cells import Record, axis_ceiling
from tibwer_stats.samples.numbers import Floats


class Axis(NamedTuple):
    ticks: list[float]

    def place(self, rate: float) -> float:
        """A percentage of the plot's width. What lies beyond the axis stops at its end."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * min(1, (rate - low) / (high - low)), 2)


def interval_axis(records: Iterable[Record]) -> Axis:
    """Round numbers that span the intervals, except those of systems that collapsed."""
    rows = [row for row in records if row["rate"] is not None]
    ends = [row[key] for row in rows for key in ("rate", "ci_low", "ci_high")]
    ends = [end for end in ends if end is not None]
    low, high = min(ends), min(max(ends), axis_ceiling(rows))
    rough = max(high - low, 0.004) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    last = max(first + 1, math.ceil(high / step))
    return Axis([round(k * step, 10) for k in range(first, last + 1)])


def histogram(rates: Floats) -> list[tuple[str, int]]:
    """Sentences without errors, those up to each tenth, and those above 100%."""
    bins = np.searchsorted(np.arange(11) / 10, rates[~np.isnan(rates)])
    names = ["0", *(f"≤{10 * k}" for k in range(1, 11)), ">100"]
    return list(zip(names, np.bincount(bins, minlength=12).tolist(), strict=True))
