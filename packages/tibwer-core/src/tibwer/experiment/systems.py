"""The systems of an experiment, each scored once."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.given import Column, Systems, make_corpus
from tibwer.metrics.edits import Edits
from tibwer.metrics.options import OPTIONS, Options, check_keywords, split_options
from tibwer.metrics.records import SHARED_SETTINGS, Level, Metric, named_record
from tibwer.metrics.scorer import Scorer
from tibwer.model.errors import InputError, nearest, option
from tibwer.model.inputs.selection import Selection, selected_rows
from tibwer.model.inputs.texts import Texts
from tibwer.model.result import Result
from tibwer.read.corpus import Corpus
from tibwer.read.uncut import recut
from tibwer.text.segmenter import Segmenter

AnyMetric: TypeAlias = Metric | Level | Segmenter | Scorer

T = TypeVar("T")

SCORING = (*OPTIONS, *SHARED_SETTINGS)


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """An experiment's options as they are now: every metric must get the same, however late."""
    check_keywords(options, SCORING, "an experiment")
    own, shared = split_options(options)
    fixed = vars(Options(**own))
    Scorer("cer", **fixed)
    return {key: fixed[key] for key in own} | shared


class ScoredSystems:
    """The part of `Experiment` that holds the texts and remembers what was computed from them."""

    corpus: Corpus

    def __init__(
        self,
        systems: Systems,
        references: Texts,
        *,
        labels: Mapping[str, Column] | None = None,
        ids: Column | None = None,
        **options: Any,
    ) -> None:
        labels, options = {} if labels is None else labels, checked_options(options)
        self._start(make_corpus(systems, references, labels, ids), options)

    def _start(self, corpus: Corpus, options: Mapping[str, Any]) -> None:
        self.corpus = corpus
        self._options, self._shared = split_options(options)
        self._scorers: list[tuple[AnyMetric, Scorer]] = []
        self._memory: dict[Hashable, Any] = {}
        self._part_of: tuple[ScoredSystems, NDArray[np.intp]] | None = None

    @property
    def systems(self) -> list[str]:
        """The names of the systems."""
        return list(self.corpus.systems)

    @property
    def subjects(self) -> list[str]:
        """The systems under study, as against the baselines that further files brought."""
        return [name for name, source in self.corpus.sources.items() if source == 0]

    def __len__(self) -> int:
        return len(self.corpus.ids)

    def __repr__(self) -> str:
        return f"<Experiment of {len(self)} sentences: {', '.join(self.systems)}>"

    def scorer(self, metric: AnyMetric = "ser") -> Scorer:
        """The scorer of a metric, with this experiment's options. A `Scorer` keeps its own."""
        record = None if isinstance(metric, Segmenter | Scorer) else named_record(metric)
        key: Any = record.name if record else metric
        for known, scorer in self._scorers:
            if scorer is key or (known == key if record else known is key):
                return scorer
        if not isinstance(metric, Scorer):
            shared = {k: v for k, v in self._shared.items() if record and k in record.shared}
            metric = Scorer(metric, **self._options, **shared)
        self._scorers.append((key, metric._for_experiment(self.corpus.reading)))
        return self._scorers[-1][1]

    def predictions(self, system: str | None = None, metric: AnyMetric = "ser") -> Sequence[str]:
        """A system's text for each reference. The only system needs no name.

        A whole recording is cut for each metric by that metric's own alignment.
        """
        system, scorer = self._named(system), self.scorer(metric)
        texts = self.corpus.systems[system]
        return self._remember(("predictions", system, scorer), lambda: recut(texts, scorer))

    def result(self, system: str | None = None, metric: AnyMetric = "ser") -> Result:
        """A system's result."""
        system = self._named(system)
        return self._results([system], self.scorer(metric))[system]

    def results(self, metric: AnyMetric = "ser") -> dict[str, Result]:
        """The result of every system."""
        return self._results(self.systems, self.scorer(metric))

    def edits(self, system: str | None = None, metric: AnyMetric = "ser") -> Edits:
        """The edits behind a system's result."""
        system, scorer = self._named(system), self.scorer(metric)
        return self._remember(
            ("edits", system, scorer),
            lambda: scorer.edits(self.predictions(system, scorer), self.corpus.references),
        )

    def label(self, name: str) -> list[Any]:
        """Each sentence's label of that name."""
        if name not in self.corpus.labels:
            known = f"{nearest(name, self.corpus.labels)}, or " if self.corpus.labels else ""
            raise InputError(
                f"the experiment has no label {name!r}; {known}read its column with ",
                option("label_column"),
            )
        return list(self.corpus.labels[name])

    def select(self, mask_or_indices: Selection) -> Self:
        """The experiment on some of its sentences. What was scored is not scored again."""
        rows = selected_rows(mask_or_indices, len(self))
        part = copy.copy(self)
        part.corpus, part._memory = self.corpus.select(rows.tolist()), {}
        part._part_of = self, rows
        return part

    def _results(self, systems: list[str], scorer: Scorer) -> dict[str, Result]:
        found = {
            system: self._known_result(system, scorer)
            for system in systems
            if ("result", system, scorer) not in self._memory
        }
        new = [system for system, result in found.items() if result is None]
        texts = [self.predictions(system, scorer) for system in new]
        scored = dict(zip(new, scorer._each_system(texts, self.corpus.references), strict=True))
        for system, known in found.items():
            result = self._memory["result", system, scorer] = known or scored[system]
            # Pairing results takes a checksum of every reference, which the first does for all.
            if (first := self._memory.setdefault(("first", scorer), result)) is not result:
                result._references = first
        return {system: self._memory["result", system, scorer] for system in systems}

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
