"""`corrections`: mending the references by the CSV that the audit and the report save."""

import re
from collections import defaultdict
from dataclasses import replace
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

from tibwer.model.arguments import AnyOf, Reference, change_texts, checksum_of, options_of
from tibwer.model.errors import InputError
from tibwer.model.escaping import from_visible, is_mark, spreadsheet_safe, visible
from tibwer.model.tokens import Span
from tibwer.read.corpus import Corpus
from tibwer.read.formats import BY_NAME
from tibwer.read.options import ReadOptions
from tibwer.read.sheets import Sheet
from tibwer.read.source import File
from tibwer.text.alternatives import digest
from tibwer.text.joining import replace_unit
from tibwer.text.markup import MARK_STARTS, Markup, reading_with_positions
from tibwer.text.segmenters import TSEK, syllable_segment

_COLUMNS = ("id", "reference", "suggested", "start", "end", "context")


class _Correction(NamedTuple):
    place: str
    """Its file and line."""
    old: str
    new: str
    start: int
    end: int
    context: str
    """The text around it, with the place in brackets."""
    by_syllable: bool | None
    """Whether the audit's units were whole syllables or words, if the file says."""
    systems: int
    """How many systems suggested it, or 0 if the file does not say."""


def corrected(corpus: Corpus, path: str) -> Corpus:
    """Return the corpus with its references mended, and the corrections' hash in its signature."""
    found = _read(corpus, path)
    references, breaks = list(corpus.references), list(corpus.breaks.get(None, ()))
    fields = list(corpus.fields.get(None, ()))
    applied = []
    for row, audits in found.items():
        # A later audit saw the reference as the earlier ones left it, and so has that checksum.
        while corrections := audits.pop("", None) or audits.pop(checksum_of(references[row]), None):
            references[row], moves = _apply(references[row], corrections, corpus.markup)
            applied += [(str(corpus.ids[row]), *each[1:5]) for each in corrections]
            if breaks:
                breaks[row] = [at + sum(by for end, by in moves if end <= at) for at in breaks[row]]
        if audits:
            raise _changed(next(iter(audits.values()))[0].place)
        if fields:
            fields[row] = change_texts(methodcaller("replace", TSEK, " "), references[row])
    applied.sort(key=itemgetter(0, 3, 4))  # only insertions at one place keep the file's order
    return replace(
        corpus,
        references=references,
        reading=(*corpus.reading, f"corrections:{digest(applied)}"),
        breaks=corpus.breaks | ({None: breaks} if breaks else {}),
        fields=corpus.fields | ({None: fields} if fields else {}),
    )


def _read(corpus: Corpus, path: str) -> dict[int, dict[str, list[_Correction]]]:
    """Return the corrections of each row of the corpus, by their checksum and without repeats."""
    file = File(path, ReadOptions())
    sheet = BY_NAME["xlsx" if file.extension == ".xlsx" else "csv"].read(file)
    if not isinstance(sheet, Sheet) or any(sheet.find(title) is None for title in _COLUMNS):
        cause = f"{file.name} lacks some of the columns {', '.join(_COLUMNS)}"
        raise InputError(f"{cause}; save the corrections from the audit or the report")
    # The audit of earlier releases has neither of the last two.
    columns = map(sheet.find, (*_COLUMNS, "systems", "checksum", "metric"))
    cells = [[""] * len(sheet) if k is None else sheet.cells(k) for k in columns]
    # A spreadsheet drops the zeros before a number.
    numbered = ((str(id), row) for row, id in enumerate(corpus.ids) if str(id).isdecimal())
    rows = {id.lstrip("0") or "0": row for id, row in numbered}
    rows |= {visible(str(id)): row for row, id in enumerate(corpus.ids)}
    found: dict[int, dict[str, dict[Any, _Correction]]] = defaultdict(lambda: defaultdict(dict))
    seems_by_syllable = _are_syllables([unit for unit in (*cells[1], *cells[2]) if unit])
    for origin, *record in zip(sheet.origins, *cells, strict=True):
        id, old, new, start, end, context, systems, checksum, metric = map(_as_written, record)
        where = file.place(origin)
        if (row := rows.get(id)) is None:
            cause = f"{where}: no reference has the id {id!r}"
            if any(known.startswith(f"{id}:") for known in rows):
                raise InputError(f"{cause}, which is now cut up; audit it again in its parts")
            raise InputError(f"{cause}; remove the row")
        numbers = [number.strip().removesuffix(".0") for number in (start, end, systems or "0")]
        if not all(re.fullmatch("[0-9]{1,9}", number) for number in numbers):
            raise InputError(f"{where}: start, end and systems must be whole numbers; correct them")
        by_syllable = metric not in ("cer", "stack") if metric else seems_by_syllable
        first, last, support = map(int, numbers)
        correction = _Correction(
            where, from_visible(old), from_visible(new), first, last, context, by_syllable, support
        )
        found[row][checksum].setdefault(correction[1:5], correction)
    return {
        row: {checksum: _without_rivals(list(own.values())) for checksum, own in audits.items()}
        for row, audits in found.items()
    }


