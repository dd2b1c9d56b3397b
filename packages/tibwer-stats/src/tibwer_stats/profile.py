"""Describes the kinds of error that a system makes, and how they are spread over the corpus."""

import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole, option, spell_out, visible
from tibwer_stats.labels import Floats
from tibwer_stats.samples import Scored, ratio, read_rates
from tibwer_stats.tables import Column, Record, Table, displayed, number_column, text_column

SUBSTITUTION, INSERTION, DELETION = range(3)
_EDITS = ("confusions", "inserted", "deleted")
_PRINTED_EDITS = 5
Vocabulary: TypeAlias = Iterable[str] | Callable[[str], bool]
Known: TypeAlias = frozenset[str] | Callable[[str], bool]


def error_profile(
    predictions: tibwer.Texts,
    references: tibwer.Texts,
    level: tibwer.Level | tibwer.Metric | tibwer.Segmenter = "char",
    vocabulary: Vocabulary | None = None,
    top_confusions: int | None = 10,
    normalize: tibwer.Normalization = False,
    backend: tibwer.Backend = "auto",
    *,
    tie_break: tibwer.TieBreak = "insertion",
    workers: int | None = None,
    **segment_kwargs: Any,
) -> dict[str, Any]:
    """Profile the errors: the share of each operation, the commonest edits, and their spread.

    At character level it also counts the edits that involve a tsek or produce a space. At syllable
    level `vocabulary`, a collection of syllables or a predicate, tells how many of the wrongly
    produced ones are malformed. Insertions against an empty reference are counted.

    >>> profile = error_profile("བོད་ཡིག་ནི", "བོད་སྐད་ནི", level="syllable")
    >>> profile["confusions"]
    [{'reference': 'སྐད', 'hypothesis': 'ཡིག', 'count': 1}]
    """
    scorer = tibwer.Scorer(
        level,
        normalize=normalize,
        backend=backend,
        tie_break=tie_break,
        workers=workers,
        **segment_kwargs,
    )
    # A model is slow, so these are checked before it runs.
    known = _checked(vocabulary, top_confusions, scorer.settings.unit)
    name = level if isinstance(level, str) else scorer.settings.metric
    edits = scorer.edits(predictions, references, every_pair=True)
    return profile_edits(edits, name, known, top_confusions)


def profile_edits(
    table: tibwer.Edits,
    level: str,
    vocabulary: Vocabulary | None = None,
    top_confusions: int | None = 10,
) -> dict[str, Any]:
    """Make the `error_profile` of edits that are already known."""
    unit = table.result.settings.unit
    known = _checked(vocabulary, top_confusions, unit)
    lengths = table.result.counts.reference_length.astype(float)
    edits = np.bincount(table.sentence, minlength=len(lengths)).astype(float)
    profile = {
        "level": level,
        "num_sentences": len(lengths),
        "operations": _operations(table),
        "confusions": _commonest(table, SUBSTITUTION, top_confusions),
        "inserted": _commonest(table, INSERTION, top_confusions),
        "deleted": _commonest(table, DELETION, top_confusions),
        "concentration": concentration(ratio(edits, lengths)),
    }
    if unit == "cer":
        tsek, space = (np.array([u == mark for u in (*table.units, None)]) for mark in "་ ")
        profile["boundary_edits"] = _part(tsek[table.ref] | tsek[table.hyp])
        profile["space_edits"] = _part(space[table.hyp])
    if known is not None:
        profile["malformed"] = _malformed(table, known)
    if table.result.settings.is_consensus:
        profile["references"] = "consensus"
    return displayed(profile, lambda: profile_table(profile, None))


def _checked(vocabulary: Vocabulary | None, top: int | None, unit: str) -> Known | None:
    """Check a profile's options, and return the vocabulary as a test or as bare syllables."""
    if top is not None:
        check_whole("top_confusions", top, 0)
    if vocabulary is not None and unit != "ser":
        raise ValueError(f"vocabulary judges syllables; pass {option('level', 'syllable')}")
    if vocabulary is None or callable(vocabulary):
        return vocabulary
    is_collection = isinstance(vocabulary, Iterable) and not isinstance(vocabulary, str)
    entries = list(vocabulary) if is_collection else None
    if entries is None or not all(isinstance(entry, str) for entry in entries):
        raise TypeError(
            "vocabulary must be a collection of strings, or a function that tests one, "
            f"not {reprlib.repr(vocabulary)}"
        )
    if not (syllables := frozenset(tibwer.syllable_segment("\n".join(entries)))):
        raise ValueError("vocabulary holds no syllables; list some, or leave it out")
    return syllables


def _operations(table: tibwer.Edits) -> dict[str, float]:
    names = ("substitution", "insertion", "deletion")
    counts = dict(zip(names, np.bincount(table.op, minlength=3).tolist(), strict=True))
    return {
        **{f"{name}s": count for name, count in counts.items()},
        "total": len(table.op),
        **{f"{name}_share": _share(count, len(table.op)) for name, count in counts.items()},
    }


