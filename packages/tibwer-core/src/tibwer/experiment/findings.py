"""All that was asked of an experiment, gathered for the command and the report to show."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Unpack

from tibwer.experiment.checks import hints
from tibwer.experiment.statistics import Resampling, Statistics, as_name, with_defaults
from tibwer.model import siblings
from tibwer.model.errors import InputError, option, warn
from tibwer.model.result import Result
from tibwer.model.tables import Record, Table
from tibwer.scoring.scorer import AnyMetric, Scorer

if TYPE_CHECKING:
    from tibwer_stats import Breakdown, Ranking, Summary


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
        """The hints, then the results' caveats, with their systems unless they concern all."""
        concerned: dict[str, list[str]] = {}
        for name, result in self.results.items():
            for caveat in result.caveats:
                concerned.setdefault(caveat, []).append(name)
        return self.hints + [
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
    baseline: str | None = None
    summary: "Summary | None" = None
    profiles: dict[str, Record] = field(default_factory=dict)
    analyses: dict[str, Table] = field(default_factory=dict)

    def failures(self, fail_above: float | None = None, fail_if_worse: bool = False) -> list[str]:
        """Why the gates fail, if they do. Baselines from further files are not held to them."""
        subjects = self.experiment.subjects
        found: list[str] = []
        for scores in self.scores:
            if fail_above is not None:
                found += _above(scores, subjects, fail_above)
            if fail_if_worse:
                found += _worse(scores, subjects, self.baseline)
        return found

    def caveats(self, *scores: Scores) -> list[str]:
        """What a reader should know of the files, and of these scores. Tables have their own."""
        return self.experiment.corpus.caveats + [c for some in scores for c in some.caveats]

    def summarize(self) -> "Summary":
        """One table of the rankings and breakdowns. The findings must be `ranked`."""
        parts = [(s.ranking, s.breakdown, s.first.signature) for s in self.scores if s.ranking]
        by = self.by
        if by == "length" and by not in self.experiment.corpus.labels:
            # Each metric has its own lengths, so the same edges make different slices.
            named = len({s.scorer.units for s in self.scores}) > 1
            units = (s.scorer.units + f" for {s.title}" * named for s in self.scores)
            by = f"length in {' and '.join(dict.fromkeys(units))}"
        own = [
            caveat if all(caveat in s.caveats for s in self.scores) else f"{some.title}: {caveat}"
            for some in self.scores
            for caveat in some.caveats
        ]
        return siblings.stats.Summary(parts, by, self.caveats() + own)


def gather(
    experiment: Statistics,
    metrics: Iterable[AnyMetric],
    *,
    by: str | None = None,
    bins: Sequence[float] | None = None,
    quantiles: int | None = None,
    baseline: str | None = None,
    ci: bool = False,
    summary: bool = False,
    ranked: bool = False,
    **options: Unpack[Resampling],
) -> Findings:
    """`ranked` asks for a ranking even of one system or a pair, and `ci` for each interval."""
    resampling = with_defaults(options)
    scorers = list(dict.fromkeys(map(experiment.scorer, metrics)))
    if not scorers:
        raise ValueError("metrics is empty; name at least one, such as 'ser'")
    if not by and (bins is not None or quantiles is not None):
        cut = option("quantiles" if bins is None else "bins")
        raise InputError(f"{cut} cuts a numeric label; name one, as in ", option("by", "length"))
    several = len(experiment.systems) > 1
    if baseline is not None and not several:
        raise ValueError(f"{option('baseline')} needs another system to test against it")
    findings = Findings(experiment, resampling, by, [], as_name(baseline))
    for scorer in scorers:
        scores = Scores(scorer, experiment.results(scorer), list(hints(experiment, scorer)))
        findings.scores.append(scores)
        for hint in scores.hints:
            warn(hint)
    ranked = ranked or summary or baseline is not None
    if by or ci or ranked or (several and _can_test()):
        with siblings.stats.sharing_draws():
            for scores in findings.scores:
                _add_tests(findings, scores, ranked, ci)
                if by:
                    scores.breakdown = experiment.breakdown(
                        by,
                        scores.scorer,
                        bins=bins,
                        quantiles=quantiles,
                        baseline=baseline,
                        **resampling,
                    )
    findings.summary = findings.summarize() if summary else None
    return findings


def _add_tests(findings: Findings, scores: Scores, ranked: bool, ci: bool) -> None:
    experiment, options, scorer = findings.experiment, findings.resampling, scores.scorer
    systems = experiment.systems
    if list(experiment.corpus.sources.values()) == [0, 1] and len(findings.scores) == 1:
        scores.comparison = experiment.compare(systems[0], systems[1], scorer, **options)
    if ranked or (len(systems) > 1 and not scores.comparison):
        scores.ranking = experiment.rank(scorer, baseline=findings.baseline, **options)
        rows = scores.ranking.records()
        found = {row["system"]: (row["rate"], row["ci_low"], row["ci_high"]) for row in rows}
    else:
        found = {name: experiment.interval(name, scorer, **options) for name in systems if ci}
    for name, (point, low, high) in found.items():
        bounds = {"point": point, "lo": low, "hi": high}
        scores.intervals[name] = {"statistic": options["statistic"], **bounds}


def _can_test() -> bool:
    try:
        siblings.load(siblings.STATS, "testing the differences between systems")
    except ImportError as error:
        if siblings.is_installed(siblings.STATS):
            raise
        warn(str(error))
        return False
    return True


def _above(scores: Scores, subjects: list[str], limit: float) -> Iterator[str]:
    for name in subjects:
        if not (rate := scores.results[name].micro) <= limit:
            state = f"{rate:.6g}, above" if rate >= 0 else "undefined, so not within"
            yield f"{name}: micro {scores.title} is {state} {limit:g}"


def _worse(scores: Scores, subjects: list[str], baseline: str | None) -> Iterator[str]:
    """The first system must not lose to any other; with a baseline, none may lose to that."""
    held = subjects[:1] if baseline is None else [name for name in subjects if name != baseline]
    for pair in scores.comparisons():
        better, worse = (pair["a"], pair["b"]) if pair["delta"] < 0 else (pair["b"], pair["a"])
        if pair["significant"] and worse in held:
            yield f"{worse} is significantly worse than {better} in {scores.title}"
