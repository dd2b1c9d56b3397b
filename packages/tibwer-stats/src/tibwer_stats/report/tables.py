"""Any table, packed so that its rows lead to their sentences. tables.js draws it."""

import re
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tibwer.extend import visible
from tibwer_stats.rendering.tables import Table
from tibwer_stats.report.blobs import Blobs

_FRACTION = re.compile(r"\d+\.\d+")
# What a record may say of where its row leads: the systems, and the text to mark.
_LEADS = {"system": ["system"], "against": ["baseline"], "sought": ["unit", "term", "reference"]}


def pack_table(
    table: Table, blobs: Blobs, rows: NDArray[np.intp], *, title: str, ticks: bool = False
) -> dict[str, Any]:
    """`rows` are the sentences that the file holds. `ticks` lets a reader save rows as CSV."""
    records = table.records()
    shown = [_in_percent if fraction else visible for fraction in table.fractions]
    cells = [[show(cell) for show, cell in zip(shown, row, strict=True)] for row in table.cells]
    words = [k for k, align in enumerate(table.aligns) if align == "left"][:3] or [0]
    body: dict[str, Any] = {
        "cells": cells,
        "names": [" · ".join(row[k] for k in words if row[k]) for row in cells],
    }
    for field, keys in _LEADS.items():
        if key := next((key for key in keys if records and key in records[0]), None):
            body[field] = [visible("" if r[key] is None else str(r[key])) for r in records]
    if ticks:
        # Line breaks in the cells are spelled out, so each record is one line.
        body["csv"] = table.render("csv").split("\n")
    packed: dict[str, Any] = {
        "title": visible(title),
        "headings": list(map(visible, table.headings)),
        "aligns": table.aligns,
        "notes": [visible(n) for n in (table.note, *map("Caveat: {}.".format, table.caveats)) if n],
    }
    if table.sentences is not None:
        counts, steps = _steps(table.sentences, rows)
        body["sizes"] = counts.tolist()
        steps_blob = blobs.column(steps, repeats=True)
        packed["sentences"] = {"counts": blobs.column(counts), "steps": steps_blob}
    return packed | {"body": blobs.json(body)}


def _in_percent(cell: str) -> str:
    return _FRACTION.sub(lambda number: f"{100 * float(number[0]):.2f}", cell)


def _steps(sentences: list[list[int]], rows: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    """How many of each record's sentences the file holds, and the steps from each to the next."""
    record = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    row = np.fromiter(chain.from_iterable(sentences), np.intp, len(record))
    held = np.isin(row, rows)
    record, place = record[held], rows.searchsorted(row[held])
    follows = np.diff(record, prepend=-1) == 0
    return np.bincount(record, minlength=len(sentences)), place - np.roll(place, 1) * follows
