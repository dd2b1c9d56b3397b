"""Gathers what the report's script shows: each system's errors, the sentences and the tables."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import option, visible
from tibwer_stats.agreement import disputed_units, origins
from tibwer_stats.audit import Audit
from tibwer_stats.profile import DELETION, INSERTION, SUBSTITUTION, most_frequent
from tibwer_stats.report.texts import WHOLE_LINE, Blobs, Integers, Packer, lay_out, spans_of
from tibwer_stats.tables import Record, Table, label_text

if TYPE_CHECKING:
    from tibwer.extend import Scores

Source: TypeAlias = tuple[Literal["audio", "image", "link", "text"], str]
"""What the page does with a sentence's clip or scan, and its address."""

_MOST_SENTENCES = 100_000
_MOST_BYTES = 29_000_000  # which leaves room for the rest of a 30 MB page
_LISTED = 10  # edits of each kind
_FRACTION = re.compile(r"\d+\.\d+")
_STATED_RATE = re.compile(r"\b(from|to) (\d+\.\d{4})\b")
# What a record may say of where its row leads: the systems, and the text to mark.
_LEADS = {"system": "system", "against": "baseline", "sought": "term"}
# What a record is about, whichever system it describes.
_NAMING = ("label", "kind", "id", "unit", "term", "reference", "output")
_DETAILS = ("became", "ids", "context")  # columns that do not name their row


class Contents(NamedTuple):
    sentences: int
    blobs: list[str]
    """The last blob is the index of the others."""


def fit_contents(
    findings: tibwer.Findings,
    sources: Sequence[Source] | None,
    max_sentences: int | None,
    draw: Callable[..., str],
) -> Contents:
    """Pack every sentence, or as many of the worst as are asked for or fit.

    `draw` renders the panel of one system's errors.
    """
    worst = _worst_first(findings.scores[0])
    size = min(len(worst), _MOST_SENTENCES if max_sentences is None else max_sentences)
    while True:
        blobs = _Gathering(findings, np.sort(worst[:size]), draw).pack(sources)
        taken = sum(map(len, blobs))
        if taken <= _MOST_BYTES or size <= 1 or max_sentences is not None:
            return Contents(size, blobs)
        size = max(1, int(size * 0.95 * _MOST_BYTES / taken))


def reworded(caveat: str, findings: tibwer.Findings) -> str:
    """Give a caveat's rates in percent, and point to a table that is on the page, not its flag."""
    for name in findings.analyses:
        caveat = caveat.replace(option("analysis", name), f"the {name} table under Analyses")
    return _STATED_RATE.sub(lambda found: f"{found[1]} {_in_percent(found[2])}%", caveat)


def _in_percent(cell: str) -> str:
    return _FRACTION.sub(lambda number: f"{100 * float(number[0]):.2f}", cell)


def _distinct(names: Sequence[str]) -> Iterator[str]:
    """Number the names that come again, so that the page's address can tell them apart."""
    seen = Counter[str]()
    for name in map(visible, names):
        seen[name] += 1
        yield name + f"-{seen[name]}" * (seen[name] > 1)


def _worst_first(scores: "Scores") -> NDArray[np.intp]:
    badness = sum(np.nan_to_num(result.rates) for result in scores.results.values())
    return np.argsort(np.negative(badness), kind="stable")


