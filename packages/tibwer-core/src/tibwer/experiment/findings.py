"""Holds all that was asked of an experiment, for the command and the report to show."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tibwer.metrics.scorer import Scorer
from tibwer.model import siblings
from tibwer.model.result import Result
from tibwer.model.settings import default_statistic

if TYPE_CHECKING:
    from tibwer.experiment.experiment import Experiment
    from tibwer_stats import Assessment, Summary, Table


@dataclass
class Scores:
    """Every system under one metric, with whichever statistics were asked for."""

    scorer: Scorer
    results: dict[str, Result]
    hints: list[str]
    """What was warned of about the texts, for a reader who did not see the warnings."""
    assessment: "Assessment | None" = None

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
            for caveat in result.caveats:
                if warned or caveat not in result._notes:
                    concerned.setdefault(caveat, []).append(name)
        return [
            caveat if len(names) == len(self.results) else f"{', '.join(names)}: {caveat}"
            for caveat, names in concerned.items()
        ]


@dataclass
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
        return self.experiment.corpus.caveats + [c for some in scores for c in some.caveats]

    def _repr_html_(self) -> str | None:
        return siblings.stats.findings_html(self) if siblings.is_installed(siblings.STATS) else None
