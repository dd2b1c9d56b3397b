"""Finding each reference's row in another sheet."""

import reprlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tibwer.read.columns import Wanted, ask
from tibwer.read.sheet import Sheet
from tibwer.read.text import filled_length

Key = tuple[str, ...]


@dataclass(frozen=True)
class Joined:
    """A sheet, and which of its rows goes with each reference."""

    sheet: Sheet
    rows: Sequence[int | None]

    def cells(self, column: int) -> list[Any]:
        cells = self.sheet.cells(column)
        if isinstance(self.rows, range):
            return cells[: len(self.rows)]
        return [None if row is None else cells[row] for row in self.rows]


def join_sheets(
    source: Sheet,
    reference: int,
    others: list[tuple[Sheet, list[int]]],
    wanted: Wanted,
    caveats: list[str],
) -> tuple[Sequence[str] | Sequence[int], list[Joined]]:
    """The id of each sentence, and every sheet joined to the references, theirs first."""
    source_ids = _index_ids(source, wanted.id_columns(source))
    rows: list[Sequence[int | None] | None] = []
    unkeyed = []
    for sheet, columns in others:
        id_columns = wanted.id_columns(sheet)
        if sheet is not source and source_ids and id_columns:
            paired, surplus = _pair_by_id(source_ids, _index_ids(sheet, id_columns), sheet.name)
            rows.append(paired)
            caveats += surplus
            continue
        rows.append(None)
        unkeyed.append(sheet)
        if sheet is not source:
            caveats += _check_order(wanted, (sheet, columns), (source, [reference]))
    every_row = range(_count_rows(source, unkeyed))
    sheets = [source, *(sheet for sheet, _ in others)]
    joined = [Joined(s, r or every_row) for s, r in zip(sheets, [None, *rows], strict=True)]
    return list(map(_spell, source_ids)) or source.origins[: len(every_row)], joined


def _check_order(wanted: Wanted, *sides: tuple[Sheet, list[int]]) -> list[str]:
    """Before pairing by position: a spare column may be an id, and the rows out of order."""
    sheets = [sheet for sheet, _ in sides]
    spares = [
        {sheet.header[k]: sheet.columns[k] for k in wanted.spare_columns(sheet, texts)}
        for sheet, texts in sides
    ]
    shared = spares[0].keys() & spares[1].keys()
    in_step = bool(shared) and all(spares[0][title] == spares[1][title] for title in shared)
    doubtful = [sheet for sheet, spare in zip(sheets, spares, strict=True) if spare and not in_step]
    if doubtful and all(sheet.kind != "lines" for sheet in sheets):
        ask(doubtful[0], "which column pairs its rows with the other file", "--id-column")
    if doubtful or any(map(wanted.id_columns, sheets)):
        lacking = next(s for s in sheets if s not in doubtful and not wanted.id_columns(s))
        return [f"{lacking.name} has no ids, so the rows were paired by position"]
    return []


def _index_ids(sheet: Sheet, columns: list[int]) -> dict[Key, int]:
    """The row of each id, in the order of the file."""
    rows: dict[Key, int] = {}
    for row, parts in enumerate(zip(*map(sheet.cells, columns), strict=True)):
        # macOS decomposes the accents in file names.
        key = tuple(unicodedata.normalize("NFC", (part or "").strip()) for part in parts)
        if not any(key):
            raise ValueError(f"{sheet.place(row)} has no id; fill it in, or remove the row")
        if (first := rows.setdefault(key, row)) != row:
            remedy = "make it unique" + ", or add an --id-column" * sheet.is_table
            raise ValueError(
                f"{sheet.place(row)}: duplicate id {_spell(key)!r}, first at "
                f"{sheet.place(first)}; {remedy}"
            )
    return rows


def _spell(key: Key) -> str:
    return "/".join(key)


def _pair_by_id(
    references: dict[Key, int], predictions: dict[Key, int], name: str
) -> tuple[list[int | None], list[str]]:
    """The row of each reference's prediction, and a caveat if some predictions have none."""
    rows = [predictions.get(key) for key in references]
    surplus = [_spell(key) for key in predictions if key not in references]
    if len(surplus) == len(predictions):
        raise ValueError(
            f"{name} shares no id with the references: it has {surplus[0]!r}, and they have "
            f"{_spell(next(iter(references)))!r}; check the files, and the ids in them"
        )
    if not surplus:
        return rows, []
    return rows, [
        f"{name}: {len(surplus)} surplus prediction(s) with no reference were not scored: "
        + reprlib.repr(surplus)[1:-1]
    ]


def _count_rows(references: Sheet, others: Sequence[Sheet]) -> int:
    """How many rows pair by position. Lines that are blank in every file at its end are none."""
    sheets = [references, *others]
    needs = [filled_length(s.columns[0]) if len(s.columns) == 1 else len(s) for s in sheets]
    count = max(needs) or min(map(len, sheets))
    for sheet in sheets:
        if len(sheet) < count:
            longest = sheets[needs.index(count)]
            raise ValueError(
                f"{sheet.name} has {len(sheet)} lines of text but {longest.name} has {count}; "
                "give each sentence one line (a blank one counts), pair them by id, or use --whole"
            )
    return count
