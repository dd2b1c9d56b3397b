"""Holds the statistics of one metric in an experiment's findings, and renders them for core."""

from collections.abc import Iterator, Mapping

import tibwer
from tibwer_stats.comparison import Comparison, Estimate, compare_pair, estimate_rate
from tibwer_stats.ranking import Breakdown, Ranking
from tibwer_stats.resampling import Plan
from tibwer_stats.tables import Format, Record

_OF_COMPARISON = ("delta", "p_bootstrap", "p_permutation", "significant")
_OF_SLICE = ("ci_low", "ci_high", "rank", "delta", "p_holm", "verdict")


class Assessment:
    """The intervals, tests and tables of some systems under one metric.

    `ci` asks for each system's interval, and `pair` for the comparison of the two systems.
    """

    def __init__(
        self,
        results: Mapping[str, tibwer.Result],
        plan: Plan,
        ranking: Ranking | None,
        breakdown: Breakdown | None,
        *,
        ci: bool,
        pair: bool,
    ) -> None:
        self.ranking, self.breakdown, self._statistic = ranking, breakdown, plan.statistic
        self._comparison: Comparison | None = None
        self._estimates: dict[str, Estimate] = {}
        self._ranks = {row["system"]: row for row in ranking.records()} if ranking else {}
        self._title = next(iter(results.values())).settings.title
        if pair:
            a, b = results
            self._comparison = compare_pair(results[a], results[b], plan).named(a, b)
        if ci and not ranking:
            self._estimates = {name: estimate_rate(each, plan) for name, each in results.items()}

    @property
    def caveats(self) -> list[str]:
        return [c for table in (self.ranking, self.breakdown) if table for c in table.caveats]

    @property
    def order(self) -> list[str]:
        """The systems best first, if they were ranked."""
        return list(self._ranks)

    def interval_lines(self) -> list[str]:
        """Return the lines that stand under the first system's rates in text."""
        return [estimate.line() for estimate in self._estimates.values()][:1]

    def blocks(self, format: Format) -> Iterator[str]:
        """Render the ranking, the comparison and the breakdown, as far as there are any."""
        if self.ranking:
            yield self.ranking.render(format)
        if self._comparison and format == "text":
            yield self._comparison.text()
        if self.breakdown:
            yield self.breakdown.render(format)

    def fields(self, system: str) -> Record:
        """Return the keys that a system's object gains in JSON."""
        found: Record = {}
        if system in self._estimates:
            found["ci"] = self._ci(*self._estimates[system].figures)
        if self.ranking:
            row = dict(self._ranks[system])
            del row["system"]
            found["ci"] = self._ci(row.pop("rate"), row.pop("ci_low"), row.pop("ci_high"))
            found["ranking"] = row
        if self.breakdown:
            rows = self.breakdown.records()
            found["breakdown"] = [row for row in rows if row.pop("system", system) == system]
        return found

    def comparison(self) -> Record | None:
        """Return tibetan-wer's object for the test of a pair."""
        return self._comparison.figures if self._comparison else None

    def comparisons(self) -> list[Record]:
        """Return a record for each pair that was tested on the whole corpus."""
        if self._comparison:
            return [self._comparison.figures]
        pairs = self.ranking.comparisons() if self.ranking else []
        return [{"a": pair["system_a"], "b": pair["system_b"]} | pair for pair in pairs]

    def slice_comparisons(self) -> list[Record]:
        return self.breakdown.comparisons() if self.breakdown else []

    def csv_rows(self, system: str) -> list[Record]:
        """Return the cells that a system's own row gains in CSV, then a row for each slice."""
        fields, own = self.fields(system), {}
        if "ci" in fields:
            own = {"ci_low": fields["ci"]["lo"], "ci_high": fields["ci"]["hi"]}
        if (pair := self.comparison()) and system == pair["a"]:
            own |= {key: pair[key] for key in _OF_COMPARISON}
        slices = [
            {"label": row["label"], "num_sentences": row["sentences"], self._statistic: row["rate"]}
            | {key: row[key] for key in _OF_SLICE if key in row}
            for row in fields.get("breakdown", ())
        ]
        return [own | fields.get("ranking", {}), *slices]

    def regressions(self, subjects: list[str]) -> Iterator[str]:
        """Say which of the subjects are significantly worse than they may be.

        The first must not lose to any system. With a baseline, none may lose to that.
        """
        baseline = [name for name, row in self._ranks.items() if row["verdict"] == "baseline"]
        held = [name for name in subjects if name not in baseline] if baseline else subjects[:1]
        for pair in self.comparisons():
            better, worse = (pair["a"], pair["b"]) if pair["delta"] < 0 else (pair["b"], pair["a"])
            if pair["significant"] and worse in held:
                yield f"{worse} is significantly worse than {better} in {self._title}"

    def _ci(self, point: float, low: float | None, high: float | None) -> Record:
        return {"statistic": self._statistic, "point": point, "lo": low, "hi": high}
