"""What only references can be: several for each sentence, or an e-text with page marks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tibwer.model.errors import InputError
from tibwer.read.rows import Rows
from tibwer.read.text import join_lines
from tibwer.text.markup import derge
from tibwer.text.markup.any_of import AnyOf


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
        pages = derge.pages("\n".join(volume.texts))
    texts = {
        id: join_lines([line for line in text.split("\n") if derge.MARK.sub("", line).strip()])
        for id, text in pages.items()
    }
    ids = [id for id, text in texts.items() if text or id in wanted]  # nobody scans a blank page
    origins = [f"{volume.name}, page {id}" for id in ids]
    return Rows(volume.name, [texts[id] for id in ids], origins, ids, kind="pages") or volume


def unwrap_marked(text: str, place: str) -> str:
    with naming(place):
        return derge.unwrap(text)


def _any_of(cells: Sequence[str | None]) -> str | None:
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