def _are_syllables(units: list[str]) -> bool | None:
    """Tell an audit's units from the units themselves. None means that they could be either."""
    if any(re.search(".[ཀ-ཬ]", unit) for unit in units):  # more than one stack
        return True
    return False if any(is_mark(unit[0]) or not syllable_segment(unit) for unit in units) else None


def _without_rivals(corrections: list[_Correction]) -> list[_Correction]:
    """Keep, of the audit's suggestions for one unit, that which the most systems make."""
    best: dict[object, _Correction] = {}
    for each in sorted(corrections, key=lambda each: (-each.systems, each.new)):
        best.setdefault((each.start, each.end) if each.old and each.systems else each, each)
    kept = set(best.values())
    return [each for each in corrections if each in kept]


def _as_written(cell: str | None) -> str:
    """Take off the apostrophe that keeps a cell from being a formula."""
    cell = cell or ""
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell


def _changed(where: str) -> InputError:
    cause = f"{where}: that reference has changed since the audit"
    return InputError(f"{cause}; read the files as the audit did, or run it again")


def _apply(
    reference: Reference, corrections: list[_Correction], markup: Markup | None
) -> tuple[Reference, list[tuple[int, int]]]:
    """Mend each alternative that has the place, and give `_mend`'s moves for the first."""
    texts, moves, unused = [], [], set(corrections)
    for text in options_of(reference):
        found = [(span, each) for each in corrections if (span := _find(text, each, markup))]
        mended, own = _mend(text, sorted(found, key=itemgetter(0)))
        unused.difference_update(each for _, each in found)
        texts.append(mended)
        moves.append(own)
    if unused:
        raise _changed(min(each.place for each in unused))
    return AnyOf(*texts) if isinstance(reference, AnyOf) else texts[0], moves[0]


def _find(text: str, correction: _Correction, markup: Markup | None) -> Span | None:
    """Find where a correction is in a text.

    With marks, its offsets are those of one of the readings.
    """
    start, size = correction.start, correction.end - correction.start
    has_old = start + size <= len(text) and text[start : start + size] == correction.old
    if size >= 0 and has_old and _agreement(text, start, correction) == 2:
        return start, start + size
    if markup is None or not any(mark in text for mark in MARK_STARTS[markup]):
        return None
    # A choice that was read otherwise moves the place, and may change one side of its context.
    plain, positions = reading_with_positions(text, markup)
    near = range(max(0, start - 200), min(len(plain) - size, start + 200) + 1)
    fits = [
        (sides, -abs(at - start), at)
        for at in near
        if plain.startswith(correction.old, at) and (sides := _agreement(plain, at, correction))
    ]
    first = int(positions[at := max(fits)[2]]) if fits else -1
    if not fits or text[first : first + size] != plain[at : at + size]:
        cause = f"{correction.place} is within a mark, or its reference has changed"
        raise InputError(f"{cause}; mend that one by hand, and remove the row")
    return first, first + size


def _agreement(text: str, start: int, correction: _Correction) -> int:
    """Count how many of the two sides of a correction's context the text has at `start`."""
    context = correction.context
    before, after = visible(text[max(0, start - 200) : start]), visible(text[start : start + 400])
    sides = [
        (before.endswith(context[:at]) if at else not text[:start].strip())
        + after.startswith(context[at + 1 :].replace("]", "", 1))
        for at, letter in enumerate(context)
        if letter == "["
    ]
    # The brackets around a character take in its whole stack.
    if 0 < start < len(text) and is_mark(text[start]) and not correction.by_syllable:
        sides.append(_agreement(text, start - 1, correction))
    return max(sides, default=0)


def _mend(text: str, changes: list[tuple[Span, _Correction]]) -> tuple[str, list[tuple[int, int]]]:
    """Make the changes from left to right.

    Also list where each one ends in `text`, and by how much it moves the text that follows.
    """
    letters: list[str] = []
    done = shift = last_end = 0
    moves = []
    for (start, end), correction in changes:
        if start < last_end:
            raise InputError(f"{correction.place} and another row change one place; keep one")
        letters += text[done:start]
        old, new, last_end = correction.old, correction.new, end
        if correction.by_syllable is None and not (old and new):
            cause = f"{correction.place} may add or remove a letter or a syllable"
            raise InputError(f"{cause}; add a column metric with cer or ser")
        done = max(done, end)
        if correction.by_syllable is False:
            letters += new
        else:
            done -= old.endswith(TSEK)  # a word has its tsek, and a syllable has not
            before, after = "".join(letters[-3:]), text[done : done + 4]
            letters[-3:], taken = replace_unit(before, old, new, after)
            done += taken
        moves.append((end, len(letters) - done - shift))
        shift = len(letters) - done
    return "".join(letters) + text[done:], moves
