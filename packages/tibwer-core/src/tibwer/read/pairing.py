"""Finding each reference's row among the predictions, by id or else by position."""

import reprlib
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.read.contents import sample
from tibwer.read.options import Missing, ReadOptions
from tibwer.read.rows import Rows, offer
from tibwer.read.source import filled_length
from tibwer.text.markup import DERGE_TELLTALE


def pair_rows(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    """All of them row for row. A prediction that is missing is None."""
    wanted = index_ids(references)
    by_id = [bool(wanted and rows.ids) for rows in systems]
    unkeyed = [rows for rows, keyed in zip(systems, by_id, strict=True) if not keyed]
    notes = [note for rows in unkeyed for note in _check_order(rows, references)]
    every_row = range(_count_rows([references, *unkeyed]))
    return references.take(every_row).noting(*notes), [
        _pair_by_id(rows, references, wanted) if keyed else rows.take(every_row)
        for rows, keyed in zip(systems, by_id, strict=True)
    ]


def index_ids(rows: Rows) -> dict[str, int]:
    """The row of each id, in the order of the file."""
    index: dict[str, int] = {}
    for row, id in enumerate(rows.ids or ()):
        if not id.strip("/"):
            raise InputError(f"{rows.place(row)} has no id; fill it in, or remove the row")
        if (first := index.setdefault(composed(id), row)) != row:
            raise InputError(
                f"{rows.place(row)}: duplicate id {id!r}, first at {rows.place(first)}; ",
                "make it unique",
                *(", or add an ", option("id_column")) if rows.column else (),
            )
    return index


def composed(id: str) -> str:
    return unicodedata.normalize("NFC", id)  # macOS decomposes the accents in file names


def _pair_by_id(rows: Rows, references: Rows, wanted: dict[str, int]) -> Rows:
    if rows.origins is references.origins:  # two columns of one table
        return rows
    left = index_ids(rows)
    found = [left.pop(id, None) for id in wanted]
    if left and (loosen := rows.loose_id or references.loose_id):
        spellings = {loosen(id): id for id in left}
        for row, id in enumerate(wanted):
            if found[row] is None and loosen(id) in spellings:
                found[row] = left.pop(spellings.pop(loosen(id)))
    if len(left) == len(rows):
        raise InputError(
            f"{rows.name} shares no id with the references: it has {next(iter(left))!r}, and they "
            f"have {next(iter(wanted))!r}; check the files, and the ids in them"
        )
    caveat = f"{rows.name}: {len(left)} surplus prediction(s) with no reference were not scored: "
    rows = rows.take(found)
    return rows.noting(caveat + reprlib.repr(list(left))[1:-1]) if left else rows


def _check_order(*sides: Rows) -> list[str]:
    """Before pairing by position: a spare column may be an id, and the rows out of order."""
    first, second = sides
    if first.origins is second.origins:
        return []
    shared = first.spare.keys() & second.spare.keys()
    in_step = bool(shared) and all(list(first.spare[k]) == list(second.spare[k]) for k in shared)
    doubtful = [rows for rows in sides if rows.spare and not in_step]
    if doubtful and not any(rows.padded for rows in sides):
        rows = next((rows for rows in doubtful if not rows.ids), doubtful[0])
        cause = f"{rows.name}: cannot tell which column pairs its rows with the other file"
        raise InputError(cause, *offer("id_column", [*rows.spare, *filter(None, [rows.column])]))
    if doubtful or any(rows.ids for rows in sides):
        lacking = min(sides, key=lambda rows: (bool(rows.ids), bool(rows.spare)))
        return [f"{lacking.name} has no ids, so the rows were paired by position"]
    return []


def _count_rows(sides: Sequence[Rows]) -> int:
    """How many rows pair by position. Lines that are blank in every file at its end are none."""
    needs = [filled_length(rows.texts) if rows.padded else len(rows) for rows in sides]
    count = max(needs) or min(map(len, sides))
    if len(short := min(sides, key=len)) < count:
        long = sides[needs.index(count)]
        unit = "page(s)" if short.kind == "pages" else "lines of text"
        cause = f"{short.name} has {len(short)} {unit} but {long.name} has {count}; "
        raise InputError(cause, *_remedy(short, long, sides[0]))
    return count


def _remedy(short: Rows, long: Rows, references: Rows) -> tuple[str, ...]:
    for rows in (short, long):
        if rows.resembles:
            return f"if {rows.name} has ids or fields, pass ", option(
                "input_format", rows.resembles
            )
    has_folder = any(rows.kind == "pages" and rows.ids for rows in (short, long))
    if has_folder and references.kind == "lines":
        marked = DERGE_TELLTALE.search("".join(sample(references.texts)))
        how = option("markup", "derge") if marked else option("locate", True)
        return "to score each page against its part of an e-text, pass ", how
    if has_folder:
        return ("name one page on each side, or two folders",)
    if "rows" in (short.kind, long.kind):
        return ("give each sentence one line (a blank one counts), or give both files ids",)
    if short.kind == "pages":
        return "to score each as one text, pass ", option("whole", True)
    remedy = "give each sentence one line (a blank one counts), pair them by id, or pass "
    return remedy, option("whole", True)


def handle_missing(
    references: Rows, systems: dict[str, Rows], missing: Missing
) -> tuple[Rows, dict[str, Rows]]:
    """Both sides with the policy applied, and so without any None."""
    dropped: set[int] = set()
    filled = dict(systems)
    for name, rows in systems.items():
        if None not in rows.texts:
            continue
        gaps = [row for row, text in enumerate(rows.texts) if text is None]
        which = references.place(gaps[0])
        which = f"id {references.ids[gaps[0]]!r} ({which})" if references.ids else which
        if missing == "error":
            others = f" and {len(gaps) - 1} more" if gaps[1:] else ""
            raise InputError(
                f"{name} is missing the prediction for {which}{others}; add it, or pass ",
                option("missing", "empty"),
                " or ",
                option("missing", "skip"),
            )
        fate = "scored as empty" if missing == "empty" else "skipped"
        filled[name] = replace(rows, texts=["" if t is None else t for t in rows.texts]).noting(
            f"{name}: {len(gaps)} missing prediction(s) {fate}, first for {which}"
        )
        dropped.update(gaps if missing == "skip" else ())
    if not dropped:
        return references, filled
    if len(systems) > 1:
        caveat = f"{len(dropped)} sentence(s) skipped for every system, to keep them paired"
        references = references.noting(caveat)
    kept = [row for row in range(len(references)) if row not in dropped]
    return references.take(kept), {name: rows.take(kept) for name, rows in filled.items()}
