"""Finding each reference's row among the predictions, by id or else by position."""

import re
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.read.options import Missing
from tibwer.read.rows import Rows, natural, offer
from tibwer.read.source import filled_length
from tibwer.read.titles import INDEX

EXTENSION = r"(?i)\.(wav|mp[34]|flac|ogg|opus|m4a|aac|sph|webm|mkv|png|jpe?g|jp2|tiff?|webp|txt)$"
_LANGUAGE = r"\.(bo|dz)(-\w+)?$"  # as in the names of subtitles


def pair_rows(references: Rows, systems: list[Rows]) -> tuple[Rows, list[Rows]]:
    """Put all sides row for row. A prediction that is missing is None."""
    if not all(rows.ids for rows in (references, *systems)):
        references, *systems = map(in_natural_order, (references, *systems))
    wanted = index_ids(references)
    by_id = [bool(wanted and rows.ids) for rows in systems]
    unkeyed = [rows for rows, keyed in zip(systems, by_id, strict=True) if not keyed]
    notes = [note for rows in unkeyed for note in _check_order(rows, references)]
    every_row = range(_count_rows([references, *unkeyed]))
    return references.take(every_row).noting(*notes), [
        _pair_by_id(rows, references, wanted)
        if keyed
        else replace(rows.take(every_row), by_position=rows.origins is not references.origins)
        for rows, keyed in zip(systems, by_id, strict=True)
    ]


def in_natural_order(rows: Rows) -> Rows:
    """Sort a folder's files with 2 before 10. A table or a file keeps its own order."""
    if "folder" not in rows.labels or rows.kind != "pages" or not rows.ids:
        return rows
    keys = list(map(natural, rows.ids))
    return rows.take(sorted(range(len(keys)), key=keys.__getitem__))


def match_ids(wanted: Collection[str], found: Collection[str], *sides: Rows) -> dict[str, str]:
    """Return the id in `found` of each one that is `wanted` and has any.

    An id that has no equal may differ in ways that leave no doubt: as its format allows, by a
    file's extension, or by the folders that only one side names.
    """
    matched = {id: id for id in wanted if id in found}
    own = next((rows.loose_id for rows in sides if rows.loose_id), str)
    spellings: list[Callable[[str], str]] = [own, lambda id: own(_without_endings(id))]
    if not all(any("/" in id or "\\" in id for id in ids) for ids in (wanted, found)):
        spellings.append(lambda id: spellings[1](re.split(r"[/\\]", id)[-1]))
    for spell in spellings if len(matched) < min(len(wanted), len(found)) else ():
        left, right = _unique(wanted, spell), _unique(found, spell)
        taken = set(matched.values())
        pairs = ((left[key], right[key]) for key in left.keys() & right.keys())
        matched |= {id: other for id, other in pairs if id not in matched and other not in taken}
    return matched


def _without_endings(id: str) -> str:
    return re.sub(_LANGUAGE, "", re.sub(EXTENSION, "", id))


def _unique(ids: Iterable[str], spell: Callable[[str], str]) -> dict[str, str]:
    """Return the ids by their spelling, without those that share one."""
    spelled = [(spell(id), id) for id in ids]
    counts = Counter(key for key, _ in spelled)
    return {key: id for key, id in spelled if counts[key] == 1}


def index_ids(rows: Rows) -> dict[str, int]:
    """Return the row of each id, in the order of the file."""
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
    matched = match_ids(wanted, left, rows, references)
    found = [left.pop(matched[id]) if id in matched else None for id in wanted]
    if len(left) == len(rows):
        in_volume = ", or to find the pages in the references, pass ", option("locate", True)
        raise InputError(
            f"{rows.name} shares no id with the references: it has {next(iter(left))!r}, and they "
            f"have {next(iter(wanted))!r}; check the files, and the ids in them",
            *in_volume if references.kind == "pages" else (),
        )
    caveat = f"{rows.name}: {len(left)} surplus prediction(s) with no reference were not scored: "
    rows = rows.take(found)
    return rows.noting(caveat + reprlib.repr(list(left))[1:-1]) if left else rows


