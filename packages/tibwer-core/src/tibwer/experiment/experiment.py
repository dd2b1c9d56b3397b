"""`Experiment`: several systems on one set of references, and all that can be asked of them."""

import copy
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.checks import check_files, check_marks, check_order
from tibwer.experiment.findings import (
    Findings,
    FindingsOptions,
    Metrics,
    Resampling,
    Vocabulary,
    gather,
)
from tibwer.model import siblings
from tibwer.model.arguments import (
    Argument,
    Reference,
    References,
    Selection,
    as_argument,
    selected_rows,
)
from tibwer.model.errors import check_options, nearest, option, warn
from tibwer.model.result import Result
from tibwer.model.siblings import stats
from tibwer.read.corpus import Corpus, read_files
from tibwer.read.options import FilePath, ReadKeywords, Source
from tibwer.read.python import Labels, Systems, corpus_from_python
from tibwer.scoring.edits import Edits
from tibwer.scoring.engine import Engine, announce
from tibwer.scoring.metrics import SHARED_SETTINGS, Metric, named_record
from tibwer.scoring.options import (
    ExperimentOptions,
    Options,
    check_keywords,
    checked_options,
    split_options,
)
from tibwer.scoring.plan import Plan
from tibwer.scoring.scorer import AnyMetric, Scorer, scorer_of
from tibwer.text.segmenters import Characters, Segmenter, Syllables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    import tibwer_stats
    from tibwer.alignment.lines import Line
    from tibwer_stats import Breakdown, Ranking, Summary, Table

T = TypeVar("T")

_READING = tuple(ReadKeywords.__annotations__)
_SCORING = tuple(ExperimentOptions.__annotations__)


class ExperimentReadOptions(ReadKeywords, ExperimentOptions, total=False):
    """The keywords of `Experiment.read`: those of `read_corpus` and of `Experiment`."""


class ProfileOptions(TypedDict, total=False):
    vocabulary: Vocabulary | None
    top_confusions: int | None


class AnalysisOptions(TypedDict, total=False):
    baseline: str | None
    min_systems: int | None
    terms: Iterable[str] | None
    top: int