def _commonest(table: tibwer.Edits, op: int, top: int | None) -> list[dict[str, Any]]:
    return [
        {side: table.units[k] for side, k in (("reference", ref), ("hypothesis", hyp)) if k >= 0}
        | {"count": times}
        for ref, hyp, times in most_frequent(table, table.op == op, top)
    ]


def _part(chosen: NDArray[np.bool_]) -> dict[str, float]:
    count = int(np.count_nonzero(chosen))
    return {"count": count, "share": _share(count, len(chosen))}


def most_frequent(
    table: tibwer.Edits, chosen: NDArray[np.bool_], top: int | None
) -> list[tuple[int, int, int]]:
    """Return `ref`, `hyp` and the count of the commonest chosen edits, earlier ones first."""
    refs, hyps = table.ref[chosen], table.hyp[chosen]
    width = len(table.units) + 1
    keys: NDArray[Any] = (refs.astype(np.int64) + 1) * width + hyps + 1
    # NumPy sorts 16-bit keys by radix, several times faster.
    keys = keys.astype(np.min_scalar_type(width * width))
    _, first, times = np.unique(keys, return_index=True, return_counts=True)
    best = np.lexsort((first, -times))[:top]
    columns = refs[first[best]].tolist(), hyps[first[best]].tolist(), times[best].tolist()
    return list(zip(*columns, strict=True))


def _malformed(table: tibwer.Edits, known: Known) -> dict[str, float | None]:
    is_attested = known if callable(known) else known.__contains__
    produced = np.bincount(table.hyp[table.hyp >= 0]).tolist()
    total = sum(produced)
    attested = sum(
        n for unit, n in zip(table.units, produced, strict=False) if n and is_attested(unit)
    )
    return {
        "malformed": total - attested,
        "attested": attested,
        "share": _share(total - attested, total),
        "vocabulary_size": None if callable(known) else len(known),
    }


def profile_text(profile: Record, system: str | None) -> str:
    """Write a profile as the command prints it, naming the system if one is given."""
    lines = list(_lines(profile, system))
    for key in _EDITS:
        if edits := profile[key][:_PRINTED_EDITS]:
            lines.append(
                f"  top {key}: " + ", ".join(f"{_edit_text(e)} ({e['count']})" for e in edits)
            )
    return "\n".join(map(visible, lines))


def profile_table(profile: Record, system: str | None) -> Table:
    title, *figures = _lines(profile, system)
    records = [edit | {"kind": key} for key in _EDITS for edit in profile[key]]
    columns = [text_column("kind"), Column("edit", _edit_text, "left"), number_column("count")]
    note = "; ".join(part for line in figures for part in line.strip().split("   "))
    return Table(records, columns, note, [], title=title)


def _lines(profile: Record, system: str | None) -> Iterator[str]:
    operations, of_system = profile["operations"], f" of {system}" if system else ""
    kind = "disagreement" if profile.get("references") == "consensus" else "error"
    yield f"{kind} profile{of_system} ({profile['level']} level, {operations['total']} edits)"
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


def _edit_text(edit: Record) -> str:
    units = [edit[side] for side in ("reference", "hypothesis") if side in edit]
    return "->".join(map(spell_out, units))


def gini(values: Scored) -> float:
    """Compute the Gini coefficient: 0 if all values are equal, near 1 if one holds the whole sum.

    nan is passed over. The coefficient of fewer than two values, or of zeros, is nan.

    >>> gini([0, 0, 0, 1])
    0.75
    """
    ordered = _ascending(values, "values")
    n, total = len(ordered), float(ordered.sum())
    if n < 2 or not total:
        return math.nan
    return max(0.0, 2 * float((np.arange(1, n + 1) * ordered).sum()) / (n * total) - (n + 1) / n)


def concentration(per_utterance: Scored) -> dict[str, float]:
    """Compute the share of clean sentences, the 90th percentile and the worst tenth's share.

    `gini` is taken over the sentences that have errors.

    >>> concentration([0, 0, 0.25, 0.75])["worst_decile_share"]
    0.75
    """
    rates = _ascending(per_utterance, "per_utterance")
    n = len(rates)
    worst = rates[::-1][: max(1, round(0.1 * n))]
    return {
        "zero_error_share": _share(int((rates == 0).sum()), n),
        "p90": float(np.percentile(rates, 90)) if n else math.nan,
        "worst_decile_share": _share(float(worst.sum()), float(rates.sum())),
        "gini": gini(rates[rates > 0]),
        "num_sentences": n,
    }


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _ascending(source: Scored, name: str) -> Floats:
    values = read_rates(source, name)
    if len(negative := np.flatnonzero(values < 0)):
        raise ValueError(
            f"{name}[{negative[0]}] is {values[negative[0]]}; values must not be negative"
        )
    return np.sort(values[~np.isnan(values)])
