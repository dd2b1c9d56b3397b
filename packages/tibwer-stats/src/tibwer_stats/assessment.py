"""Holds the statistics of one metric in an experiment's findings, and renders them for core."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import tibwer
from tibwer.extend import default_statistic, option
from tibwer_stats.comparison import RULE, Comparison, Estimate, compare_pair, estimate_rate
from tibwer_stats.profile import profile_table
from tibwer_stats.ranking import Breakdown, Ranking, RateTable
from tibwer_stats.resampling import Scheme
from tibwer_stats.samples import Statistic
from tibwer_stats.tables import Format, Record, Table, p_text, rate_column, text_column

_OF_COMPARISON = ("delta", "p_bootstrap", "p_permutation", "significant")
_BOUNDS = ("ci_low", "ci_high")
_OF_SLICE = (*_BOUNDS, "rank", "delta", "p_holm", "verdict", "p_at_floor")


class Assessment:
    """The intervals, tests and tables of some systems under one metric.

    `ci` and `pair` are tibetan-wer's interval and comparison. Unless the scheme names a rate, text
    shows them for both rates, JSON for tibetan-wer's macro, and CSV and the gate for the default.
    """

    def __init__(
        self,
        results: Mapping[str, tibwer.Result],
        scheme: Scheme,
        ranking: Ranking | None,
        breakdown: Breakdown | None,
        *,
        ci: bool,
        pair: bool,
    ) -> None:
        self.ranking, self.breakdown = ranking, breakdown
        self._first = next(iter(results))
        settings = results[self._first].settings
        self._title, self._default = settings.title, scheme.statistic or default_statistic(settings)
        self._in_json: Statistic = scheme.statistic or "macro"
        self._ranks = {row["system"]: row for row in ranking.records()} if ranking else {}
        self._comparisons: dict[Statistic, Comparison] = {}
        self._estimates: dict[tuple[str, Statistic], Estimate] = {}
        for statistic in (scheme.statistic,) if scheme.statistic else ("micro", "macro"):
            own = replace(scheme, statistic=statistic)
            if pair:
                a, b = results
                self._comparisons[statistic] = compare_pair(results[a], results[b], own).named(a, b)
            for name in results if ci and (pair or len(results) == 1) else ():
                self._estimates[name, statistic] = estimate_rate(results[name], own)

    @property
    def caveats(self) -> list[str]:
        """What was warned of, for a reader who did not see the warnings."""
        parts = *self._estimates.values(), *self._comparisons.values(), self.ranking, self.breakdown
        return list(dict.fromkeys(caveat for part in parts if part for caveat in part.caveats))

    @property
    def order(self) -> list[str]:
        """The systems best first, if they were ranked."""
        return list(self._ranks)

    def interval_lines(self) -> list[str]:
        """Return the lines that stand under the first system's rates in text."""
        return [each.line() for (name, _), each in self._estimates.items() if name == self._first]

    def blocks(self, format: Format) -> Iterator[str]:
        """Render the ranking or else the comparisons, and the breakdown."""
        if self._comparisons and not self.ranking:
            yield "\n\n".join(each.text() for each in self._comparisons.values()) + f"\n{RULE}"
        for table in filter(None, (self.ranking, self.breakdown)):
            yield (table.without_caveats() if format == "text" else table).render(format)

    def tables(self) -> list[Table]:
        compared = [each.table() for each in self._comparisons.values()]
        return [*([self.ranking] if self.ranking else compared), *filter(None, [self.breakdown])]

    def fields(self, system: str) -> Record:
        """Return the keys that a system's object gains in JSON."""
        found: Record = {}
        if self.ranking:
            row: Record = self._ranks[system] | {"statistic": self._default}
            del row["system"]
            found["ci"] = _ci(self._default, row.pop("rate"), row.pop("ci_low"), row.pop("ci_high"))
            found["ranking"] = row
        if estimate := self._estimates.get((system, self._in_json)):
            found["ci"] = _ci(self._in_json, *estimate.figures)
        if self.breakdown:
            rows = [row | {"statistic": self._default} for row in self.breakdown.records()]
            found["breakdown"] = [row for row in rows if row.pop("system", system) == system]
        return found

    def comparison(self) -> Record | None:
        """Return tibetan-wer's object for the test of a pair."""
        return self._comparisons[self._in_json].figures if self._comparisons else None

    def comparisons(self) -> list[Record]:
        """Return a record for each pair of the ranking."""
        return [{"a": p["system_a"], "b": p["system_b"]} | p for p in self._pairs(self.ranking)]

    def slice_comparisons(self) -> list[Record]:
        return self._pairs(self.breakdown)

    def csv_rows(self, system: str) -> list[Record]:
        """Return the cells that a system's own row gains in CSV, then a row for each slice."""
        fields, own = self.fields(system), {}
        if self.ranking:
            own = {key: self._ranks[system][key] for key in _BOUNDS} | fields["ranking"]
        elif estimate := self._estimates.get((system, self._default)):
            own = dict(zip(_BOUNDS, estimate.figures[1:], strict=True))
        tested = self._comparisons.get(self._default)
        if tested and not self.ranking and system == tested.figures["a"]:
            own |= {key: tested.figures[key] for key in _OF_COMPARISON}
        slices = [
            {"label": row["label"], "num_sentences": row["sentences"], self._default: row["rate"]}
            | {key: row[key] for key in _OF_SLICE if key in row}
            for row in fields.get("breakdown", ())
        ]
        return [row | {"statistic": self._default} for row in (own, *slices)]

    def regressions(self, subjects: list[str]) -> Iterator[str]:
        """Say which of the subjects fail the gate, by being significantly worse than a rival.

        The first must not lose to any system. With a baseline, none may lose to that. A subject
        that is behind on a sample too small for any verdict is refused, since it must not pass.
        """
        baseline = [name for name, row in self._ranks.items() if row["verdict"] == "baseline"]
        held = [name for name in subjects if name not in baseline] if baseline else subjects[:1]
        tests = [(pair, p_text(pair["p_holm"], pair["p_at_floor"])) for pair in self.comparisons()]
        powerless = self.ranking._powerless if self.ranking else []
        if not self.ranking and (tested := self._comparisons.get(self._default)):
            tests, powerless = [(tested.figures, tested.p_permutation)], tested.powerless
        for pair, p in tests:
            better, worse = (pair["a"], pair["b"]) if pair["delta"] < 0 else (pair["b"], pair["a"])
            if powerless and pair["delta"] and worse in held:
                cause = f" cannot judge {worse}, which is behind {better}: {powerless[0]}"
                raise tibwer.InputError(option("fail_if_worse", True), cause)
            if pair["significant"] and worse in held:
                by = f"{self._default} {self._title}, by {abs(pair['delta']):.4f} (p {p})"
                yield f"{worse} is significantly worse than {better} in {by}"

    def _pairs(self, table: RateTable | None) -> list[Record]:
        return (
            [pair | {"statistic": self._default} for pair in table.comparisons()] if table else []
        )


def findings_html(findings: "tibwer.Findings") -> str:
    """Render findings as the tables that a notebook displays."""
    tables: list[Table] = [findings.summary] if findings.summary else []
    for scores in () if findings.summary else findings.scores:
        tested, results = scores.assessment, scores.results.items()
        records: list[Record] = [
            {"system": name, "micro": r.micro, "macro": r.macro} for name, r in results
        ]
        columns = [text_column("system"), rate_column("micro"), rate_column("macro")]
        intervals = tested.interval_lines() if tested else []
        note = "; ".join([*map(str.strip, intervals), scores.first.signature])
        tables.append(Table(records, columns, note, findings.caveats(scores), title=scores.title))
        tables += tested.tables() if tested else []
    tables += [profile_table(profile, name) for name, profile in findings.profiles.items()]
    return "".join(table._repr_html_() for table in (*tables, *findings.analyses.values()))


def _ci(statistic: Statistic, point: float, low: float | None, high: float | None) -> Record:
    return {"statistic": statistic, "point": point, "lo": low, "hi": high}
