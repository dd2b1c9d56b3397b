"""The list of analyses, and those that take each system alone: units, terms and health."""

import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

import tibwer
from tibwer.extend import check_whole, fits_another, nearest, option, spell_out
from tibwer_stats.agreement import Line, consensus_note, diff, rows_of
from tibwer_stats.audit import audit
from tibwer_stats.profile import INSERTION
from tibwer_stats.tables import (
    Column,
    Record,
    Table,
    listed,
    number_column,
    rate_column,
    text_column,
)

_OUTCOMES = 3
_Z2 = 1.96**2
_Term = tuple[str, ...]
_FAILURES = ("empty", "other script", "loop", "wrong reference", "cut short", "short loop")

_TIBETAN = re.compile("[\u0f40-\u0fbc]")
_LETTER = re.compile("[\u0f40-\u0fbc]|[^\\W\\d_]")
_PROBE, _PROBES = 6, 8  # code points in each, and how many are spread over a text
_SHORT = 0.6  # of the length of the reference
_SHORTEST_LOOP = 24  # code points beyond the first round
_LINE = 150  # syllables; in a longer text, a short loop is one slip among many


def units(experiment: tibwer.Experiment, scorer: tibwer.Scorer, *, top: int = 20) -> Table:
    """List each system's accuracy on each distinct unit of the references, the worst first.

    The lines that a system dropped or added are left out, since it did not misread their units.
    """
    check_whole("top", top, 0)
    records: list[Record] = []
    sentences = []
    excerpt: list[int] = []
    for name in experiment.systems:
        start = len(records)
        for record, rows in _each_unit(name, experiment.lines_read(name).edits(name, scorer)):
            records.append(record)
            sentences.append(rows)
        excerpt += range(start, len(records))[: max(3, top // len(experiment.systems))]
    is_consensus = scorer.settings.is_consensus
    right, share = ("agreed", "agreement") if is_consensus else ("right", "accuracy")
    columns = [
        *[text_column("system")] * (len(experiment.systems) > 1),
        Column("unit", lambda row: spell_out(row["unit"]), "left"),
        number_column("count"),
        number_column(right, "correct"),
        number_column(share, "accuracy", ".1%"),
        Column("became", _became, "left"),
    ]
    note = f"In order of the upper end of the {share}'s 95% interval, so a rare slip comes late."
    note += " Dropped and added lines are left out." * (experiment.corpus.noun == "page")
    note += consensus_note(scorer)
    title = f"{share.capitalize()} of {scorer.units}"
    return Table(records, columns, note, [], title=title, sentences=sentences, excerpt=excerpt)


def _each_unit(system: str, edits: tibwer.Edits) -> Iterator[Line]:
    names = [*edits.units, ""]
    counts = np.bincount(edits.references.ids, minlength=len(names))
    wrong = edits.op != INSERTION
    refs = edits.ref[wrong].astype(np.int64)
    right = counts - np.bincount(refs, minlength=len(names))
    became: list[dict[str, int]] = [{} for _ in names]
    pairs, times = np.unique(refs * len(names) + edits.hyp[wrong] % len(names), return_counts=True)
    common = np.argsort(-times, kind="stable")
    for pair, count in zip(pairs[common].tolist(), times[common].tolist(), strict=True):
        if len(outcomes := became[pair // len(names)]) < _OUTCOMES:
            outcomes[names[pair % len(names)]] = count
    size = len(edits.references)
    unit_of, rows = np.divmod(np.unique(refs * size + edits.sentence[wrong]), max(1, size))
    bounds, in_order = unit_of.searchsorted(np.arange(len(names))).tolist(), rows.tolist()

    used = np.flatnonzero(counts)
    n, k = counts[used], right[used]
    upper = (k + _Z2 / 2 + np.sqrt(_Z2 * (k * (n - k) / n + _Z2 / 4))) / (n + _Z2)  # Wilson's
    order = np.lexsort((-n, upper.round(12)))
    for id, count, correct in zip(*(c[order].tolist() for c in (used, n, k)), strict=True):
        record = {
            "system": system,
            "unit": names[id],
            "count": count,
            "correct": correct,
            "accuracy": correct / count,
            "became": became[id],
        }
        yield record, in_order[bounds[id] : bounds[id + 1]]


def _became(row: Record) -> str:
    return ", ".join(f"{spell_out(unit)} ({times})" for unit, times in row["became"].items())


def terms(
    experiment: tibwer.Experiment,
    scorer: tibwer.Scorer,
    *,
    terms: Iterable[str] | None = None,
    top: int = 20,
) -> Table:
    """List each system's recall and precision of the terms: in all, as `term` None, and of each.

    A term matches whole syllables, whatever the metric. Within a sentence it is found as often as
    both the reference and the prediction have it.
    """
    check_whole("top", top, 0)
    syllables = scorer if scorer.name == "ser" else experiment.scorer("ser")
    given = syllables.tokens([] if terms is None else terms)
    sought = {tuple(given[k]): given.texts[k].strip() for k in range(len(given)) if given[k]}
    if not sought:
        raise tibwer.InputError("there are no terms to look for; list them in ", option("terms"))
    totals, details = [], []
    seen: set[tuple[str, ...]] = set()
    for name in experiment.systems:
        edits = experiment.edits(name, syllables)
        wanted, produced = (
            _occurrences(edits.references, sought),
            _occurrences(edits.predictions, sought),
        )
        seen.update(wanted)
        lines = [
            _term_line(name, sought[term], wanted[term], produced[term])
            for term in sought
            if term in wanted or term in produced
        ]
        details += sorted(lines, key=lambda line: line[0]["found"] - line[0]["in_references"])
        counts = (
            sum(line[0][key] for line in lines)
            for key in ("in_references", "in_predictions", "found")
        )
        totals.append(
            (_term_record(name, None, *counts), sorted({row for line in lines for row in line[1]}))
        )
    records, sentences = zip(*totals, *details, strict=True)
    absent = [text for term, text in sought.items() if term not in seen]
    caveats = (
        [f"{len(absent)} of {len(sought)} terms are in no reference, such as {absent[0]}"]
        if absent
        else []
    )
    columns = [
        text_column("system"),
        Column("term", lambda row: row["term"] or "(all)", "left"),
        number_column("in references", "in_references"),
        number_column("in predictions", "in_predictions"),
        number_column("found"),
        number_column("recall", spec=".1%"),
        number_column("precision", spec=".1%"),
    ]
    return Table(
        list(records),
        columns,
        f"Terms listed: {len(sought)}. "
        f"They are matched as whole syllables within each {experiment.corpus.noun}."
        + consensus_note(scorer),
        caveats,
        title="Names and terms",
        sentences=sentences,
        excerpt=range(len(totals) + top * (len(totals) == 1)),
    )


def _occurrences(tokens: tibwer.Tokens, sought: Iterable[_Term]) -> dict[_Term, Counter[int]]:
    """Count each term in each sentence."""
    ids = {unit: id for id, unit in enumerate(tokens.units)}
    known = {tuple(ids[u] for u in term): term for term in sought if ids.keys() >= set(term)}
    sizes: dict[int, set[int]] = defaultdict(set)
    for key in known:
        sizes[key[0]].add(len(key))
    starts = np.flatnonzero(np.isin(tokens.ids, list(sizes)))
    units, offsets = tokens.ids.tolist(), tokens.offsets.tolist()
    found: dict[_Term, Counter[int]] = defaultdict(Counter)
    for start, row in zip(starts.tolist(), rows_of(tokens)[starts].tolist(), strict=True):
        for size in sizes[units[start]]:
            term = known.get(tuple(units[start : start + size]))
            if term and start + size <= offsets[row + 1]:
                found[term][row] += 1
    return found


def _term_line(system: str, term: str, wanted: Counter[int], produced: Counter[int]) -> Line:
    record = _term_record(
        system, term, wanted.total(), produced.total(), (wanted & produced).total()
    )
    return record, sorted(row for row in wanted | produced if wanted[row] != produced[row])


def _term_record(system: str, term: str | None, wanted: int, produced: int, found: int) -> Record:
    return {
        "system": system,
        "term": term,
        "in_references": wanted,
        "in_predictions": produced,
        "found": found,
        "recall": found / wanted if wanted else None,
        "precision": found / produced if produced else None,
    }


def health(experiment: tibwer.Experiment, scorer: tibwer.Scorer) -> Table:
    """List the outputs that failed as a whole, under "any" and by kind, and the rate without them.

    An output counts under the first of `_FAILURES` that fits it. Pages with dropped or added lines
    are listed too, whether or not they failed.
    """
    records, sentences, index = [], [], None
    noun = experiment.corpus.noun
    for name in experiment.systems:
        # Lengths are judged in syllables, so that the kinds are the same under every metric.
        edits, result = experiment.edits(name, "ser"), experiment.result(name, scorer)
        index = index or _Index(edits.references)
        found = _failures(edits, index)
        groups = {kind: [row for row in sorted(found) if found[row] == kind] for kind in _FAILURES}
        lines = _faulty_lines(experiment, name)
        groups |= {kind: sorted(pages) for kind, pages in lines.items()}
        for kind, rows in ({"any": sorted(found)} | groups).items():
            if rows or kind == "any":
                ids = [str(experiment.corpus.ids[row]) for row in rows]
                named = {"system": name, "kind": kind, "sentences": len(rows), "ids": ids}
                count = lines[kind].total() if kind in lines else None
                records.append(named | _rates(result, rows) | ({"lines": count} if lines else {}))
                sentences.append(rows)
    columns = [
        text_column("system"),
        text_column("kind"),
        number_column(f"{noun}s", "sentences"),
        *[number_column("lines")] * (noun == "page"),
        rate_column("macro"),
        rate_column("median"),
        rate_column("macro without", "macro_without"),
        Column("ids", lambda row: "" if row["kind"] == "any" else listed(row["ids"]), "left"),
    ]
    title = f"Failed outputs, and the {scorer.settings.title} without them"
    note = f"The macro rate and the median are the system's, over all its {noun}s."
    note += ' "Any" leaves out the pages that only dropped or added lines.' * (noun == "page")
    note += consensus_note(scorer)
    return Table(records, columns, note, [], title=title, sentences=sentences)


def _faulty_lines(experiment: tibwer.Experiment, system: str) -> dict[str, Counter[int]]:
    """Count the lines that a system dropped and added on each page, if the rows are pages."""
    if experiment.corpus.noun != "page":
        return {}
    lines = [(row, line.kind) for row, page in enumerate(experiment.lines(system)) for line in page]
    return {
        f"{fault} lines": Counter(row for row, kind in lines if kind == fault)
        for fault in ("dropped", "added")
    }


def _rates(result: tibwer.Result, failed: list[int]) -> Record:
    rates = result.rates[~np.isnan(result.rates)]
    rest = result.select(np.delete(np.arange(len(result.rates)), failed))
    return {
        "macro": result.macro,
        "median": float(np.median(rates)) if len(rates) else None,
        "macro_without": rest.macro,
        "micro_without": rest.micro,
    }


def _failures(edits: tibwer.Edits, index: "_Index") -> dict[int, str]:
    hyps, refs = edits.predictions.normalized, edits.references.normalized
    made, wanted = (np.diff(side.offsets) for side in (edits.predictions, edits.references))
    rates = edits.result.rates
    found = dict.fromkeys(np.flatnonzero((made == 0) & (wanted > 0)).tolist(), "empty")
    for row in np.flatnonzero(rates >= 0.8).tolist():
        if abs(_tibetan_share(hyps[row]) - _tibetan_share(refs[row])) > 0.5:
            found.setdefault(row, "other script")
    for row in np.flatnonzero(rates > 0).tolist():
        # A mantra repeats in the reference too.
        if (run := _repeated(hyps[row])) >= _SHORTEST_LOOP and run > 2 * _repeated(refs[row]):
            found.setdefault(row, "loop")
    doubtful = [row for row in np.flatnonzero(rates > 0.5).tolist() if row not in found]
    pairs = [(row, other) for row in doubtful for other in index.near(row, edits.predictions[row])]
    found |= dict.fromkeys(fits_another(hyps, refs, pairs), "wrong reference")
    # A decoder that is forbidden to repeat itself loops with variations, and runs on.
    for row in np.flatnonzero((made >= 2 * wanted) & (made - wanted >= 12)).tolist():
        found.setdefault(row, "loop")
    for row in np.flatnonzero((made <= _SHORT * wanted) & (wanted - made >= 4)).tolist():
        if len(hyps[row]) <= _SHORT * len(refs[row]):  # and not merely short of tseks
            found.setdefault(row, "cut short")
    for row in _stutters(edits.predictions) - _stutters(edits.references):
        if wanted[row] <= _LINE:
            found.setdefault(row, "short loop")
    return found


def _stutters(tokens: tibwer.Tokens) -> set[int]:
    """Find the sentences that have one syllable three times running."""
    ids, rows = tokens.ids, rows_of(tokens)
    thrice = (ids[:-2] == ids[1:-1]) & (ids[:-2] == ids[2:]) & (rows[:-2] == rows[2:])
    return set(rows[2:][thrice].tolist())


def _tibetan_share(text: str) -> float:
    letters = len(_LETTER.findall(text, 0, 200))
    return len(_TIBETAN.findall(text, 0, 200)) / letters if letters else np.nan


def _repeated(text: str) -> int:
    """Measure the longest stretch that repeats three times or more, less its first round."""
    longest, last = 0, len(text) - 2 * _PROBE
    for start in range(last, -1, -(1 + last // _PROBES)) if last >= 0 else ():
        probe = text[start : start + _PROBE]
        if text.count(probe) >= 3 and (before := text.rfind(probe, 0, start + _PROBE - 1)) >= 0:
            turn = text[before:start]
            if (first := text.find(turn * 3)) >= 0:
                end = first
                while text.startswith(turn, end):
                    end += len(turn)
                longest = max(longest, end - first - len(turn))
    return longest


class _Index:
    """Finds the references that a prediction may belong to."""

    def __init__(self, references: tibwer.Tokens) -> None:
        self._references = references

    def near(self, row: int, units: list[str]) -> Iterator[int]:
        """Yield a row's neighbours, and the row that shares most of its rarer runs of three."""
        yield from (row - 1, row + 1)
        runs = (self._rows.get(run, ()) for run in _runs(units))
        shared = Counter(other for rows in runs if len(rows) <= 3 for other in rows)
        yield from (other for other, _ in shared.most_common(1))

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], list[int]]:
        rows = defaultdict(list)
        for row in range(len(self._references)):
            for run in dict.fromkeys(_runs(self._references[row])):
                rows[run].append(row)
        return rows


def _runs(units: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(units, units[1:], units[2:], strict=False)


ANALYSES: dict[str, Callable[..., Table]] = {
    "diff": diff,
    "audit": audit,
    "units": units,
    "terms": terms,
    "health": health,
}


def analysis_options(name: str) -> list[str]:
    """Return the keywords that an analysis takes, or raise if there is no such analysis."""
    if name not in ANALYSES:
        raise ValueError(f"unknown analysis {name!r}; {nearest(name, ANALYSES)}")
    return list(inspect.signature(ANALYSES[name]).parameters)[2:]
