"""Changes to the texts as they are read: several references, page marks, line breaks and Wylie."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tibwer.model import siblings
from tibwer.model.arguments import AnyOf, Reference
from tibwer.model.errors import InputError, ScoringWarning, option
from tibwer.read.rows import Rows, is_ignored
from tibwer.read.source import join_lines
from tibwer.text.markup import DERGE_MARK, derge_pages, unwrap_derge
from tibwer.text.segmenters import LETTER


def merge(columns: Sequence[Rows]) -> Rows:
    """One reference for each row, which accepts any of the columns that are not blank there."""
    rows = columns[0]
    if len(columns) > 1:
        cells = zip(*(column.texts for column in columns), strict=True)
        rows = replace(rows, texts=[_any_of(row) for row in cells])
    if rows.kind == "rows" and None in rows.texts:
        place = rows.place(rows.texts.index(None))
        raise InputError(f"{place} has no reference; fill it in, or remove the row")
    return rows


def cut_pages(volume: Rows, systems: Sequence[Rows]) -> Rows:
    """A Derge e-text as pages with ids such as `12a`, if there are ids to pair them with."""
    wanted = {id for rows in systems for id in rows.ids or ()}
    if volume.kind != "lines" or not wanted:
        return volume
    with naming(volume.name):
        pages = derge_pages("\n".join(volume.texts))
    texts = {
        id: join_lines([line for line in text.split("\n") if DERGE_MARK.sub("", line).strip()])
        for id, text in pages.items()
    }
    ids = [id for id, text in texts.items() if text or id in wanted]  # nobody scans a blank page
    origins = [f"{volume.name}, page {id}" for id in ids]
    return Rows(volume.name, [texts[id] for id in ids], origins, ids, kind="pages") or volume


def unwrap_marked(text: str, place: str) -> str:
    with naming(place):
        return unwrap_derge(text)


def _any_of(cells: Sequence[str | None]) -> Reference | None:
    filled = [cell for cell in cells if cell and cell.strip()]
    if len(filled) > 1:
        return AnyOf(*filled)
    return next((cell for cell in (*filled, *cells) if cell is not None), None)


@contextmanager
def naming(place: str) -> Iterator[None]:
    """An error in the marks of a text does not know which file or page it is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place} {error}") from None


_BREAK_BETWEEN_LETTERS = re.compile(rf"(?<={LETTER})\n+(?={LETTER})")


def unwrap(rows: Rows, markup: str | None = None) -> Rows:
    """Take the line breaks out of each page. A plain file is one page, and so is a recording."""
    if rows.times is not None:
        rows = _by_recording(rows)
    elif rows.kind == "lines":
        rows = replace(rows, texts=[join_lines(rows.texts)], origins=[rows.name])
    elif rows.kind != "pages":
        cause = f" is for plain text and pages, but {rows.name} has rows; omit it"
        raise InputError(option("whole", True), cause)
    if markup == "derge":
        texts = [unwrap_marked(text, rows.place(row)) for row, text in enumerate(rows.texts)]
        return replace(rows, texts=texts)
    return replace(rows, texts=list(map(unbreak, rows.texts)))


def unbreak(text: str) -> str:
    """A break that alone parts two syllables becomes a space, so that they stay apart."""
    return _BREAK_BETWEEN_LETTERS.sub(" ", text).replace("\n", "")


def _by_recording(rows: Rows) -> Rows:
    cues: dict[str, list[int]] = {}
    for row, id in enumerate(rows.ids or [""] * len(rows)):
        cues.setdefault(id, []).append(row)
    times = rows.times or []
    in_order = (sorted(found, key=lambda row: times[row][0]) for found in cues.values())
    spoken = ["" if is_ignored(text) else text for text in rows.texts]
    if spoken != list(rows.texts):
        cause = (
            f"{option('whole', True)} charges what is said in the ignored segments of {rows.name}"
        )
        rows = rows.noting(f"{cause}; omit it to leave that out")
    texts = [join_lines([spoken[row] for row in found]) for found in in_order]
    firsts = rows.take([found[0] for found in cues.values()])
    # A recording may have several speakers, so a cue's own labels do not carry over.
    labels = {name: values for name, values in firsts.labels.items() if name == "folder"}
    labels["recording"] = firsts.ids or [rows.name]
    return replace(firsts, texts=texts, times=None, kind="pages", labels=labels)


def from_wylie(rows: Rows, ignore: str | None) -> Rows:
    """Matches of `ignore` go first, since conversion would disguise a tag."""
    convert = siblings.load(siblings.SEGMENT, option("wylie")).from_wylie
    texts = list(rows.texts)
    spoken = [row for row, text in enumerate(texts) if text and not is_ignored(text)]
    wylie = [re.sub(ignore, "", texts[row]) if ignore else texts[row] for row in spoken]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ScoringWarning)
        for row, text in zip(spoken, convert(wylie), strict=True):
            texts[row] = text
    doubts = [str(each.message) for each in caught if each.category is ScoringWarning]
    if rows.markup and any("{" in text for text in wylie):
        doubts.append("its alternatives were converted as Wylie, where / is a shad; resolve them")
    name = f"{rows.name}, column {rows.column}" if rows.column else rows.name
    return replace(rows, texts=texts).noting(*(f"{name}: {doubt}" for doubt in doubts))
