"""Findings in any format."""

from tibwer.experiment.findings import Findings
from tibwer.model.errors import check_choice
from tibwer.model.tables import Format
from tibwer.render.prose import as_prose
from tibwer.render.records import as_csv, as_json


def format_findings(findings: Findings, format: Format = "text") -> str:
    """What the command prints. Markdown and LaTeX need findings that are `ranked`."""
    check_choice("format", format, Format)
    if format in ("json", "csv"):
        return as_json(findings) if format == "json" else as_csv(findings)
    if format != "text" and findings.scores[0].ranking is None:
        raise ValueError(f"a {format} table is a ranking; ask for findings with ranked=True")
    return as_prose(findings, format) + "\n"
