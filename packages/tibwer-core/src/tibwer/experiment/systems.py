"""The systems of an experiment, each scored once."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from tibwer.experiment.cutting import Cutter
from tibwer.model.arguments import (
    Argument,
    References,
    Selection,
    as_argument,
    selected_rows,
)
from tibwer.model.errors import nearest
from tibwer.model.result import Result
from tibwer.read.corpus import Corpus
from tibwer.read.python import Labels, Systems, corpus_from_python
from tibwer.scoring.edits import Edits
from tibwer.scoring.engine import Engine, announce
from tibwer.scoring.metrics import SHARED_SETTINGS, named_record
from tibwer.scoring.options import Options, check_keywords, checked_options, split_options
from tibwer.scoring.scorer import AnyMetric, Scorer, scorer_of
from tibwer.text.segmenters import Segmenter

T = TypeVar("T")

SCORING = (*Options._fields, *SHARED_SETTINGS)


def fixed_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """An experiment's options as they are now: every metric must get the same, however late."""
    check_keywords(options, SCORING, "an experiment")
    own, shared = split_options(options)
    fixed = checked_options(own)._asdict()
    Scorer("cer", **fixed)
    return {key: fixed[key] for key in own} | shared


class _Labels(list[Any]):
    """Labels with the `dtype` of the pandas column that they came from, which may order them."""

    dtype: Any


class ScoredSystems:
    """The part of `Experiment` that holds the texts and remembers what was computed from them."""

    corpus: Corpus

    def __init__(
        self,
        systems: Systems,
        references: References,
        *,
        labels: Mapping[str, Labels] | None = None,
        ids: Labels | None = None,
        **options: Any,
    ) -> None:
        labels, options = {} if labels is None else labels, fixed_options(options)
        self._start(corpus_from_python(systems, references, labels, ids), options)
        self._dtypes = {name: getattr(column, "dtype", None) for name, column in labels.items()}

    def _start(self, corpus: Corpus, options: Mapping[str, Any]) -> None:
        self.corpus, self._dtypes = corpus, {}
        self._options, self._shared = split_options(options)
        self._scorers: list[tuple[AnyMetric, Scorer]] = []
        self._memory: dict[Hashable, Any] = {}
        self._part_of: tuple[ScoredSystems, NDArray[np.intp]] | None = None
        self._cutter = Cutter()
        if corpus.excerpts:
            by_syllable = Scorer("ser", markup=self._options.get("markup"))
            cut = {n: self._cutter.texts(each, by_syllable) for n, each in corpus.excerpts.items()}
            self.corpus = replace(corpus, systems={**cut})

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
        self._scorers.append((key, scorer_of(metric._plan.memoized(self.corpus.reading))))
        return self._scorers[-1][1]

    def predictions(self, system: str | None = None, metric: AnyMetric = "ser") -> Sequence[str]:
        """A system's text for each reference. The only system needs no name.

        A whole recording is cut for each metric by that metric's own alignment.
        """
        system, scorer = self._named(system), self.scorer(metric)
        if (excerpts := self.corpus.excerpts.get(system)) is None:
            return self.corpus.systems[system]
        key = "predictions", system, scorer
        return self._remember(key, lambda: self._cutter.texts(excerpts, scorer))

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

        def trace() -> Edits:
            edits = self._engine(scorer).edits(self._checked(system, scorer))
            announce(edits.result, self._references())
            return edits

        return self._remember(("edits", system, scorer), trace)

    def label(self, name: str) -> list[Any]:
        """Each sentence's label of that name."""
        labels = _Labels(self.corpus.label(name))
        labels.dtype = self._dtypes.get(name)
        return labels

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
        if new:
            scored = self._engine(scorer).results([self._checked(system, scorer) for system in new])
            found |= {
                name: announce(r, self._references()) for name, r in zip(new, scored, strict=True)
            }
        self._memory |= {("result", system, scorer): result for system, result in found.items()}
        return {system: self._memory["result", system, scorer] for system in systems}

    def _references(self) -> Argument:
        references = as_argument(self.corpus.references, "references")
        return references._replace(place=self.corpus.place)

    def _engine(self, scorer: Scorer) -> Engine:
        return self._remember(("engine", scorer), lambda: Engine(scorer._plan, self._references()))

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
