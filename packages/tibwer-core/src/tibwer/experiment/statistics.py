"""The statistics of an experiment. They need tibwer-stats."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.systems import ScoredSystems
from tibwer.model import siblings
from tibwer.model.errors import check_options
from tibwer.scoring.scorer import AnyMetric

if TYPE_CHECKING:
    from tibwer_stats import Breakdown, Ranking


class Resampling(TypedDict, total=False):
    """The options that the statistics share."""

    cluster: str | None
    """The label whose groups, such as speakers, are resampled whole."""
    statistic: Literal["macro", "micro"]
    n_iterations: int
    seed: int | None
    interval: Literal["auto", "percentile", "bca", "jackknife"]


_DEFAULTS: Resampling = {
    "cluster": None,
    "statistic": "macro",
    "n_iterations": 10000,
    "seed": 42,
    "interval": "auto",
}


def with_defaults(options: Resampling) -> Resampling:
    check_options(options, _DEFAULTS, "the statistics")
    return _DEFAULTS | options


def as_name(baseline: object) -> str | None:
    """A system may be given as the number of its checkpoint, and is then known by its digits."""
    return None if baseline is None else str(baseline)


class Statistics(ScoredSystems):
    """The part of `Experiment` that tells real differences from chance."""

    def rank(
        self,
        metric: AnyMetric = "ser",
        *,
        baseline: str | None = None,
        **options: Unpack[Resampling],
    ) -> "Ranking":
        """The systems in order, with intervals, and a test of every two or against `baseline`."""
        baseline = as_name(baseline)
        return self._remember(
            ("rank", self.scorer(metric), baseline, *with_defaults(options).values()),
            lambda: siblings.stats.rank(
                self.results(metric), baseline=baseline, **self._keywords(options)
            ),
        )

    def compare(
        self, a: str, b: str, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> dict[str, Any]:
        """Paired tests of two systems. A negative `delta` means that `a` is better."""
        results = self.result(a, metric), self.result(b, metric)
        return siblings.stats.compare(*results, **self._keywords(options)) | {"a": a, "b": b}

    def interval(
        self, system: str | None = None, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> tuple[float, float, float]:
        """A system's rate, and the ends of its 95% interval."""
        return siblings.stats.bootstrap_ci(self.result(system, metric), **self._keywords(options))

    def breakdown(
        self,
        by: str,
        metric: AnyMetric = "ser",
        *,
        bins: Sequence[float] | None = None,
        quantiles: int | None = None,
        baseline: str | None = None,
        **options: Unpack[Resampling],
    ) -> "Breakdown":
        """The rates and tests within each value of the label `by`, which may be "length".

        A numeric label is cut after each of `bins`, or in `quantiles` equal shares.
        """
        cut: dict[str, Any] = {"bins": bins, "quantiles": quantiles, "baseline": as_name(baseline)}

        def compute() -> "Breakdown":
            results = self.results(metric) if len(self.systems) > 1 else self.result(None, metric)
            return siblings.stats.breakdown(
                results, self.label(by, metric), **cut, **self._keywords(options)
            )

        key = "breakdown", by, self.scorer(metric), repr(cut), *with_defaults(options).values()
        return self._remember(key, compute)

    def label(self, name: str, metric: AnyMetric = "ser") -> list[Any]:
        """Each sentence's label of that name. Unless one is called so, "length" is `lengths`."""
        if name == "length" and name not in self.corpus.labels:
            return list(self.lengths(metric).tolist())
        return super().label(name)

    def lengths(self, metric: AnyMetric = "ser") -> NDArray[np.int32]:
        """The units in each reference. Where systems chose different alternatives, the most."""
        results = self.results(metric).values()
        longest: NDArray[np.int32] = np.max([r.counts.reference_length for r in results], axis=0)
        return longest

    def _keywords(self, options: Resampling) -> dict[str, Any]:
        """As the functions of tibwer-stats take them."""
        keywords: dict[str, Any] = {**with_defaults(options)}
        cluster = keywords.pop("cluster")
        return keywords | {"groups": None if cluster is None else self.label(cluster)}
