"""Holds all that was asked of an experiment, for the command and the report to show."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict, cast

from tibwer.experiment.checks import surprises
from tibwer.model import siblings
from tibwer.model.errors import InputError, check_options, option, warn
from tibwer.model.result import Result
from tibwer.model.settings import default_statistic
from tibwer.model.siblings import stats
from tibwer.scoring.scorer import AnyMetric, Scorer
from tibwer.text.segmenters import Segmenter

if TYPE_CHECKING:
    from tibwer.experiment.experiment import Experiment
    from tibwer_stats import Assessment, Summary, Table


Metrics: TypeAlias = AnyMetric | Iterable[AnyMetric]
Vocabulary: TypeAlias = Iterable[str] | Callable[[str], bool]


class Resampling(TypedDict, total=False):
    """The options of every interval and test. tibwer-stats has their defaults."""

    cluster: str | None
    statistic: Literal["macro", "micro"] | None
    n_iterations: int
    seed: int | None
    interval: Literal["auto", "percentile", "bca", "jackknife"]


_RESAMPLING = tuple(Resampling.__annotations__)


class FindingsOptions(Resampling, total=False):
    """What `Experiment.findings` can be asked for."""

    baseline: str | None
    by: str | None
    bins: Sequence[float] | None
    quantiles: int | None
    ci: bool
    ranked: bool
    summary: bool
    profile: AnyMetric | None
    vocabulary: Vocabulary | None
    analysis: str | Iterable[str]
    terms: Iterable[str] | None


class LineFaults(NamedTuple):
    """How many lines a system dropped and added, and its micro rate on those that it read."""

    dropped: int
    added: int
    micro: float


@dataclass(eq=False, repr=False)
class Scores:
    """Every system under one metric, with whichever statistics were asked for."""

    scorer: Scorer
    results: dict[str, Result]
    hints: list[str]
    """What was warned of about the texts, for a reader who did not see the warnings."""
    assessment: "Assessment | None" = None
    lines: dict[str, LineFaults] = field(default_factory=dict)
    """For each system, if the rows are pages."""
    noun: str = "sentence"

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
    def is_ranked(self) -> bool:
        return bool(self.assessment and self.assessment.ranking)

    @property
    def order(self) -> list[str]:
        """The systems, best first."""
        if self.assessment and self.is_ranked:
            return self.assessment.order
        statistic = default_statistic(self.scorer.settings)
        rates = {name: getattr(result, statistic) for name, result in self.results.items()}
        return sorted(rates, key=lambda name: math.inf if math.isnan(rates[name]) else rates[name])

    @property
    def caveats(self) -> list[str]:
        return self.hints + self.result_caveats(warned=True)

    def result_caveats(self, *, warned: bool) -> list[str]:
        """List the results' caveats, each with its systems unless it concerns them all.

        `warned` includes those that were also warnings.
        """
        concerned: dict[str, list[str]] = {}
        for name, result in self.results.items():
            for caveat in result._caveats(self.noun):
                if warned or caveat not in result._notes:
                    concerned.setdefault(caveat, []).append(name)
        return [
            caveat if len(names) == len(self.results) else f"{', '.join(names)}: {caveat}"
            for caveat, names in concerned.items()
        ]


@dataclass(eq=False, repr=False)
class Findings:
    """The results, statistics, profiles and analyses that `Experiment.findings` gathered."""

    experiment: "Experiment"
    scores: list[Scores]
    by: str | None = None
    cluster: str | None = None
    summary: "Summary | None" = None
    profiles: dict[str, dict[str, Any]] = field(default_factory=dict)
    analyses: dict[str, "Table"] = field(default_factory=dict)

    @property
    def noun(self) -> str:
        """What a row is called, such as "sentence" or "page"."""
        return self.experiment.corpus.noun

    @property
    def notes(self) -> list[str]:
        """What a reader should know of the files that was no warning, the coverage first."""
        corpus = self.experiment.corpus
        if corpus.coverage is None:
            return list(corpus.notes)
        volumes = len(set(corpus.labels["volume"]) - {""})
        whole = "the volume" if volumes == 1 else f"their {volumes} volumes"
        return [f"the pages cover {corpus.coverage:.1%} of {whole}", *corpus.notes]

    def failures(self, fail_above: float | None = None, fail_if_worse: bool = False) -> list[str]:
        """List the reasons why the gates fail. Baselines from further files are exempt."""
        subjects, found = self.experiment.subjects, []
        for scores in self.scores:
            for name in subjects:
                rate = scores.results[name].micro
                if fail_above is not None and not rate <= fail_above:
                    state = f"{rate:.6g}, above" if rate >= 0 else "undefined, so not within"
                    found.append(f"{name}: micro {scores.title} is {state} {fail_above:g}")
            if fail_if_worse and scores.assessment:
                found += scores.assessment.regressions(subjects)
        return found

    def caveats(self, *scores: Scores) -> list[str]:
        """List the caveats about the files and these scores. The statistics have their own."""
        corpus = self.experiment.corpus
        return [*corpus.caveats, *self.notes, *(c for some in scores for c in some.caveats)]

    def _repr_html_(self) -> str | None:
        return stats.findings_html(self) if siblings.is_installed(siblings.STATS) else None


def gather(experiment: "Experiment", metrics: Metrics, options: FindingsOptions) -> Findings:
    """Do the work of `Experiment.findings`."""
    check_options(options, FindingsOptions.__annotations__, "the findings")
    metrics = [metrics] if isinstance(metrics, str | Segmenter | Scorer) else metrics
    scorers = list(dict.fromkeys(map(experiment.scorer, metrics)))
    if not scorers:
        raise ValueError("metrics is empty; name at least one, such as 'ser'")
    analyses, tested = _analyses(options), _needs_tests(experiment, options)
    findings = Findings(experiment, [], options.get("by"), options.get("cluster"))
    for scorer in scorers:
        results, found = experiment.results(scorer), surprises(experiment, scorer)
        findings.scores.append(Scores(scorer, results, found, noun=findings.noun))
        for name in results if experiment.corpus.noun == "page" else ():
            kinds = Counter(line.kind for page in experiment.lines(name) for line in page)
            rate = experiment.lines_read(name).result(name, scorer).micro
            findings.scores[-1].lines[name] = LineFaults(kinds["dropped"], kinds["added"], rate)
        for hint in found:
            warn(hint)
    if tested:
        with stats.sharing_draws():
            for scores in findings.scores:
                scores.assessment = _assess(experiment, scores.scorer, len(scorers), options)
    if options.get("summary"):
        findings.summary = stats.Summary(findings)
    known = options.get("vocabulary")
    if level := options.get("profile") or (None if known is None else "syllable"):
        findings.profiles = {
            n: experiment.profile(n, level, vocabulary=known) for n in experiment.subjects
        }
    for name, own in analyses.items():
        findings.analyses[name] = experiment.analysis(name, scorers[0], **own)
    return findings


def _needs_tests(experiment: "Experiment", options: FindingsOptions) -> bool:
    """Tell whether findings need tibwer-stats, and refuse bad options before any scoring."""
    if not options.get("by") and (cut := _given(options, ("bins", "quantiles"))):
        remedy = "cuts a numeric label; name one, as in "
        raise InputError(f"{option(min(cut))} {remedy}", option("by", "length"))
    several = len(experiment.systems) > 1
    if options.get("baseline") is not None and not several:
        raise ValueError(f"{option('baseline')} needs another system to test against it")
    asked = [*_given(options, ("baseline", *_RESAMPLING))]
    asked += filter(options.get, ("by", "ci", "ranked", "summary"))
    if not asked and not several:
        return False
    purpose = option(asked[0]) if asked else "testing the differences between systems"
    try:
        siblings.load(siblings.STATS, purpose)
    except ImportError as error:
        if asked or siblings.is_installed(siblings.STATS):
            raise
        warn(str(error))
        return False
    experiment._resampling(_resampling(options))
    return True


def _assess(
    experiment: "Experiment", scorer: Scorer, metrics: int, options: FindingsOptions
) -> "Assessment":
    shared, baseline = _resampling(options), options.get("baseline")
    # Two files under one metric get tibetan-wer's comparison, and other systems a ranking.
    pair = metrics == 1 and len(experiment.systems) == 2 and bool(experiment.corpus.baselines)
    asked = options.get("ranked") or options.get("summary") or baseline is not None
    ranking = breakdown = None
    if asked or (len(experiment.systems) > 1 and not pair):
        ranking = experiment.rank(scorer, baseline=baseline, **shared)
    if by := options.get("by"):
        cut = _given(options, ("bins", "quantiles", "baseline"))
        breakdown = experiment.breakdown(by, scorer, **cut, **shared)
    # With nothing else to apply to, the options of resampling ask for an interval.
    ci = options.get("ci") or not (pair or ranking or breakdown)
    plan = experiment._resampling(shared)
    return stats.Assessment(experiment.results(scorer), plan, ranking, breakdown, ci=ci, pair=pair)


def _given(options: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: options[key] for key in keys if options.get(key) is not None}


def _resampling(options: Mapping[str, Any]) -> Resampling:
    return cast(Resampling, {key: options[key] for key in _RESAMPLING if key in options})


def _analyses(options: FindingsOptions) -> dict[str, dict[str, Any]]:
    """Return the analyses that were asked for, each with those of the options that it takes."""
    asked = options.get("analysis", ())
    names = [*([asked] if isinstance(asked, str) else asked), *_given(options, ["terms"])]
    return {name: _given(options, stats.analysis_options(name)) for name in names}