class _Gathering:
    """Packs the findings with the chosen rows of the corpus, for data.js to unpack."""

    def __init__(self, findings: tibwer.Findings, rows: Integers, draw: Callable[..., str]) -> None:
        self._findings, self._experiment = findings, findings.experiment
        self._rows, self._draw, self._blobs = rows, draw, Blobs()
        self._packer = Packer(self._blobs, rows)
        self._references: dict[tuple[str, tibwer.Scorer], Sequence[str]] = {}

    def pack(self, sources: Sequence[Source] | None) -> list[str]:
        findings, packer = self._findings, self._packer
        names = _distinct([scores.metric for scores in findings.scores])
        metrics = list(map(self._metric, names, findings.scores))
        tables = {"summary": findings.summary, **findings.analyses}
        about = self._about(sources)
        texts = [*about["ids"], *(text for label in about["labels"] for text in set(label))]
        texts += [text for kind, text in about["media"] or () if kind == "text"]
        characters = sorted(packer.characters.union("".join(texts)))
        self._blobs.json(
            {
                "about": self._blobs.json(about),
                "best": visible(findings.scores[0].order[0]),
                "noun": findings.noun,
                "metrics": metrics,
                "tables": [self._table(name, table) for name, table in tables.items() if table],
                "texts": packer.texts,
                "alphabet": packer.alphabet,
                "characters": characters,
                "spelled": {c: visible(c) for c in characters if visible(c) != c},
                "delimiters": tibwer.SYLLABLE_DELIMITERS,
            }
        )
        return self._blobs.encoded

    def _metric(self, name: str, scores: "Scores") -> Record:
        scorer, breakdown = scores.scorer, scores.assessment and scores.assessment.breakdown
        packed = {
            "name": name,
            "units": scorer.units,
            "match": "anywhere" if scorer.units in ("characters", "stacks") else "whole",
            "runs": [self._run(scores, system) for system in scores.results],
            "slices": breakdown
            and self._table("by", breakdown)
            | {"title": visible(f"Every system by {self._findings.by}")},
        }
        if scorer.settings.is_consensus:
            units, chosen = disputed_units(self._experiment, scorer)
            row = units.offsets.searchsorted(chosen, "right") - 1
            is_page = self._findings.noun == "page"
            spans = spans_of(units, row, chosen - units.offsets[row], True, as_given=is_page)
            texts = self._references[self._experiment.systems[0], scorer]
            packed["disputed"] = self._packer.add_spans(texts, row, spans)
        return packed

    def _run(self, scores: "Scores", system: str) -> Record:
        """Pack one system under one metric."""
        findings, result = self._findings, scores.results[system]
        edits = self._misreadings(system, scores)
        errors, shown = _view_errors(edits), lay_out(self._experiment, system, scores.scorer)
        self._references[system, scores.scorer] = shown.references
        of_edits = {"listed": errors.listed}
        if "units" in findings.analyses and scores is findings.scores[0]:
            of_edits["unit"] = edits.ref
        of_edits = {
            name: np.append(own, WHOLE_LINE)[shown.source] for name, own in of_edits.items()
        }
        breakdown = scores.assessment and scores.assessment.breakdown
        records = breakdown.records() if breakdown else []
        keyed = zip(_keys(records), records, strict=True)
        slices = {key: r for key, r in keyed if r.get("system", system) == system}
        figures = {
            "rate": np.nan_to_num(np.round(1000 * result.rates), nan=-1),
            "errors": np.where(result.counted, result.counts.edits, -1),
            "length": result.counts.reference_length,
        }
        panel = self._draw(
            findings=findings, scores=scores, system=system, errors=errors, slices=slices
        )
        return self._packer.add(shown, of_edits) | {
            "system": visible(system),
            "scores": self._blobs.columns({k: each[self._rows] for k, each in figures.items()}),
            "commonest": [edit.key for edit in errors.commonest],
            "panel": self._blobs.json(panel),
        }

    def _misreadings(self, system: str, scores: "Scores") -> tibwer.Edits:
        return self._experiment.lines_read(system).edits(system, scores.scorer)

    def _about(self, sources: Sequence[Source] | None) -> Record:
        corpus, rows = self._experiment.corpus, self._rows.tolist()
        names = dict.fromkeys(filter(None, [self._findings.by, self._findings.cluster]))
        labels = [corpus.label(name) for name in names if name in corpus.labels]
        return {
            "ids": [str(corpus.ids[row]) for row in rows],
            "labels": [[label_text(label[row]) for row in rows] for label in labels],
            "times": corpus.times and [corpus.times[row] for row in rows],
            "media": sources and [sources[row] for row in rows],
        }

    def _table(self, name: str, table: Table) -> Record:
        """Pack a table for tables.js, with links to those of its sentences that are held."""
        records = table.records()
        shown = [_in_percent if fraction else visible for fraction in table.fractions]
        cells = [[show(c) for show, c in zip(shown, row, strict=True)] for row in table.cells]
        columns = enumerate(zip(table.headings, table.aligns, strict=True))
        words = [k for k, (title, align) in columns if align == "left" and title not in _DETAILS]
        body: Record = {
            "cells": cells,
            "keys": list(_keys(records)),
            "names": [" · ".join(row[k] for k in words[:3] if row[k]) for row in cells],
        }
        for field, key in _LEADS.items():
            if records and key in records[0]:
                body[field] = [visible("" if r[key] is None else str(r[key])) for r in records]
        if name == "units":
            body["units"] = self._unit_numbers(records)
        if isinstance(table, Audit):
            # Line breaks in the cells are spelled out, so each record is one line.
            body["csv"] = table.render("csv").split("\n")
            body |= {"keys": list(map(_tick, records)), "places": list(self._places(table))}
        notes = [table.note, *(f"Caveat: {reworded(c, self._findings)}." for c in table.caveats)]
        packed: Record = {
            "name": name,
            "title": visible(table.title or name),
            "headings": list(map(visible, table.headings)),
            "aligns": table.aligns,
            "notes": [visible(note) for note in notes if note],
        }
        if table.sentences is not None:
            counts, steps = self._steps(table.sentences)
            body["sizes"] = counts.tolist()
            blobs = self._blobs.column(counts), self._blobs.column(steps, repeats=True)
            packed["sentences"] = dict(zip(("counts", "steps"), blobs, strict=True))
        return packed | {"body": self._blobs.json(body)}

    def _unit_numbers(self, records: list[Record]) -> list[int]:
        """Give each record's unit the number that it has in the edits of its system."""
        first = self._findings.scores[0]
        numbers = {
            system: {unit: k for k, unit in enumerate(self._misreadings(system, first).units)}
            for system in first.results
        }
        return [numbers[record["system"]][record["unit"]] for record in records]

    def _places(self, audit: Audit) -> Iterator[tuple[str, int, int]]:
        """Find each place of an audit in the reference that is shown with one of the systems."""
        scorer, find = self._findings.scores[0].scorer, cache(origins)
        found = zip(audit.records(), audit.sentences or (), audit.sources, strict=True)
        for record, (row,), (system, text) in found:
            shown = self._references[system, scorer][row]
            at = find(shown, text)
            # Normalisation may have changed the place itself, so its neighbours tell where it is.
            start = np.flatnonzero((at >= 0) & (at < record["start"])).max(initial=-1) + 1
            end = np.flatnonzero(at >= record["end"]).min(initial=len(shown))
            heads = (shown[:edge].encode("utf-16-le", "surrogatepass") for edge in (start, end))
            yield visible(system), len(next(heads)) // 2, len(next(heads)) // 2

    def _steps(self, sentences: list[list[int]]) -> tuple[Integers, Integers]:
        """Count each record's sentences that are held, and give the steps from each to the next."""
        record = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
        held, place = self._packer.held(np.fromiter(chain.from_iterable(sentences), np.intp))
        follows = np.diff(record[held], prepend=-1) == 0
        counts = np.bincount(record[held], minlength=len(sentences))
        return counts, place - np.roll(place, 1) * follows


