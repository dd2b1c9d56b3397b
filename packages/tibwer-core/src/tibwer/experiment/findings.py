"""All that one run of the command found, ready to render."""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol

from tibwer.model.result import Result
from tibwer.read.corpus import Corpus
from tibwer.text.segmenter import Segmenter

Record = dict[str, Any]


class Table(Protocol):
    @property
    def caveats(self) -> list[str]: ...
    def render(self, format: str) -> str: ...
    def records(self) -> list[Record]: ...


class Ranking(Table, Protocol):
    def comparisons(self) -> list[Record]: ...


@dataclass
class Scores:
    """Every system under one metric, with whichever statistics were asked for."""

    metric: str
    segmenter: Segmenter
    results: dict[str, Result]
    intervals: dict[str, Record] = field(default_factory=dict)
    comparison: Record | None = None
    """Of the first system with the one that `--compare` names."""
    ranking: Ranking | None = None
    breakdown: Table | None = None

    @property
    def title(self) -> str:
        return self.first.settings.title

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    def in_order(self, statistic: str) -> list[str]:
        """The systems, best first."""
        if self.ranking:
            return [record["system"] for record in self.ranking.records()]
        rates = {name: getattr(result, statistic) for name, result in self.results.items()}
        return sorted(rates, key=lambda name: math.inf if math.isnan(rates[name]) else rates[name])

    def comparisons(self) -> list[Record]:
        if self.comparison:
            return [self.comparison]
        pairs = self.ranking.comparisons() if self.ranking else []
        return [{"a": pair["system_a"], "b": pair["system_b"]} | pair for pair in pairs]


@dataclass
class Experiment:
    corpus: Corpus
    subjects: list[str]
    """The systems under study, as against the baselines that `--compare` brought."""
    options: Record
    """The keywords of `score`."""
    resampling: Record
    """The keywords that the statistics share."""
    hints: list[str] = field(default_factory=list)
    """Warnings about the texts, for a report that is read without them."""
    scores: list[Scores] = field(default_factory=list)
    profiles: dict[str, Record] = field(default_factory=dict)