def _check_order(first: Rows, second: Rows) -> list[str]:
    """Refuse to pair by position if an index or a spare column may give another order."""
    sides = first, second
    if first.origins is second.origins:
        return []
    if first.column and second.column and (first.index or second.index):
        left, right = (list(map(int, rows.index or range(len(rows)))) for rows in sides)
        in_order = left == sorted(left) and right == sorted(right)
        if left != right and not (in_order and any(len(ns) >= max(ns) for ns in (left, right))):
            cause = (
                f"{first.name} and {second.name} differ in their index; to pair them by it, pass "
            )
            by_position = ", and to pair them by position, save them without it"
            raise InputError(cause, option("id_column", INDEX), by_position)
    if shuffled := [rows.name for rows in sides if _is_shuffled(rows)]:
        cause = f"{shuffled[0]} numbers its rows in another order than it has them"
        raise InputError(f"{cause}, and the other side has no ids; sort it, or give both ids")
    shared = first.spare.keys() & second.spare.keys()
    in_step = bool(shared) and all(list(first.spare[k]) == list(second.spare[k]) for k in shared)
    doubtful = [rows for rows in sides if rows.spare and not in_step]
    if doubtful and not any(rows.padded for rows in sides):
        rows = next((rows for rows in doubtful if not rows.ids), doubtful[0])
        cause = f"{rows.name}: cannot tell which column pairs its rows with the other file"
        raise InputError(cause, *offer("id_column", [*rows.spare, *filter(None, [rows.column])]))
    is_one_page = first.kind == "pages" and len(first) == 1
    if (doubtful or any(rows.ids for rows in sides)) and not is_one_page:
        lacking = min(sides, key=lambda rows: (bool(rows.ids), bool(rows.spare)))
        return [f"{lacking.name} has no ids, so the rows were paired by position"]
    return []


def _is_shuffled(rows: Rows) -> bool:
    """Tell whether the ids are a count from 0 or 1, out of order."""
    if not rows.ids or not all(id.isdecimal() and len(id) < 10 for id in rows.ids):
        return False
    numbers = list(map(int, rows.ids))
    return min(numbers) <= 1 and max(numbers) <= len(numbers) and numbers != sorted(numbers)


def _count_rows(sides: Sequence[Rows]) -> int:
    """Count the rows that pair by position, without the blank lines that end every file."""
    needs = [filled_length(rows.texts) if rows.padded else len(rows) for rows in sides]
    count = max(needs) or min(map(len, sides))
    if len(short := min(sides, key=len)) < count:
        long = sides[needs.index(count)]
        unit = "page(s)" if short.kind == "pages" else "lines of text"
        cause = f"{short.name} has {len(short)} {unit} but {long.name} has {count}; "
        raise InputError(cause, *_remedy(short, long, sides[0]))
    return count


def _remedy(short: Rows, long: Rows, references: Rows) -> tuple[str, ...]:
    has_folder = any(rows.kind == "pages" and len(rows) > 1 for rows in (short, long))
    if has_folder and (references.kind == "lines" or len(references) == 1):
        return "to score each page against its part of an e-text, pass ", option("locate", True)
    if has_folder:
        return "give both sides the same pages, or pass ", option("locate", True)
    if "rows" in (short.kind, long.kind):
        return ("give each sentence one line (a blank one counts), or give both files ids",)
    if short.kind == "pages":
        return "to score each as one text, pass ", option("whole", True)
    remedy = "give each sentence one line (a blank one counts), pair them by id, or pass "
    return remedy, option("whole", True)


def handle_missing(
    references: Rows, systems: dict[str, Rows], missing: Missing
) -> tuple[Rows, dict[str, Rows]]:
    """Apply the policy for missing texts, after which neither side has any None."""
    dropped: set[int] = set()
    if None in references.texts:
        dropped = {row for row, text in enumerate(references.texts) if text is None}
        first = (
            references.place(min(dropped)) + " has no reference" + references.absence(min(dropped))
        )
        if missing != "skip":
            raise InputError(f"{first}; fill it in, or pass ", option("missing", "skip"))
        references = references.noting(f"{len(dropped)} row(s) skipped; the first, {first}")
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
                f"{name} is missing the prediction for {which}{rows.absence(gaps[0])}{others}; "
                "add it, or pass ",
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
    if len(systems) > 1 and None not in references.texts:
        caveat = f"{len(dropped)} sentence(s) skipped for every system, to keep them paired"
        references = references.noting(caveat)
    kept = [row for row in range(len(references)) if row not in dropped]
    if not kept:
        raise InputError(
            f"every row of {references.name} lacks a text, so nothing is left to score"
        )
    return references.take(kept), {name: rows.take(kept) for name, rows in filled.items()}
