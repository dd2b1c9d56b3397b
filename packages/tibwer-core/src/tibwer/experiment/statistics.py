"""The statistics of an experiment. They need tibwer-stats."""

from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from tibwer.experiment.systems import AnyMetric, ScoredSystems
from tibwer.model.errors import check_options
from tibwer.model.siblings import stats

if TYPE_CHECKING:
    from tibwer_stats import Breakdown, Ranking


class Resampling(TypedDict, total=False):
    """The options that the statistics share."""

    cluster: str | None
    """The label whose groups, such as speakers, are resampled whole."""
    statistic: Literal["macro", "micro"]
    n_iterations: int
    seed: int | None


_DEFAULTS: Resampling = {"cluster": None, "statistic": "macro", "n_iterations": 10000, "seed": 42}


def with_defaults(options: Resampling) -> Resampling:
    check_options(options, _DEFAULTS, "the statistics")
    return _DEFAULTS | options


class Statistics(ScoredSystems):
    """The part of `Experiment` that tells real differences from chance."""

    def rank(self, metric: AnyMetric = "ser", **options: Unpack[Resampling]) -> "Ranking":
        """The systems in order, with intervals and a paired test of every two."""
        return self._remember(
            ("rank", self.scorer(metric), *with_defaults(options).values()),
            lambda: stats.rank(self.results(metric), **self._keywords(options)),
        )

    def compare(
        self, a: str, b: str, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> dict[str, Any]:
        """Paired tests of two systems. A negative `delta` means that `a` is better."""
        results = self.result(a, metric), self.result(b, metric)
        return stats.compare(*results, **self._keywords(options)) | {"a": a, "b": b}

    def interval(
        self, system: str | None = None, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> tuple[float, float, float]:
        """A system's rate, and the ends of its 95% interval."""
        return stats.bootstrap_ci(self.result(system, metric), **self._keywords(options))

    def breakdown(
        self, by: str, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> "Breakdown":
        """The rates for each value of the label `by`."""
        results = self.results(metric) if len(self.systems) > 1 else self.result(None, metric)
        return self._remember(
            ("breakdown", by, self.scorer(metric), *with_defaults(options).values()),
            lambda: stats.breakdown(results, self.label(by), **self._keywords(options)),
        )

    def _keywords(self, options: Resampling) -> dict[str, Any]:
        """As the functions of tibwer-stats take them."""
        keywords: dict[str, Any] = {**with_defaults(options)}
        cluster = keywords.pop("cluster")
        return keywords | {"groups": None if cluster is None else self.label(cluster)}
