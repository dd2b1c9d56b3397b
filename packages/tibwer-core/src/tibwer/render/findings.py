"""Renders findings as text, Markdown, LaTeX, JSON or CSV. The statistics render themselves."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from tibwer.experiment.findings import Findings, Scores
from tibwer.model.errors import check_choice
from tibwer.model.escaping import spreadsheet_safe, visible
from tibwer.model.siblings import stats

OutputFormat = Literal["text", "markdown", "csv", "latex", "json"]

_COUNTS = ("substitutions", "insertions", "deletions", "num_scored", "num_skipped")
_OPERATIONS = "{substitutions} / {insertions} / {deletions}"
# JSON allows these as they are, but a terminal obeys them and some readers split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def format_findings(findings: Findings, format: OutputFormat = "text") -> str:
    """Return what the command prints. Markdown and LaTeX need findings that are `ranked`."""
    check_choice("format", format, OutputFormat)
    if format in ("json", "csv"):
        return _json(findings) if format == "json" else _csv(findings)
    if format != "text" and not findings.scores[0].is_ranked:
        raise ValueError(f"a {format} table is a ranking; ask for findings with ranked=True")
    profiles = format_profiles(findings) if format == "text" else ""
    if findings.summary and format == "text":
        notes = [
            f"note: {s.title}: {note}" for s in findings.scores for note in _notes(findings, s)
        ]
        summary = findings.summary.without_caveats().render()
        blocks = ["\n".join([summary, *map(visible, notes)]), profiles]
    elif findings.summary:
        blocks = [findings.summary.render(format)]
    else:
        blocks = [block for each in findings.scores for block in _section(findings, each, format)]
        blocks.insert(-1, profiles)
    blocks += [table.render(format) for table in findings.analyses.values()]
    return "\n\n".join(filter(None, blocks)) + "\n"


def format_profiles(findings: Findings) -> str:
    named = len(findings.experiment.systems) > 1
    profiles = findings.profiles.items()
    return "\n\n".join(stats.profile_text(each, name if named else None) for name, each in profiles)


def _section(findings: Findings, scores: Scores, format: OutputFormat) -> list[str]:
    """Render one metric: its heading and rates, its statistics, and last its signature."""
    count = scores.first["num_sentences"]
    heading = f"{scores.title} over {count} {findings.noun}{'s' * (count != 1)}"
    blocks = list(scores.assessment.blocks(format)) if scores.assessment else []
    notes = _notes(findings, scores)
    if format != "text":
        # These leave the terminal, and with it the warnings.
        notes = list(dict.fromkeys(notes + findings.caveats(scores)))
    footer = [*(f"note: {note}" for note in notes), f"signature: {scores.first.signature}"]
    # A code block and a comment are where Markdown and LaTeX leave users' text alone.
    mark, verbatim = {"markdown": ("### ", "    "), "latex": ("% ", "% ")}.get(format, ("", ""))
    if format == "text":
        heading = "\n".join([heading, *([blocks.pop(0)] if scores.is_ranked else _rates(scores))])
        heading = f"{heading}\n{_lines(scores)}".rstrip()
    return [mark + heading, *blocks, "\n".join(verbatim + visible(line) for line in footer)]


def _notes(findings: Findings, scores: Scores) -> list[str]:
    """List what a reader should know that was not a warning."""
    return [*findings.notes, *scores.result_caveats(warned=False)]


def _lines(scores: Scores) -> str:
    """Write the faults of layout of each system that has any."""
    return "\n".join(
        f"  lines  {faults.dropped} dropped, {faults.added} added; "
        f"micro {faults.micro:.4f} on those read" + f"  {visible(name)}" * (len(scores.results) > 1)
        for name in scores.order
        if (faults := scores.lines.get(name)) and (faults.dropped or faults.added)
    )


def _rates(scores: Scores) -> Iterator[str]:
    """Write the first system's rates, or without tibwer-stats a line for each of several."""
    full = scores.first["substitutions"] is not None
    if scores.assessment or len(scores.results) == 1:
        yield f"  micro  {scores.first.micro:.4f}"
        yield f"  macro  {scores.first.macro:.4f}"
        yield from scores.assessment.interval_lines() if scores.assessment else ()
        yield from [f"  S/I/D  {_OPERATIONS.format_map(scores.first)}"] * full
        return
    # The name goes last, so that its width does not matter.
    yield "   micro   macro" + f"{'S / I / D':>26}" * full + "  system"
    for name in scores.order:
        result = scores.results[name]
        operations = f"{_OPERATIONS.format_map(result):>26}" * full
        yield f"{result.micro:8.4f}{result.macro:8.4f}{operations}  {visible(name)}"