class Experiment:
    """Several systems on one set of references. Everything is computed once, and remembered.

    `systems` maps each name to its predictions, or is one system's. `labels` maps a name such as
    "speaker" to a label for each sentence. The options are those of `Scorer`, for every metric, and
    `dictionary`, `model` and `cache`, for the metrics that take them.

    >>> experiment = Experiment({"base": ["ཀ་ག", "ང"], "tuned": ["ཀ་ཁ", "ང"]}, ["ཀ་ཁ", "ང"])
    >>> experiment.result("base", "ser").macro, experiment.select([1]).result("base").macro
    (0.25, 0.0)
    """

    corpus: Corpus

    def __init__(
        self,
        systems: Systems,
        references: References,
        *,
        labels: Mapping[str, Labels] | None = None,
        ids: Labels | None = None,
        **options: Unpack[ExperimentOptions],
    ) -> None:
        fixed = _fixed(options, _SCORING, "an experiment")
        corpus = corpus_from_python(systems, references, {} if labels is None else labels, ids)
        if "markup" not in options:
            check_marks(corpus)
        self._start(corpus, fixed)

    @classmethod
    def read(
        cls,
        predictions: Source | Iterable[Source],
        references: Source | None = None,
        **options: Unpack[ExperimentReadOptions],
    ) -> Self:
        """Read files, folders, or tables of pandas, polars, Arrow or datasets.

        The options are those of `read_corpus` and of `Experiment`.
        """
        scoring = _fixed(options, (*_READING, *_SCORING), "Experiment.read")
        reading = {key: value for key, value in options.items() if key in _READING}
        if isinstance(normalize := options.get("normalize"), Mapping):
            reading.setdefault("wylie_ignore", normalize.get("ignore"))
        corpus = read_files(predictions, references, **reading)
        scoring["markup"] = corpus.markup
        is_cut = bool(corpus.excerpts or options.get("locate"))
        if is_cut:  # where we cut, nothing predicted is free
            scoring.setdefault("empty_references", "count")
        experiment = cls.__new__(cls)
        experiment._start(corpus, scoring)
        vote = options.get("consensus")
        check_files(experiment.corpus, bool(options.get("input_format")), not vote)
        if not (is_cut or options.get("trust_order")):
            check_order(experiment.corpus)
        if vote:
            experiment._take_vote("ser" if vote is True else cast(Metric, vote))
        elif "markup" not in options:
            check_marks(experiment.corpus)
        if (path := options.get("corrections")) is not None:
            from tibwer.read.corrections import corrected

            experiment.corpus = corrected(experiment.corpus, os.fspath(path))
        for caveat in corpus.caveats:
            warn(caveat)
        return experiment

    def _start(self, corpus: Corpus, options: Mapping[str, Any]) -> None:
        self.corpus = corpus
        self._options, self._shared = split_options(options)
        self._scorers: list[tuple[AnyMetric, Scorer]] = []
        self._memory: dict[Hashable, Any] = {}
        self._is_quiet = False
        self._part_of: tuple[Experiment, NDArray[np.intp]] | None = None
        if corpus.excerpts:
            from tibwer.experiment.cutting import Cutter

            self._cutter = Cutter()
            by_syllable = scorer_of(Plan(Syllables(), Options(**self._options)))
            self.corpus = self._cutter.corpus(corpus, by_syllable)

    def _take_vote(self, metric: Metric) -> None:
        """Put the consensus of the systems in the place of the references."""
        scorer = self.scorer(metric)
        siblings.load(siblings.STATS, option("consensus", True))
        voted = stats.consensus({n: self.predictions(n, scorer) for n in self.systems}, scorer)
        fields, breaks = dict(self.corpus.fields), dict(self.corpus.breaks)
        fields.pop(None, None)  # those of the system that stood in
        breaks.pop(None, None)
        self.corpus = replace(self.corpus, references=list(voted), fields=fields, breaks=breaks)

    @property
    def systems(self) -> list[str]:
        """The names of the systems."""
        return list(self.corpus.systems)

    @property
    def subjects(self) -> list[str]:
        """The systems under study, as against the baselines that further files brought."""
        return [name for name in self.systems if name not in self.corpus.baselines]

    def __len__(self) -> int:
        return len(self.corpus.ids)

    def __repr__(self) -> str:
        return f"<Experiment of {len(self)} {self.corpus.noun}s: {', '.join(self.systems)}>"

    def scorer(self, metric: AnyMetric = "ser") -> Scorer:
        """Return the scorer of a metric, with this experiment's options.

        A `Scorer` keeps its own.
        """
        record = None if isinstance(metric, Segmenter | Scorer) else named_record(metric)
        key: Any = record.name if record else metric
        for known, scorer in self._scorers:
            if scorer is key or (known == key if record else known is key):
                return scorer
        if not isinstance(metric, Scorer):
            shared = {k: v for k, v in self._shared.items() if record and k in record.shared}
            metric = Scorer(metric, **self._options, **shared)
        self._scorers.append((key, scorer_of(metric._plan.memoized(self.corpus.reading))))
        return self._scorers[-1][1]

    def predictions(self, system: str | None = None, metric: AnyMetric = "ser") -> Sequence[str]:
        """Return a system's text for each reference. The only system needs no name.

        A whole recording is cut for each metric by that metric's own alignment.
        """
        system, scorer = self._named(system), self.scorer(metric)
        if (excerpts := self.corpus.excerpts.get(system)) is None:
            return self._texts(system, self.corpus.systems[system], scorer)
        key = "predictions", system, scorer
        return self._remember(key, lambda: self._cutter.texts(excerpts, scorer))

    def references(self, metric: AnyMetric = "ser") -> Sequence[Reference]:
        """Return the references as a metric gets them.

        Only `whitespace` sees the fields of an STM.
        """
        return self._texts(None, self.corpus.references, self.scorer(metric))

    def _texts(self, side: str | None, texts: Sequence[T], scorer: Scorer) -> Sequence[T]:
        return self.corpus.fields.get(side, texts) if scorer._plan.record.sees_fields else texts

    def result(self, system: str | None = None, metric: AnyMetric = "ser") -> Result:
        """Return a system's result."""
        system = self._named(system)
        return self._results([system], self.scorer(metric))[system]

    def results(self, metric: AnyMetric = "ser") -> dict[str, Result]:
        """Return the result of every system."""
        return self._results(self.systems, self.scorer(metric))

    def edits(self, system: str | None = None, metric: AnyMetric = "ser") -> Edits:
        """Return the edits behind a system's result."""
        system, scorer = self._named(system), self.scorer(metric)

        def trace() -> Edits:
            edits = self._engine(scorer).edits(self._checked(system, scorer))
            self._announce(edits.result, scorer)
            return edits

        return self._remember(("edits", system, scorer), trace)

    def lines(self, system: str | None = None) -> "list[list[Line]]":
        """List for each page the lines that a system read, dropped or added, with their places.

        Where the rows are not pages, each is one line that was read.
        """
        from tibwer.experiment.layout import find_lines

        system = self._named(system)
        return self._remember(("lines", system), lambda: find_lines(self.corpus, system))

    def lines_read(self, system: str | None = None) -> Self:
        """Return the experiment on one system, without the lines that it dropped or added.

        Its edits are the misreadings, with no fault of layout among them.
        """
        if self.corpus.noun != "page":
            return self
        from tibwer.experiment.layout import without_faults

        def leave_out() -> Any:
            if (corpus := without_faults(self.corpus, name, self.lines(name))) is None:
                return self
            part = copy.copy(self)
            part.corpus, part._memory, part._part_of = corpus, {}, None
            part._is_quiet = True  # a page that was dropped whole is no empty reference to warn of
            return part

        name = self._named(system)
        return cast(Self, self._remember(("lines read", name), leave_out))

    def label(self, name: str, metric: AnyMetric = "ser") -> list[Any]:
        """Return each sentence's label of that name. "length" is `lengths`, unless it is one."""
        if name == "length" and name not in self.corpus.labels:
            return list(self.lengths(metric).tolist())
        return list(self.corpus.label(name))

    def lengths(self, metric: AnyMetric = "ser") -> NDArray[np.int32]:
        """Count the units in each reference: the most, where systems chose other alternatives."""
        results = self.results(metric).values()
        longest: NDArray[np.int32] = np.max([r.counts.reference_length for r in results], axis=0)
        return longest

    def select(self, mask_or_indices: Selection) -> Self:
        """Return the experiment on some of its sentences. What was scored is not scored again."""
        rows = selected_rows(mask_or_indices, len(self))
        part = copy.copy(self)
        part.corpus, part._memory = self.corpus.select(rows.tolist()), {}
        part._part_of = self, rows
        return part

    def interval(
        self, system: str | None = None, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> tuple[float, float, float]:
        """Return a system's rate and the ends of its 95% interval.

        `cluster` names a label, such as the speaker, whose groups are resampled whole.
        """
        plan = self._resampling(options)
        return stats.estimate_rate(self.result(system, metric), plan).figures

    def compare(
        self, a: str, b: str, metric: AnyMetric = "ser", **options: Unpack[Resampling]
    ) -> dict[str, Any]:
        """Test whether two systems differ. A negative `delta` means that `a` is better."""
        plan, results = self._resampling(options), (self.result(a, metric), self.result(b, metric))
        return stats.compare_pair(*results, plan).named(a, b).as_dict()

    def rank(
        self,
        metric: AnyMetric = "ser",
        *,
        baseline: str | None = None,
        **options: Unpack[Resampling],
    ) -> "Ranking":
        """Order the systems, and test every two of them, or each against `baseline`."""
        plan, baseline = self._resampling(options), _as_name(baseline)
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
        plan, baseline = self._resampling(options), _as_name(baseline)
        order = self.corpus.label_orders.get(by, ())
        slicing = stats.Slicing(self.label(by, metric), order, bins, quantiles)
        results = self.results(metric) if len(self.systems) > 1 else self.result(None, metric)
        cuts = repr((bins, quantiles, baseline))
        key = "breakdown", by, self.scorer(metric), cuts, *options.items()
        return self._remember(key, lambda: stats.break_down(results, slicing, plan, baseline))

    def profile(
        self,
        system: str | None = None,
        level: AnyMetric = "char",
        **options: Unpack[ProfileOptions],
    ) -> dict[str, Any]:
        """Describe the kinds of error that a system makes, with the keys of `error_profile`."""
        scorer, read = self.scorer(level), self.lines_read(system)
        texts = read.predictions(system, scorer), read.references(scorer)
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
        return gather(self, metrics, options)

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

    def _resampling(self, options: Resampling) -> "tibwer_stats.Scheme":
        check_options(options, Resampling.__annotations__, "the statistics")
        given: dict[str, Any] = dict(options)
        cluster = given.pop("cluster", None)
        groups = None if cluster is None else self.label(cluster)
        return stats.Scheme(groups, noun=self.corpus.noun, **given)

    def _results(self, systems: list[str], scorer: Scorer) -> dict[str, Result]:
        found = {
            system: self._known_result(system, scorer)
            for system in systems
            if ("result", system, scorer) not in self._memory
        }
        new = [system for system, result in found.items() if result is None]
        if new:
            scored = self._engine(scorer).results([self._checked(system, scorer) for system in new])
            found |= {name: self._announce(r, scorer) for name, r in zip(new, scored, strict=True)}
        self._memory |= {("result", system, scorer): result for system, result in found.items()}
        return {system: self._memory["result", system, scorer] for system in systems}

    def _references(self, scorer: Scorer) -> Argument:
        references = as_argument(self.references(scorer), "references")
        return references._replace(place=self.corpus.place)

    def _announce(self, result: Result, scorer: Scorer) -> Result:
        return result if self._is_quiet else announce(result, self._references(scorer))

    def _engine(self, scorer: Scorer) -> Engine:
        return self._remember(
            ("engine", scorer), lambda: Engine(scorer._plan, self._references(scorer))
        )

    def _checked(self, system: str, scorer: Scorer) -> Sequence[str]:
        return as_argument(self.predictions(system, scorer), "predictions").texts()

    def _known_result(self, system: str, scorer: Scorer) -> Result | None:
        if (edits := self._memory.get(("edits", system, scorer))) is not None:
            return edits.result  # type: ignore[no-any-return]
        known: Result | None = self._memory.get(("result", system, scorer))
        if known is None and self._part_of:
            whole, rows = self._part_of
            known = whole._known_result(system, scorer)
            return known and known.select(rows)
        return known

    def _remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = compute()
        found: T = self._memory[key]
        return found

    def _named(self, system: str | None) -> str:
        if system is None and len(self.systems) == 1:
            return self.systems[0]
        if system is None:
            raise ValueError(f"name one of the systems: {', '.join(self.systems)}")
        if str(system) not in self.corpus.systems:
            raise ValueError(f"there is no system {system!r}; {nearest(system, self.systems)}")
        return str(system)


def _fixed(options: Mapping[str, Any], known: Sequence[str], of: str) -> dict[str, Any]:
    """Check and copy the options of scoring, so that every metric gets the same, however late."""
    check_keywords(options, known, of)
    own, others = split_options(options)
    checked = checked_options(own)
    Plan(Characters(), checked)  # which checks the normalisation and the settings
    shared = {key: value for key, value in others.items() if key in SHARED_SETTINGS}
    return {key: getattr(checked, key) for key in own} | shared


def _as_name(baseline: object) -> str | None:
    """Convert a baseline to a system's name, as it may be given as the number of a checkpoint."""
    return None if baseline is None else str(baseline)


def _frozen(value: object) -> object:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


def read_corpus(
    predictions: Source | Iterable[Source],
    references: Source | None = None,
    **options: Unpack[ReadKeywords],
) -> Corpus:
    """Read and pair files or folders as the command does; its flags are these keywords.

    Without `references`, the first of `predictions` is a table or a folder that holds them too.
    `label_column` names further columns to keep, such as a speaker or a dialect, and `labels` a
    table of them to join by id. With several `ref_column`s, a sentence may match any of them.
    Matches of `wylie_ignore` are removed from Wylie before it is converted, which would disguise a
    tag. `regions` are the types of region to keep of PAGE-XML and ALTO. Under `markup="derge"`, an
    e-text is cut at its page marks to pair with pages. `split` says how a recording's prediction
    is cut to fit the references, and `locate` finds each page in an e-text or a folder of them.
    `compare` names baselines, and `name` maps systems to new names. `consensus` is True or a metric
    to vote by, in place of references. `corrections` is the audit's CSV, to mend them by.
    `trust_order` scores rows that seem to be out of step.
    """
    check_options(options, _READING, "read_corpus")
    corpus = Experiment.read(predictions, references, **options).corpus
    systems = {name: list(texts) for name, texts in corpus.systems.items()}
    return replace(corpus, references=list(corpus.references), systems=dict(systems))
