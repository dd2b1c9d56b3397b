"""Builds one table for a paper, with a row per system and a column per metric and slice."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import tibwer
from tibwer.extend import visible
from tibwer_stats.ranking import Breakdown, Ranking, close_calls
from tibwer_stats.tables import (
    Column,
    Format,
    Record,
    Table,
    escape_latex,
    label_text,
    percent_text,
    text_column,
)

_KEYS = ("rate", "ci_low", "ci_high", "rank", "verdict")
# What pdfLaTeX cannot set without further packages.
_FOREIGN = re.compile("[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĀāĪīŪūŚś]+")
_MARKS = {"not separable": "†", "untested": "?"}
_STARRED, _BOLD = "The best is starred", "The best is in bold"
_FLOAT = r"""\begin{table}
\centering
\small
\caption[%s]{%s}
\smallskip
\providecommand{\resizebox}[3]{#3}%% With graphicx, a wide table shrinks to fit.
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
%s}
\end{table}"""


class Panel(NamedTuple):
    """The systems under one metric, on all sentences or in one slice."""

    rate: str
    slice: str | None
    rows: list[Record]

    @property
    def heading(self) -> str:
        return self.rate if self.slice is None else f"{self.rate}, {self.slice}"


class Summary(Table):
    """What `Experiment.summary` returns: a record per system. The constructor is not public."""

    panels: list[Panel]
    """The columns of figures, each with a row per system in the order of the first ranking."""
    by: str | None
    noun: str
    coverage: str
    """How much of their volumes the pages cover, if they were located."""

    def __init__(self, findings: "tibwer.Findings") -> None:
        tested = [scores.assessment for scores in findings.scores if scores.assessment]
        parts = [(each.ranking, each.breakdown) for each in tested if each.ranking]
        rankings, breakdowns = zip(*parts, strict=True)
        signatures = [scores.first.signature for scores in findings.scores]
        self.by = by = _slices_name(findings)
        self.noun = findings.noun
        self.coverage = "" if findings.experiment.corpus.coverage is None else findings.notes[0]
        is_consensus = findings.scores[0].scorer.settings.is_consensus
        self._figures = "Disagreement with the consensus" if is_consensus else "Error rates"
        systems = [row["system"] for row in rankings[0].records()]
        self.panels = _distinct([p for r, b in parts for p in _panels(r, b, systems)])
        records = [
            {"system": name}
            | {f"{p.heading}: {key}": p.rows[k][key] for p in self.panels for key in _KEYS}
            for k, name in enumerate(systems)
        ]
        columns = [text_column("system")]
        for panel in self.panels:
            heading = panel.heading if len(parts) > 1 else panel.slice or panel.rate
            columns.append(Column(heading, partial(_figure, panel), "left"))
        found = [f"{t.rate}: {t.finding}" for t in (*rankings, *breakdowns) if t and t.finding]
        sliced = f", overall and by {by}" if by else ""
        note = [
            f"{self._figures} in percent, with 95% intervals{sliced}.",
            f"{self.coverage.capitalize()}." * bool(self.coverage),
            *dict.fromkeys(ranking.method for ranking in rankings),
            close_calls([*rankings, *filter(None, breakdowns)]),
            _legend(self.panels),
            "A metric's slices share one correction." * bool(by and len(systems) > 1),
            _disagreement([panel for panel in self.panels if panel.slice is None]),
            *found,
            f"Signature{'s' * (len(signatures) > 1)}: {'; '.join(signatures)}",
        ]
        caveats = [caveat for caveat in findings.caveats() if caveat != self.coverage]
        caveats += _named([(s.title, s.caveats) for s in findings.scores])
        for tables in (rankings, breakdowns):
            caveats += _named([(table.rate, table.caveats) for table in tables if table])
        super().__init__(records, columns, " ".join(filter(None, note)), [*dict.fromkeys(caveats)])

    def render(self, format: Format = "text") -> str:
        shown = super().render(format)
        return shown.replace(_STARRED, _BOLD) if format in ("markdown", "latex") else shown

    def _repr_html_(self) -> str:
        return super()._repr_html_().replace(_STARRED, _BOLD)

    def _shown(self, style: str, escape: Callable[[str], str]) -> list[list[str]]:
        bold = {"pipe": r"**\1**", "latex_raw": r"\\textbf{\1}", "unsafehtml": r"<b>\1</b>"}
        dagger = r"$^\dagger$" if style == "latex_raw" else "†"

        def figure(cell: str) -> str:
            cell = re.sub(r"^(\S+)(.*)\*", bold[style] + r"\2", cell) if style in bold else cell
            return cell.replace("†", dagger)

        return [[escape(visible(name)), *map(figure, cells)] for name, *cells in self.cells]

    def _latex(self) -> str:
        caption = re.sub(r"(\\textbar\{\}|=)", r"\1\\allowbreak{}", _portable(self.note))
        caveats = [f"% Caveat: {visible(caveat)}." for caveat in self.caveats]
        table = self._tabulate("latex_raw", _portable)
        return "\n".join([_FLOAT % (self._figures, caption, table), *caveats])


def _figure(panel: Panel, record: Record) -> str:
    row = {key: record[f"{panel.heading}: {key}"] for key in _KEYS}
    if row["rate"] is None:
        return ""
    mark = "*" * (row["rank"] == 1 and len(panel.rows) > 1) + _MARKS.get(str(row["verdict"]), "")
    return percent_text(row) + mark


def _panels(ranking: Ranking, breakdown: Breakdown | None, systems: list[str]) -> list[Panel]:
    """Split one metric's figures into a panel for the whole corpus and one for each slice."""
    slices: dict[str | None, list[Record]] = {None: ranking.records()}
    for row in breakdown.records() if breakdown else ():
        # The breakdown of one system has no names and no verdicts.
        alone = {"system": systems[0], "rank": 1, "verdict": "best"}
        slices.setdefault(label_text(row["label"]), []).append(alone | row)
    return [
        Panel(ranking.rate, label, sorted(rows, key=lambda row: systems.index(row["system"])))
        for label, rows in slices.items()
    ]


