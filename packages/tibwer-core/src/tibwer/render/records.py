"""Renders findings for other programs to read, as JSON or CSV."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable
from typing import Any

from tibwer.experiment.findings import Findings, Scores
from tibwer.model.escaping import spreadsheet_safe, visible

_COUNTS = ("substitutions", "insertions", "deletions", "num_scored", "num_skipped")
# JSON allows these as they are, but a terminal obeys them and some readers split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def findings_json(findings: Findings) -> str:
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


def findings_csv(findings: Findings) -> str:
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
                faults = scores.lines[name]._asdict()
                own |= {f"lines_{key}": value for key, value in faults.items()}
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
