"""Reading texts as they were meant: without what is no speech, and in Tibetan script."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from operator import methodcaller
from typing import Any

import numpy as np

from tibwer.model import siblings
from tibwer.model._measure import rows_with
from tibwer.model.arguments import AnyOf, Reference, change_texts
from tibwer.model.errors import InputError, ScoringWarning, option, require
from tibwer.model.lines import FileLines, pick
from tibwer.read.contents import CELL_ERRORS, is_tibetan, is_wylie, sample, tibetan_share
from tibwer.read.fields import settle_fields
from tibwer.read.options import ReadOptions, Wylie
from tibwer.read.rows import Rows, as_pages, is_ignored
from tibwer.read.speakers import only_speech
from tibwer.text.joining import join_lines, mend_breaks
from tibwer.text.markup import (
    DERGE_PAGE,
    DERGE_PLACE,
    derge_pages,
    mend_derge_breaks,
    plain_reading,
)

_NO_VALUE = {"nan", "none", "null", "na", "nat", "n/a", "<na>", "\\n", *map(str.lower, CELL_ERRORS)}


def prepare_texts(
    columns: list[Rows], systems: list[Rows], options: ReadOptions
) -> tuple[Rows | None, list[Rows], ReadOptions]:
    """Clean both sides, and settle in the options what only the texts can tell."""
    columns, systems = (list(map(_without_stand_ins, side)) for side in (columns, systems))
    spoken = only_speech(columns, systems, options.input_format == "lines")
    columns, systems = settle_fields(*spoken)
    if options.markup == "auto":
        derge = any(map(_has_page_marks, columns))
        options = replace(
            options, markup="derge" if derge else columns[0].markup if columns else None
        )
    systems = [_as_prediction(rows, options) for rows in systems]
    if options.wylie is None:
        options = replace(options, wylie=_side_in_wylie(columns, systems))
    if options.wylie in ("references", "both"):
        columns = [_from_wylie(rows, options, True) for rows in columns]
    if options.wylie in ("predictions", "both"):
        systems = [_from_wylie(rows, options, False) for rows in systems]
    if not columns:
        return None, systems, options
    references = replace(columns[0], markup=options.markup)
    if columns[0].markup == options.markup == "sclite":
        references = replace(
            references, texts=[text and _without_tags(text) for text in references.texts]
        )
    if len(columns) > 1:
        cells = zip(*(column.texts for column in columns), strict=True)
        references = replace(references, texts=list(map(_any_of, cells)))
    if options.markup == "derge" and not options.locate:
        references = _cut_at_page_marks(references, systems)
    return references, systems, options


def _without_stand_ins(rows: Rows) -> Rows:
    """Take `nan` and its like for missing, if they stand among Tibetan. In Wylie, nan is a word."""
    texts = rows.texts
    if rows.kind == "pages" or rows.times:
        return rows
    short: Sequence[int] = range(len(texts))
    if isinstance(texts, FileLines):
        sizes = np.diff(texts.offsets)
        short = np.flatnonzero((sizes > 2) & (sizes < 10)).tolist()
    found = {
        row: text
        for row, text in zip(short, pick(texts, short), strict=True)
        if type(text) is str and len(text) < 12 and text.strip().lower() in _NO_VALUE
    }
    if not found or not is_tibetan(
        [text for text in sample(texts) if text.lower() not in _NO_VALUE]
    ):
        return rows
    absences = {rows.origins[row]: repr(text) for row, text in found.items()}
    kept = [None if row in found else text for row, text in enumerate(texts)]
    return replace(rows, texts=kept, absences={**rows.absences, **absences})


def _has_page_marks(rows: Rows) -> bool:
    texts = sample(rows.texts) if isinstance(rows.texts, FileLines) else rows.texts
    return any(type(t) is str and "[" in t and re.search(DERGE_PAGE, t) for t in texts)


def _as_prediction(rows: Rows, options: ReadOptions) -> Rows:
    """Take out the marks of a reference's format, since a prediction has one reading."""
    if options.markup == "derge" and _has_page_marks(rows):
        return replace(rows, texts=[text and plain_reading(text, "derge") for text in rows.texts])
    if rows.markup != "sclite" or options.markup is None:
        return rows
    texts = list(rows.texts)
    for row in rows_with(tuple(texts), "{(@;"):
        if (text := texts[row]) is None:
            continue
        if re.search(r"\{[^{}]*/", text):
            cause = f"{rows.place(row)} has alternatives in {{ }}, but a prediction has one reading"
            raise InputError(
                f"{cause}; choose one, or to score them as text, pass ", option("markup", "none")
            )
        words = re.sub(r"\(([^()]*)\)", r"\1", _without_tags(text)).split()
        texts[row] = " ".join(word for word in words if word != "@")
    return replace(rows, texts=texts)