def _json(findings: Findings) -> str:
    """Write tibetan-wer's object for one metric and one system or pair, or else a list of them."""
    first = findings.scores[0]
    tested = [(scores.metric, scores.assessment) for scores in findings.scores if scores.assessment]
    pair = first.assessment and first.assessment.comparison()
    if len(findings.scores) == 1 and (len(first.results) == 1 or pair):
        report = _record(findings, first, next(iter(first.results)))
        report |= {"comparison": pair} if pair else {}
    else:
        systems = [(scores, name) for scores in findings.scores for name in scores.order]
        report = {
            "results": [{"system": name} | _record(findings, s, name) for s, name in systems],
            "comparisons": [{"metric": m} | row for m, a in tested for row in a.comparisons()],
        }
    if in_slices := [{"metric": m} | row for m, a in tested for row in a.slice_comparisons()]:
        report["slice_comparisons"] = in_slices
    if findings.summary:
        report["summary"] = findings.summary.to_dict()
    if findings.analyses:
        report["analyses"] = {name: table.records() for name, table in findings.analyses.items()}
    return json_text(report, indent=2) + "\n"


def _record(findings: Findings, scores: Scores, name: str) -> dict[str, Any]:
    result, assessment = scores.results[name], scores.assessment
    tables = filter(None, (assessment, *findings.analyses.values()))
    optional = {
        **{key: result.get(key) for key in (*_COUNTS, "num_segmentation_fallbacks")},
        "coverage": findings.experiment.corpus.coverage,
        **(assessment.fields(name) if assessment else {}),
        "lines": scores.lines[name]._asdict() if scores.lines else None,
        "profile": findings.profiles.get(name),
        "caveats": findings.caveats(scores) + [c for t in tables for c in t.caveats] or None,
    }
    present = {key: value for key, value in optional.items() if value is not None}
    return {
        "metric": scores.metric,
        **_figures(scores, name),
        **present,
        "signature": result.signature,
    }


def _figures(scores: Scores, name: str) -> dict[str, Any]:
    result = scores.results[name]
    return {"num_sentences": result["num_sentences"], "micro": result.micro, "macro": result.macro}


def _csv(findings: Findings) -> str:
    """Write a row per metric, system and slice, or else the summary and the analyses."""
    if tables := [table for table in (findings.summary, *findings.analyses.values()) if table]:
        return "\n\n".join(table.render("csv") for table in tables) + "\n"
    rows = []
    for scores in findings.scores:
        for name in scores.order:
            result = scores.results[name]
            own, *slices = scores.assessment.csv_rows(name) if scores.assessment else [{}]
            own = _figures(scores, name) | {key: result[key] for key in _COUNTS} | own
            if scores.lines:
                own |= {
                    f"lines_{key}": value for key, value in scores.lines[name]._asdict().items()
                }
            if (coverage := findings.experiment.corpus.coverage) is not None:
                own["coverage"] = coverage
            shared = {"metric": scores.metric, "system": name, "signature": result.signature}
            rows += [shared | row for row in (own, *slices)]
    first = ["metric", "system", *(["label"] if findings.by else [])]
    keys = dict.fromkeys([*first, *(key for row in rows for key in row if key != "signature")])
    header = [*keys, "signature"]
    cells = [[row.get(key) for key in header] for row in rows]
    shown = [[visible(cell) if isinstance(cell, str) else cell for cell in row] for row in cells]
    return csv_line(header) + "".join(map(csv_line, shown))


def json_text(value: Any, indent: int | None = None) -> str:
    text = json.dumps(_defined(value), ensure_ascii=False, allow_nan=False, indent=indent)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def csv_line(cells: Iterable[Any], delimiter: str = ",") -> str:
    line = io.StringIO()
    safe = [spreadsheet_safe(cell) if isinstance(cell, str) else _defined(cell) for cell in cells]
    # With its default line end, the writer also quotes a cell that holds a lone CR.
    csv.writer(line, delimiter=delimiter).writerow(safe)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _defined(value: Any) -> Any:
    """Replace nan, which neither JSON nor CSV has, with None."""
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_defined, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