def _distinct(panels: list[Panel]) -> list[Panel]:
    """Number the panels that share a heading, as SER with and without normalisation do."""
    headings = [panel.heading for panel in panels]
    earlier = [headings[:k].count(heading) for k, heading in enumerate(headings)]
    return [
        panel._replace(rate=f"{panel.rate} ({n + 1})") if n else panel
        for panel, n in zip(panels, earlier, strict=True)
    ]


def _slices_name(findings: "tibwer.Findings") -> str | None:
    if findings.by != "length" or "length" in findings.experiment.corpus.labels:
        return findings.by
    # Each metric has its own lengths, so the same edges make different slices.
    named = len({scores.scorer.units for scores in findings.scores}) > 1
    units = (scores.scorer.units + f" for {scores.title}" * named for scores in findings.scores)
    return f"length in {' and '.join(dict.fromkeys(units))}"


def _named(metrics: list[tuple[str, list[str]]]) -> list[str]:
    """Put each metric's name before its caveats, except those that concern all the metrics."""
    return [
        caveat if all(caveat in others for _, others in metrics) else f"{name}: {caveat}"
        for name, caveats in metrics
        for caveat in caveats
    ]


def _legend(panels: list[Panel]) -> str:
    rows = panels[0].rows
    if len(rows) == 1:
        return ""
    rival = next((f"the baseline, {r['system']}" for r in rows if r["verdict"] == "baseline"), "it")
    legend = f"{_STARRED}, and † marks those not separable from {rival}."
    if any(row["verdict"] == "untested" for panel in panels for row in panel.rows):
        legend += " A question mark means that the slice is too small to test."
    return legend


def _disagreement(panels: list[Panel]) -> str:
    """Name each system that is the best by one metric and not by another."""
    falls = [
        (other["rank"], row["system"], panel.rate, second.rate)
        for panel in panels
        for second in panels
        for row, other in zip(panel.rows, second.rows, strict=True)
        if row["rank"] == 1 < other["rank"]
    ]
    found: dict[str, str] = {}
    for place, system, first, second in sorted(falls, key=lambda fall: -fall[0]):
        found.setdefault(system, f"{system} is 1st by {first} and {_ordinal(place)} by {second}")
    return f"The metrics disagree: {'; '.join(found.values())}." if found else ""


def _ordinal(number: int) -> str:
    endings = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _portable(text: str) -> str:
    """Escape text for any LaTeX. pdfLaTeX, which cannot set Tibetan, gets its first code point."""

    def either(run: re.Match[str]) -> str:
        if run[0] == "†":
            return r"$\dagger$"
        points = f"U+{ord(run[0][0]):04X}" + r"\ldots" * (len(run[0]) > 1)
        return rf"\ifdefined\Umathcode {run[0]}\else {points}\fi{{}}"

    return _FOREIGN.sub(either, escape_latex(visible(text)))
