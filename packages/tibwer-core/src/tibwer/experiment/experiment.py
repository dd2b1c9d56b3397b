"""The experiment as users meet it: read it, and ask it questions."""

import inspect
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, Unpack

from tibwer.experiment.findings import Findings, gather
from tibwer.experiment.statistics import Statistics
from tibwer.experiment.systems import SCORING, fixed_options
from tibwer.model import siblings
from tibwer.model.errors import check_options, nearest
from tibwer.read.corpus import Corpus, read_files
from tibwer.read.options import FilePath, ReadKeywords
from tibwer.scoring.options import check_keywords
from tibwer.scoring.scorer import AnyMetric, Scorer
from tibwer.text.segmenters import Segmenter

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tibwer_stats import Summary, Table

_READING = tuple(ReadKeywords.__annotations__)


class Experiment(Statistics):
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
        scoring = fixed_options({key: value for key, value in options.items() if key in SCORING})
        experiment = cls.__new__(cls)
        corpus = read_files(predictions, references, **reading)
        experiment._start(corpus, {"markup": corpus.markup} | scoring)
        return experiment

    def profile(
        self, system: str | None = None, level: AnyMetric = "char", **options: Any
    ) -> dict[str, Any]:
        """What kinds of error a system makes. The options and keys are `error_profile`'s."""
        scorer = self.scorer(level)
        texts = self.predictions(system, scorer), self.corpus.references
        name = level if isinstance(level, str) else scorer.settings.metric
        return siblings.stats.profile_edits(scorer.edits(*texts, every_pair=True), name, **options)

    def analysis(self, name: str, metric: AnyMetric = "ser", **options: Any) -> "Table":
        """A table that explains the errors. Needs tibwer-stats.

        - "diff": what each system fixed and broke, against the system `baseline`.
        - "audit": the references that are probably wrong, since the systems agree on other text.
        - "units": the accuracy of each unit, and what it became.
        - "terms": recall and precision of the strings in `terms`.
        - "health": the outputs that failed as a whole, and the rate without them.
        """
        check_options(options, _options_of(name), f"the analysis {name}")
        scorer = self.scorer(metric)
        given = {key: _frozen(value) for key, value in options.items()}
        key = "analysis", name, scorer, *given.items()
        return self._remember(key, lambda: siblings.stats.ANALYSES[name](self, scorer, **given))

    def findings(
        self,
        metrics: AnyMetric | Iterable[AnyMetric] = "ser",
        *,
        profile: AnyMetric | None = None,
        vocabulary: Any = None,
        analysis: str | Iterable[str] = (),
        terms: Iterable[str] | None = None,
        **options: Any,
    ) -> Findings:
        """All that the command would print, for `format_findings`.

        `by` breaks the rates down by a label, `ci` adds intervals, and `profile` is the level of an
        error profile. `analysis` names analyses, which use the first metric.
        The other options are those of `rank`.
        """
        metrics = [metrics] if isinstance(metrics, str | Segmenter | Scorer) else metrics
        names = [analysis] if isinstance(analysis, str) else list(analysis)
        known = {name: _options_of(name) for name in names + ["terms"] * (terms is not None)}
        findings = gather(self, metrics, **options)
        for name in self.subjects if profile else ():
            findings.profiles[name] = self.profile(name, profile or "char", vocabulary=vocabulary)
        offered = {"baseline": options.get("baseline"), "terms": terms}
        for name, keys in known.items():
            own = {key: offered[key] for key in keys if offered.get(key) is not None}
            findings.analyses[name] = self.analysis(name, findings.scores[0].scorer, **own)
        return findings

    def summary(
        self, metrics: AnyMetric | Iterable[AnyMetric] = "ser", **options: Any
    ) -> "Summary":
        """One table for a paper: the systems by metrics, and by slices if `by` names a label.

        The options are those of `breakdown`.
        """
        return self.findings(metrics, ranked=True, **options).summarize()

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        metrics: AnyMetric | Iterable[AnyMetric] = "ser",
        **options: Any,
    ) -> "Figure":
        """The `summary` as a matplotlib figure, written to `path` as PDF, SVG or PNG if given."""
        return siblings.stats.plot_summary(self.summary(metrics, **options), path)

    def write_report(
        self,
        path: str | os.PathLike[str],
        metrics: AnyMetric | Iterable[AnyMetric] = ("ser", "cer"),
        **options: Any,
    ) -> None:
        """Write one HTML file that needs no network.

        The options are `title`, `max_sentences` and those of `findings`.
        """
        siblings.stats.report_experiment(self, path, metrics, **options)


def _options_of(analysis: str) -> list[str]:
    if analysis not in siblings.stats.ANALYSES:
        raise ValueError(
            f"unknown analysis {analysis!r}; {nearest(analysis, siblings.stats.ANALYSES)}"
        )
    return list(inspect.signature(siblings.stats.ANALYSES[analysis]).parameters)[2:]


def _frozen(value: object) -> object:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


def read_corpus(
    predictions: FilePath | Iterable[FilePath],
    references: FilePath | None = None,
    **options: Unpack[ReadKeywords],
) -> Corpus:
    """Read and pair files or folders as the command does; its flags are these keywords.

    Without `references`, the first of `predictions` is a table or a folder that holds them too.
    `label_column` names further columns to keep, such as a speaker or a dialect, and `labels` a
    table of them to join by id. With several `ref_column`s, a sentence may match any of them.
    Matches of `wylie_ignore` are removed from Wylie before it is converted, which would disguise a
    tag. `regions` are the types of region to keep of PAGE-XML and ALTO. Under `markup="derge"`, an
    e-text is cut at its page marks to pair with pages. `split` says how a recording's prediction
    is cut to fit the references, and `locate` finds each page in the references' one text.
    """
    check_options(options, _READING, "read_corpus")
    corpus = Experiment.read(predictions, references, **options).corpus
    systems = {name: list(texts) for name, texts in corpus.systems.items()}
    return replace(corpus, references=list(corpus.references), systems={**systems})
