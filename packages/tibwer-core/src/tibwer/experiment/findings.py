"""All that was asked of an experiment, gathered for the command and the report to show."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Unpack

from tibwer.experiment.hints import hints
from tibwer.experiment.statistics import Resampling, Statistics, with_defaults
from tibwer.experiment.systems import AnyMetric
from tibwer.metrics.scorer import Scorer
from tibwer.model import siblings
from tibwer.model.errors import warn
from tibwer.model.result import Result
from tibwer.model.tables import Record, Table

if TYPE_CHECKING:
    from tibwer_stats import Breakdown, Ranking


@dataclass
class Scores:
    """Every system under one metric, with whichever statistics were asked for."""

    scorer: Scorer
    results: dict[str, Result]
    hints: list[str]
    """What was warned of about the texts, for a reader who did not see the warnings."""
    intervals: dict[str, Record] = field(default_factory=dict)
    comparison: Record | None = None
    """Of two systems from two files."""
    ranking: "Ranking | None" = None
    breakdown: "Breakdown | None" = None

    @property
    def metric(self) -> str:
        return self.scorer.name

    @property
    def title(self) -> str:
        return self.scorer.settings.title

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def caveats(self) -> list[str]:
        """Those of the results, each once, with its systems unless it concerns them all."""
        concerned: dict[str, list[str]] = {}
        for name, result in self.results.items():
            for caveat in result.caveats:
                concerned.setdefault(caveat, []).append(name)
        return [
            caveat if len(names) == len(self.results) else f"{', '.join(names)}: {caveat}"
            for caveat, names in concerned.items()
        ]

    def in_order(self, statistic: str) -> list[str]:
        """The systems, best first."""
        if self.ranking is not None:
            return [record["system"] for record in self.ranking.records()]
        rates = {name: getattr(result, statistic) for name, result in self.results.items()}
        return sorted(rates, key=lambda name: math.inf if math.isnan(rates[name]) else rates[name])

    def comparisons(self) -> list[Record]:
        if self.comparison:
            return [self.comparison]
        pairs = [] if self.ranking is None else self.ranking.comparisons()
        return [{"a": pair["system_a"], "b": pair["system_b"]} | pair for pair in pairs]


@dataclass
class Findings:
    """What `Experiment.findings` returns."""

    experiment: Statistics
    resampling: Resampling
    by: str | None
    scores: list[Scores]
    profiles: dict[str, Record] = field(default_factory=dict)
    analyses: dict[str, Table] = field(default_factory=dict)

    def failures(self, fail_above: float | None = None, fail_if_worse: bool = False) -> list[str]:
        """Why the gates fail, if they do. Baselines from further files are not held to them."""
        return [
            failure
            for scores in self.scores
            for failure in _failures(scores, self.experiment.subjects, fail_above, fail_if_worse)
        ]


def gather(
    experiment: Statistics,
    metrics: Iterable[AnyMetric],
    *,
    by: str | None = None,
    ci: bool = False,
    ranked: bool = False,
    **options: Unpack[Resampling],
) -> Findings:
    """`ranked` asks for a ranking even of one system or a pair, and `ci` for each interval."""
    resampling = with_defaults(options)
    scorers = list(dict.fromkeys(map(experiment.scorer, metrics)))
    if not scorers:
        raise ValueError("metrics is empty; name at least one, such as 'ser'")
    findings = Findings(experiment, resampling, by, [])
    several = len(experiment.systems) > 1
    is_pair = list(experiment.corpus.sources.values()) == [0, 1] and len(scorers) == 1
    for scorer in scorers:
        scores = Scores(scorer, experiment.results(scorer), list(hints(experiment, scorer)))
        findings.scores.append(scores)
        for hint in scores.hints:
            warn(hint)
        if not (by or ci or ranked or (several and _can_test())):
            continue
        if ranked or (several and not is_pair):
            scores.ranking = experiment.rank(scorer, **resampling)
        if is_pair:
            a, b = experiment.systems
            scores.comparison = experiment.compare(a, b, scorer, **resampling)
        for name in experiment.systems if ci else ():
            point, low, high = experiment.interval(name, scorer, **resampling)
            bounds = {"point": point, "lo": low, "hi": high}
            scores.intervals[name] = {"statistic": resampling["statistic"], **bounds}
        if by:
            scores.breakdown = experiment.breakdown(by, scorer, **resampling)
    return findings


def _can_test() -> bool:
    try:
        siblings.require(siblings.STATS, "testing the differences between systems")
    except ImportError as error:
        if siblings.is_installed(siblings.STATS):
            raise
        warn(str(error))
        return False
    return True


def _failures(
    scores: Scores, subjects: list[str], fail_above: float | None, fail_if_worse: bool
) -> Iterator[str]:
    for name in subjects:
        rate = scores.results[name].micro
        if fail_above is not None and not rate <= fail_above:
            state = f"{rate:.6g}, above" if rate >= 0 else "undefined, so not within"
            yield f"{name}: micro {scores.title} is {state} {fail_above:g}"
    for pair in scores.comparisons() if fail_if_worse else ():
        better, worse = (pair["a"], pair["b"]) if pair["delta"] < 0 else (pair["b"], pair["a"])
        if pair["significant"] and worse == subjects[0]:
            yield f"{worse} is significantly worse than {better} in {scores.title}"
