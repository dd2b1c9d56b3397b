"""Renders findings as text, Markdown or LaTeX. The statistics render themselves."""

from collections.abc import Iterator
from typing import Literal

from tibwer.experiment.findings import Findings, Scores
from tibwer.model.errors import check_choice
from tibwer.model.escaping import visible
from tibwer.model.siblings import stats

OutputFormat = Literal["text", "markdown", "csv", "latex", "json"]

_OPERATIONS = "{substitutions} / {insertions} / {deletions}"


def format_findings(findings: Findings, format: OutputFormat = "text") -> str:
    """Return what the command prints. Markdown and LaTeX need findings that are `ranked`."""
    check_choice("format", format, OutputFormat)
    if format in ("json", "csv"):
        from tibwer.render.records import findings_csv, findings_json

        return findings_json(findings) if format == "json" else findings_csv(findings)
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