def _without_tags(text: str) -> str:
    """Drop sclite's `;tag` after a word."""
    return re.sub(r"(?<=[^\s;]);[^\s;/})]+", "", text) if ";" in text else text


def _side_in_wylie(columns: list[Rows], systems: list[Rows]) -> Wylie | None:
    """Find the side that is in Wylie, if the other is in Tibetan script."""
    shares = [tibetan_share(rows.texts) for rows in (*columns, *systems)]
    if max(shares) <= 0.5:
        return None
    found = [
        share < 0.2 and is_wylie(rows.texts)
        for share, rows in zip(shares, (*columns, *systems), strict=True)
    ]
    truth, said = any(found[: len(columns)]), any(found[len(columns) :])
    return "both" if truth and said else "references" if truth else "predictions" if said else None


def _from_wylie(rows: Rows, options: ReadOptions, is_reference: bool) -> Rows:
    """Convert the texts. Matches of `wylie_ignore` go first, since conversion disguises a tag."""
    if tibetan_share(rows.texts) > 0.95:
        return rows
    purpose = f"{rows.name} is in Wylie; unless you pass {option('wylie', 'none')}, converting it"
    require("pyewts", purpose, "tibwer-segment[wylie]")
    convert, ignore = siblings.load(siblings.SEGMENT, purpose).from_wylie, options.wylie_ignore
    texts = list(rows.texts)
    spoken = [row for row, text in enumerate(texts) if text and not is_ignored(text)]
    wylie = [re.sub(ignore, "", texts[row]) if ignore else texts[row] for row in spoken]
    if is_reference and options.markup and any("{" in text for text in wylie):
        cause = f"{rows.name} has alternatives, but in Wylie / is a shad; resolve them, or pass "
        raise InputError(cause, option("markup", "none"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ScoringWarning)
        for row, text in zip(spoken, convert(wylie), strict=True):
            texts[row] = text
    # Bad Wylie from a system is one more error, but in a reference it is worth mending.
    doubts = [each.message for each in caught if each.category is ScoringWarning and is_reference]
    return replace(rows, texts=texts, words=None).noting(
        *(f"{rows.name}: {doubt}" for doubt in doubts)
    )


def _any_of(cells: Sequence[Any]) -> Reference | None:
    """Return one reference that accepts any of the cells that are not blank."""
    filled = [cell for cell in cells if cell and str(cell).strip()]
    if len(filled) > 1:
        return AnyOf(*filled)
    return next((cell for cell in (*filled, *cells) if cell is not None), None)


def _cut_at_page_marks(volume: Rows, systems: Sequence[Rows]) -> Rows:
    """Make a Derge e-text pages with ids such as `12a`, if there are ids to pair them with."""
    wanted = {id for rows in systems for id in rows.ids or ()}
    if volume.kind != "lines" or not wanted:
        return volume
    text = "\n".join(text or "" for text in volume.texts)
    texts = {}
    for (start, id), (end, _) in pairwise([*derge_pages(text), (len(text), "")]):
        lines = text[start:end].split("\n")
        page = join_lines([line for line in lines if re.sub(DERGE_PLACE, "", line).strip()])
        if page or id in wanted:  # nobody scans a blank page
            texts[id] = page
    if not texts:
        return volume
    pages = as_pages(volume.name, list(texts.values()), list(texts))
    return replace(pages, ids=list(texts), markup="derge")


def unbreak_sides(
    texts: dict[Any, Sequence[Any]], markup: str | None
) -> dict[Any, Sequence[Sequence[int]]]:
    """Take the line breaks out of each side's texts, in place, and give where they were."""
    breaks: dict[Any, Sequence[Sequence[int]]] = {}
    for side, pages in texts.items():
        mend = mend_derge_breaks if side is None and markup == "derge" else mend_breaks
        mended = [change_texts(mend, page) for page in pages]
        texts[side] = [change_texts(methodcaller("replace", "\n", ""), page) for page in mended]
        breaks[side] = [list(accumulate(map(len, str(page).split("\n")[:-1]))) for page in mended]
    return breaks
