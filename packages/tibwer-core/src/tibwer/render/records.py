"""An experiment for programs to read: as JSON or CSV."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable
from typing import Any

from tibwer.experiment.findings import Findings, Scores
from tibwer.model.escaping import spreadsheet_safe, visible
from tibwer.model.tables import Record

_COUNTS = ("substitutions", "insertions", "deletions", "num_scored", "num_skipped")
# JSON allows these as they are, but a terminal obeys them and some readers split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_OF_SLICE = ("ci_low", "ci_high", "rank", "delta", "p_holm", "verdict")
_FALLBACKS = "num_segmentation_fallbacks"


def as_json(findings: Findings) -> str:
    """tibetan-wer's object for one metric and one system or pair; otherwise a list of them."""
    scores, *more = findings.scores
    if not more and (len(scores.results) == 1 or scores.comparison):
        report = _result(findings, scores, next(iter(scores.results)))
        if scores.comparison:
            report["comparison"] = scores.comparison
    else:
        report = {
            "results": [
                {"system": name} | _result(findings, scores, name)
                for scores in findings.scores
                for name in scores.in_order(findings.resampling["statistic"])
            ],
            "comparisons": [
                {"metric": scores.metric} | pair
                for scores in findings.scores
                for pair in scores.comparisons()
            ],
        }
    if in_slices := [
        {"metric": scores.metric} | pair
        for scores in findings.scores
        for pair in (scores.breakdown.comparisons() if scores.breakdown else ())
    ]:
        report["slice_comparisons"] = in_slices
    if findings.summary:
        report["summary"] = findings.summary.to_dict()
    if findings.analyses:
        report["analyses"] = {name: table.records() for name, table in findings.analyses.items()}
    return json_text(report, indent=2) + "\n"


def as_csv(findings: Findings) -> str:
    """One table: a row per metric and system, and with a breakdown a row per label too.

    A summary or analyses take its place, with a blank line between two tables.
    """
    if tables := [table for table in (findings.summary, *findings.analyses.values()) if table]:
        return "\n\n".join(table.render("csv") for table in tables) + "\n"
    statistic = findings.resampling["statistic"]
    rows = []
    for scores in findings.scores:
        for name in scores.in_order(statistic):
            result = _result(findings, scores, name)
            names = {"metric": scores.metric, "system": name}
            signature = {"signature": result["signature"]}
            figures = {
                key: result.get(key) for key in ("num_sentences", "micro", "macro", *_COUNTS)
            }
            rows.append(names | figures | _csv_statistics(scores, name, result) | signature)
            for part in result.get("breakdown", ()):
                sizes = {"label": part["label"], "num_sentences": part["sentences"]}
                bounds = {key: part[key] for key in _OF_SLICE if key in part}
                rows.append(names | sizes | {statistic: part["rate"]} | bounds | signature)
    first = ["metric", "system", *(["label"] if findings.scores[0].breakdown else [])]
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


def _result(findings: Findings, scores: Scores, name: str) -> Record:
    result = scores.results[name]
    record = {
        "metric": scores.metric,
        "num_sentences": result["num_sentences"],
        "micro": result.micro,
        "macro": result.macro,
        **{key: result[key] for key in (*_COUNTS, _FALLBACKS) if result.get(key) is not None},
    }
    tables = (scores.ranking, scores.breakdown, *findings.analyses.values())
    extras: Record = {
        "ci": scores.intervals.get(name),
        "profile": findings.profiles.get(name),
        "caveats": findings.caveats(scores) + [c for t in tables if t for c in t.caveats],
    }
    if findings.experiment.corpus.coverage is not None:
        record["coverage"] = findings.experiment.corpus.coverage
    if scores.ranking:
        row = next(row for row in scores.ranking.records() if row["system"] == name)
        in_ci = ("system", "rate", "ci_low", "ci_high")
        extras["ranking"] = {key: row[key] for key in row if key not in in_ci}
    if scores.breakdown:
        rows = scores.breakdown.records()
        extras["breakdown"] = [row for row in rows if row.pop("system", name) == name]
    present = {key: value for key, value in extras.items() if value}
    return record | present | {"signature": result.signature}


def _csv_statistics(scores: Scores, name: str, result: Record) -> Record:
    found = {"ci_low": result["ci"]["lo"], "ci_high": result["ci"]["hi"]} if "ci" in result else {}
    if scores.comparison and name == scores.comparison["a"]:
        keys = ("delta", "p_bootstrap", "p_permutation", "significant")
        found |= {key: scores.comparison[key] for key in keys}
    ranking: Record = result.get("ranking", {})
    return found | ranking


def _defined(value: Any) -> Any:
    """Neither format has a nan."""
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_defined, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
