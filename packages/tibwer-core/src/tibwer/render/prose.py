"""An experiment for people to read: as text, Markdown or LaTeX."""

import math
from collections.abc import Iterator

from tibwer.experiment.findings import Findings, Scores
from tibwer.model.escaping import spell_out, visible
from tibwer.model.tables import Format, Record

_TOP_EDITS = 5
_METHODS = {"percentile": "bootstrap", "bca": "BCa bootstrap", "jackknife": "jackknife"}


def as_prose(findings: Findings, format: Format) -> str:
    """A section per metric, each ending with its signature, or else the summary."""
    render = _text_section if format == "text" else _table_section
    if findings.summary:
        profiles = [profile_text(findings)] if findings.profiles and format == "text" else []
        sections = [findings.summary.render(format), *profiles]
    else:
        sections = ["\n\n".join(render(findings, scores, format)) for scores in findings.scores]
    return "\n\n".join([*sections, *(table.render(format) for table in findings.analyses.values())])


def profile_text(findings: Findings) -> str:
    named = len(findings.experiment.corpus.systems) > 1
    return "\n\n".join(
        "\n".join(map(visible, _profile(profile, f" of {name}" * named)))
        for name, profile in findings.profiles.items()
    )


def _text_section(findings: Findings, scores: Scores, format: Format) -> Iterator[str]:
    cluster = findings.resampling["cluster"]
    grouped = f" of {len(set(findings.experiment.label(cluster)))} groups" if cluster else ""
    method = _METHODS.get(findings.resampling["interval"], "jackknife" if cluster else "bootstrap")
    if scores.ranking:
        yield f"{_heading(scores)}\n{scores.ranking.render(format)}"
    elif len(scores.results) > 1 and not scores.comparison:
        yield "\n".join([_heading(scores), *_plain_table(findings, scores)])
    else:
        yield "\n".join([_heading(scores), *_rates(scores, method + grouped)])
    if scores.comparison:
        yield "\n".join(map(visible, _comparison(scores.comparison, grouped)))
    if scores.breakdown:
        yield scores.breakdown.render(format)
    if findings.profiles and scores is findings.scores[-1]:
        yield profile_text(findings)
    yield "\n".join(_footer(findings, scores))


def _table_section(findings: Findings, scores: Scores, format: Format) -> Iterator[str]:
    # A code block and a comment are where each language leaves users' text alone.
    heading, verbatim = ("### ", "    ") if format == "markdown" else ("% ", "% ")
    yield heading + _heading(scores)
    yield from (table.render(format) for table in (scores.ranking, scores.breakdown) if table)
    yield "\n".join(verbatim + line for line in _footer(findings, scores))


def _heading(scores: Scores) -> str:
    count = scores.first["num_sentences"]
    return f"{scores.title} over {count} sentence{'s' * (count != 1)}"


def _rates(scores: Scores, method: str) -> Iterator[str]:
    name, result = next(iter(scores.results.items()))
    yield f"  micro  {result.micro:.4f}"
    yield f"  macro  {result.macro:.4f}"
    if interval := scores.intervals.get(name):
        bounds = _bounds(interval["lo"], interval["hi"], ".4f")
        yield f"  95% CI {bounds}  ({interval['statistic']} rate, {method})"
    if result["substitutions"] is not None:
        yield f"  S/I/D  {_operations(result)}"


def _bounds(low: float, high: float, style: str) -> str:
    return "none" if math.isnan(low) else f"[{low:{style}}, {high:{style}}]"


def _operations(result: Record) -> str:
    return "{substitutions} / {insertions} / {deletions}".format_map(result)


def _plain_table(findings: Findings, scores: Scores) -> Iterator[str]:
    """Several systems without tibwer-stats. The name goes last, so its width does not matter."""
    full = scores.first["substitutions"] is not None
    yield (
        f"{'micro':>8}{'macro':>8}{'S / I / D':>26}  system" if full else "   micro   macro  system"
    )
    for name in scores.in_order(findings.resampling["statistic"]):
        result = scores.results[name]
        operations = f"{_operations(result):>26}" if full else ""
        yield f"{result.micro:8.4f}{result.macro:8.4f}{operations}  {visible(name)}"


def _comparison(pair: Record, grouped: str) -> Iterator[str]:
    size = f"{pair['n_paired']} sentence{'s' * (pair['n_paired'] != 1)}{grouped}"
    yield f"comparison ({pair['statistic']} rate, paired over {size})"
    yield "  a  {a}  {rate_a:.4f}".format_map(pair)
    yield "  b  {b}  {rate_b:.4f}".format_map(pair)
    yield f"  delta {pair['delta']:+.4f}  95% CI {_bounds(pair['ci'][0], pair['ci'][1], '+.4f')}"
    permutation = f"{pair['p_permutation']:.4f}".replace("0.0000", "<0.0001")
    yield f"  p (bootstrap) {pair['p_bootstrap']:.4f}   p (permutation) {permutation}"
    yield f"  {'' if pair['significant'] else 'not '}significant at the 5% level"


def _profile(profile: Record, of_system: str) -> Iterator[str]:
    operations = profile["operations"]
    yield f"error profile{of_system} ({profile['level']} level, {operations['total']} edits)"
    if not operations["total"]:
        return
    yield (
        "  substitutions {substitution_share:.1%}   insertions {insertion_share:.1%}"
        "   deletions {deletion_share:.1%}"
    ).format_map(operations)
    if "boundary_edits" in profile:
        tsek, space = profile["boundary_edits"]["share"], profile["space_edits"]["share"]
        yield f"  on the tsek   {tsek:.1%}   producing a space {space:.1%}"
    if malformed := profile.get("malformed"):
        size = malformed["vocabulary_size"] or "standard"
        yield f"  malformed syllables produced {malformed['share']:.1%} (vocabulary {size})"
    if not math.isnan(profile["concentration"]["worst_decile_share"]):
        yield (
            "  clean lines {zero_error_share:.1%}   p90 {p90:.3f}"
            "   worst decile holds {worst_decile_share:.1%}   gini {gini:.3f}"
        ).format_map(profile["concentration"])
    for key in ("confusions", "inserted", "deleted"):
        if edits := profile[key][:_TOP_EDITS]:
            yield f"  top {key}: {', '.join(map(_edit, edits))}"


def _edit(edit: Record) -> str:
    units = [edit[side] for side in ("reference", "hypothesis") if side in edit]
    return "->".join(map(spell_out, units)) + f" ({edit['count']})"


def _footer(findings: Findings, scores: Scores) -> list[str]:
    notes = findings.caveats(scores)
    if (coverage := findings.experiment.corpus.coverage) is not None:
        notes.insert(0, f"the pages that were found cover {coverage:.1%} of the volume")
    lines = [*(f"note: {note}" for note in notes), f"signature: {scores.first.signature}"]
    return list(map(visible, lines))
