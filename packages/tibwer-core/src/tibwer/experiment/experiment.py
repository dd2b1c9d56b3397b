"""The experiment as users meet it: read it, and ask it questions."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.findings import Findings, Scores
from tibwer.experiment.hints import hints
from tibwer.experiment.systems import SCORING, AnyMetric, ScoredSystems, checked_options
from tibwer.metrics.options import check_keywords
from tibwer.metrics.scorer import Scorer
from tibwer.model import siblings
from tibwer.model.errors import InputError, check_options, option, warn
from tibwer.model.siblings import stats
from tibwer.read.corpus import FilePath, read_corpus, read_lazily
from tibwer.text.segmenter import Segmenter

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tibwer_stats import Assessment, Breakdown, Plan, Ranking, Summary, Table

Metrics: TypeAlias = AnyMetric | Iterable[AnyMetric]
Vocabulary: TypeAlias = Iterable[str] | Callable[[str], bool]

_READING = tuple(inspect.signature(read_corpus).parameters)[2:]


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


class ProfileOptions(TypedDict, total=False):
    vocabulary: Vocabulary | None
    top_confusions: int | None


class AnalysisOptions(TypedDict, total=False):
    baseline: str | None
    min_systems: int | None
    terms: Iterable[str] | None
    top: int


class Experiment(ScoredSystems):
    """Systems, their references and labels. Everything is computed once, and then remembered.

    `systems` maps each name to its predictions, or is one system's. `labels` maps a name such as
    "speaker" to a label for each sentence. The options are those of `Scorer`, for every metric, and
    `dictionary`, `model` and `cache`, for the metrics that take them.

    >>> experiment = Experiment({"base": ["ཀ་ག", "ང"], "tuned": ["ཀ་ཁ", "ང"]}, ["ཀ་ཁ", "ང"])
    >>> experiment.result("base", "ser").macro, experiment.select([1]).result("base").macro
    (0.25, 0.0)
    """

    @classmethod
    def read(
        cls,
        predictions: FilePath | Iterable[FilePath],
        references: FilePath | None = None,
        **options: Any,
    ) -> Self:
        """Read files or folders. The options are those of `read_corpus` and of `Experiment`."""
        if hasattr(predictions, "columns"):
            raise TypeError("predictions is a table, not a file; pass its columns to Experiment")
        check_keywords(options, (*_READING, *SCORING), "Experiment.read")
        reading = {key: value for key, value in options.items() if key in _READING}
        if isinstance(normalize := options.get("normalize"), Mapping):
            reading.setdefault("wylie_ignore", normalize.get("ignore"))
        scoring = checked_options({key: value for key, value in options.items() if key in SCORING})
        experiment = cls.__new__(cls)
        corpus = read_lazily(predictions, references, **reading)
        experiment._start(corpus, {"markup": corpus.markup} | scoring)
        return experiment

    def label(self, name: str, metric: AnyMetric = "ser") -> list[Any]:
        """Return each sentence's label of that name. "length" is `lengths`, unless it is one."""
        if name == "length" and name not in self.corpus.labels:
            return list(self.lengths(metric).tolist())
        return super().label(name)

    def lengths(self, metric: AnyMetric = "ser") -> NDArray[np.int32]:
        """Count the units in each reference: the most, where systems chose other alternatives."""
        results = self.results(metric).values()
        longest: NDArray[np.int32] = np.max([r.counts.reference_length for r in results], axis=0)
        return longest

    def interval(
        self, system: str | None = None, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> tuple[float, float, float]:
        """Return a system's rate and the ends of its 95% interval.

        `cluster` names a label, such as the speaker, whose groups are resampled whole.
        """
        plan = self._plan(options)
        return stats.estimate_rate(self.result(system, metric), plan).figures

    def compare(
        self, a: str, b: str, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> dict[str, Any]:
        """Test whether two systems differ. A negative `delta` means that `a` is better."""
        plan, results = self._plan(options), (self.result(a, metric), self.result(b, metric))
        return stats.compare_pair(*results, plan).named(a, b).as_dict()

    def rank(
        self,
        metric: AnyMetric = "ser",
        *,
        baseline: str | None = None,
        **options: Unpack[Resampling],
    ) -> "Ranking":
        """Order the systems, and test every two of them, or each against `baseline`."""
        plan, baseline = self._plan(options), _as_name(baseline)
        key = "rank", self.scorer(metric), baseline, *options.items()
        return self._remember(key, lambda: stats.rank_systems(self.results(metric), plan, baseline))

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
        """Give the rates and tests within each value of the label `by`, which may be "length".

        A numeric label is cut after each of `bins`, or in `quantiles` equal shares.
        """
        plan, baseline = self._plan(options), _as_name(baseline)
        order = self.corpus.label_orders.get(by, ())
        slicing = stats.Slicing(self.label(by, metric), order, bins, quantiles)
        results = self.results(metric) if len(self.systems) > 1 else self.result(None, metric)
        key = (
            "breakdown",
            by,
            self.scorer(metric),
            repr((bins, quantiles, baseline)),
            *options.items(),
        )
        return self._remember(key, lambda: stats.break_down(results, slicing, plan, baseline))

    def profile(
        self,
        system: str | None = None,
        level: AnyMetric = "char",
        **options: Unpack[ProfileOptions],
    ) -> dict[str, Any]:
        """Describe the kinds of error that a system makes, with the keys of `error_profile`."""
        scorer = self.scorer(level)
        texts = self.predictions(system, scorer), self.corpus.references
        name = level if isinstance(level, str) else scorer.settings.metric
        return stats.profile_edits(scorer.edits(*texts, every_pair=True), name, **options)

    def analysis(
        self, name: str, metric: AnyMetric = "ser", **options: Unpack[AnalysisOptions]
    ) -> "Table":
        """Make a table that explains the errors.

        - "diff": what each system fixed and broke, against the system `baseline`.
        - "audit": the references that are probably wrong, since the systems agree on other text.
        - "units": the accuracy of each unit, and what it became.
        - "terms": recall and precision of the strings in `terms`.
        - "health": the outputs that failed as a whole, and the rate without them.
        """
        check_options(options, stats.analysis_options(name), f"the analysis {name}")
        scorer = self.scorer(metric)
        given = {key: _frozen(value) for key, value in options.items()}
        key = "analysis", name, scorer, *given.items()
        return self._remember(key, lambda: stats.ANALYSES[name](self, scorer, **given))

    def findings(self, metrics: Metrics = "ser", **options: Unpack[FindingsOptions]) -> Findings:
        """Gather all that the command would print, for `format_findings`.

        `ci` adds intervals, `ranked` a ranking even of one system or a pair, and `summary` one
        table for a paper. `profile` is the level of an error profile, and `analysis` names
        analyses, which use the first metric. The other options are those of `breakdown`.
        """
        check_options(options, FindingsOptions.__annotations__, "the findings")
        metrics = [metrics] if isinstance(metrics, str | Segmenter | Scorer) else metrics
        scorers = list(dict.fromkeys(map(self.scorer, metrics)))
        if not scorers:
            raise ValueError("metrics is empty; name at least one, such as 'ser'")
        analyses, tested = _analyses(options), self._needs_tests(options)
        findings = Findings(self, [], options.get("by"), options.get("cluster"))
        for scorer in scorers:
            findings.scores.append(Scores(scorer, self.results(scorer), hints(self, scorer)))
            for hint in findings.scores[-1].hints:
                warn(hint)
        if tested:
            with stats.sharing_draws():
                for scores in findings.scores:
                    scores.assessment = self._assess(scores.scorer, len(scorers), options)
        if options.get("summary"):
            findings.summary = stats.Summary(findings)
        known = options.get("vocabulary")
        if level := options.get("profile") or (None if known is None else "syllable"):
            findings.profiles = {n: self.profile(n, level, vocabulary=known) for n in self.subjects}
        for name, own in analyses.items():
            findings.analyses[name] = self.analysis(name, scorers[0], **own)
        return findings

    def summary(self, metrics: Metrics = "ser", **options: Unpack[FindingsOptions]) -> "Summary":
        """Make one table for a paper: the systems by metrics, and by slices if `by` is given."""
        return stats.Summary(self.findings(metrics, **options | {"ranked": True}))

    def plot(
        self,
        path: FilePath | None = None,
        metrics: Metrics = "ser",
        **options: Unpack[FindingsOptions],
    ) -> "Figure":
        """Draw the `summary` with matplotlib, and write it to a `path` as PDF, SVG or PNG."""
        return stats.plot_summary(self.summary(metrics, **options), path)

    def write_report(
        self,
        path: FilePath,
        metrics: Metrics = ("ser", "cer"),
        *,
        media: str | None = None,
        max_sentences: int | None = None,
        title: str | None = None,
        **options: Unpack[FindingsOptions],
    ) -> None:
        """Write the findings as one HTML file that needs no network."""
        report = stats.Report(self, path, media, max_sentences, title)
        report.write(self.findings(metrics, **options | {"ranked": True}))

    def _plan(self, options: Resampling) -> "Plan":
        check_options(options, _RESAMPLING, "the statistics")
        given: dict[str, Any] = dict(options)
        cluster = given.pop("cluster", None)
        groups = None if cluster is None else self.label(cluster)
        return stats.Plan(groups, noun=self.corpus.noun, **given)

    def _needs_tests(self, options: FindingsOptions) -> bool:
        """Tell whether findings need tibwer-stats, and refuse bad options before any scoring."""
        if not options.get("by") and (cut := _given(options, ("bins", "quantiles"))):
            remedy = "cuts a numeric label; name one, as in "
            raise InputError(f"{option(min(cut))} {remedy}", option("by", "length"))
        several = len(self.systems) > 1
        if options.get("baseline") is not None and not several:
            raise ValueError(f"{option('baseline')} needs another system to test against it")
        asked = [*_given(options, ("baseline", *_RESAMPLING))]
        asked += filter(options.get, ("by", "ci", "ranked", "summary"))
        if not asked and not several:
            return False
        purpose = option(asked[0]) if asked else "testing the differences between systems"
        try:
            siblings.require(siblings.STATS, purpose)
        except ImportError as error:
            if asked or siblings.is_installed(siblings.STATS):
                raise
            warn(str(error))
            return False
        self._plan(_resampling(options))
        return True

    def _assess(self, scorer: Scorer, metrics: int, options: FindingsOptions) -> "Assessment":
        shared, baseline = _resampling(options), options.get("baseline")
        # Two files under one metric get tibetan-wer's comparison, and other systems a ranking.
        pair = metrics == 1 and list(self.corpus.sources.values()) == [0, 1]
        asked = options.get("ranked") or options.get("summary") or baseline is not None
        ranking = breakdown = None
        if asked or (len(self.systems) > 1 and not pair):
            ranking = self.rank(scorer, baseline=baseline, **shared)
        if by := options.get("by"):
            cut = _given(options, ("bins", "quantiles", "baseline"))
            breakdown = self.breakdown(by, scorer, **cut, **shared)
        # With nothing else to apply to, the options of resampling ask for an interval.
        ci = options.get("ci") or not (pair or ranking or breakdown)
        plan = self._plan(shared)
        return stats.Assessment(self.results(scorer), plan, ranking, breakdown, ci=ci, pair=pair)


def _given(options: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: options[key] for key in keys if options.get(key) is not None}


def _resampling(options: Mapping[str, Any]) -> Resampling:
    return cast(Resampling, {key: options[key] for key in _RESAMPLING if key in options})


def _analyses(options: FindingsOptions) -> dict[str, dict[str, Any]]:
    """Return the analyses that were asked for, each with those of the options that it takes."""
    asked = options.get("analysis", ())
    names = [*([asked] if isinstance(asked, str) else asked), *_given(options, ["terms"])]
    return {name: _given(options, stats.analysis_options(name)) for name in names}


def _as_name(baseline: object) -> str | None:
    """Convert a baseline to a system's name, as it may be given as the number of a checkpoint."""
    return None if baseline is None else str(baseline)


def _frozen(value: object) -> object:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else value
