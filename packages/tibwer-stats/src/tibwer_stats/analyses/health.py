"""Which outputs failed as a whole, and what the rate is without them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

import tibwer
from tibwer.extend import fits_another
from tibwer_stats.analyses.shared import number, plain, rate, rows_of
from tibwer_stats.rendering.cells import Record
from tibwer_stats.rendering.tables import Column, Table
from tibwer_stats.resampling.caveats import listed

KINDS = ("empty", "other script", "loop", "wrong reference", "cut short", "short loop")

_TIBETAN = re.compile("[\u0f40-\u0fbc]")
_LETTER = re.compile("[\u0f40-\u0fbc]|[^\\W\\d_]")
_PROBE, _PROBES = 6, 8  # code points in each, and how many are spread over a text
_SHORT = 0.6  # of the length of the reference
_SHORTEST_LOOP = 24  # code points beyond the first round
_LINE = 150  # syllables; in a longer text, a short loop is one slip among many


def health(experiment: tibwer.Experiment, scorer: tibwer.Scorer) -> Table:
    """For each system a record of kind "any", then one for each kind of failure that it has.

    An output counts under the first of `KINDS` that fits it.
    """
    records, sentences, index = [], [], None
    for name in experiment.systems:
        # Lengths are judged in syllables, so that the kinds are the same under every metric.
        edits, result = experiment.edits(name, "ser"), experiment.result(name, scorer)
        index = index or _Index(edits.references)
        found = _failures(edits, index)
        groups = {kind: [row for row in sorted(found) if found[row] == kind] for kind in KINDS}
        for kind, rows in ({"any": sorted(found)} | groups).items():
            if rows or kind == "any":
                ids = [str(experiment.corpus.ids[row]) for row in rows]
                named = {"system": name, "kind": kind, "sentences": len(rows), "ids": ids}
                records.append(named | _rates(result, rows))
                sentences.append(rows)
    columns = [
        plain("system"),
        plain("kind"),
        number("sentences"),
        rate("macro"),
        rate("median"),
        rate("macro without", "macro_without"),
        Column("ids", lambda row: "" if row["kind"] == "any" else listed(row["ids"]), "left"),
    ]
    title = f"Failed outputs, and the {scorer.settings.title} without them"
    note = "The macro rate and the median are the system's, over all its sentences."
    return Table(records, columns, note, [], title=title, sentences=sentences)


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
    """The sentences that have one syllable three times running."""
    ids, rows = tokens.ids, rows_of(tokens)
    thrice = (ids[:-2] == ids[1:-1]) & (ids[:-2] == ids[2:]) & (rows[:-2] == rows[2:])
    return set(rows[2:][thrice].tolist())


def _tibetan_share(text: str) -> float:
    letters = len(_LETTER.findall(text, 0, 200))
    return len(_TIBETAN.findall(text, 0, 200)) / letters if letters else np.nan


def _repeated(text: str) -> int:
    """The code points that only repeat those before them, in the longest run of three or more."""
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
        """Its neighbours, and the one that shares most of its rarer runs of three syllables."""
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