def _keys(records: list[Record]) -> Iterator[str]:
    """Name each record for the page's address, alike for every system and in every report."""
    for record in records:
        yield visible(":".join(str(record[key]) for key in _NAMING if record.get(key) is not None))


def _tick(place: Record) -> str:
    """Name a correction by all that it says, so that a changed reference loses its ticks."""
    said = ascii([value for key, value in place.items() if key != "systems"])
    return base64.urlsafe_b64encode(hashlib.blake2b(said.encode(), digest_size=6).digest()).decode()


class ListedEdit(NamedTuple):
    op: str
    reference: str
    prediction: str
    times: int

    @property
    def key(self) -> str:
        """Its name in the page's address, which is the same for every system."""
        return f"{self.op}:{self.reference}:{self.prediction}"

    @property
    def is_empty(self) -> bool:
        """Whether a side is a token without text."""
        return "∅" in (self.reference, self.prediction)


class Errors(NamedTuple):
    """One system's commonest edits under one metric."""

    commonest: list[ListedEdit]
    listed: Integers
    """Each edit's place in `commonest`, counting from 1, or 0."""


def _view_errors(edits: tibwer.Edits) -> Errors:
    units = [*edits.units, None]
    commonest: list[ListedEdit] = []
    listed = np.zeros(len(edits), np.int8)
    for op, code in (("S", SUBSTITUTION), ("I", INSERTION), ("D", DELETION)):
        for ref, hyp, times in most_frequent(edits, edits.op == code, _LISTED):
            edit = tibwer.EditOperation(op, units[ref], units[hyp], 0, 0)
            # A piece sees both sides, so it can tell two encodings of the same letters apart.
            above, below = tibwer.Piece("S", edit.ref or "", edit.hyp or "", (edit,)).shown()
            commonest.append(ListedEdit(op, above * (op != "I"), below * (op != "D"), times))
            listed[(edits.ref == ref) & (edits.hyp == hyp)] = len(commonest)
    return Errors(commonest, listed)
