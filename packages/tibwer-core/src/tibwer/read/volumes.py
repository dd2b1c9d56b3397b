"""`locate`: pairing each page with the stretch of an e-text in which it is found."""

import re
from dataclasses import replace
from typing import Any, cast

from tibwer.alignment.sequences import distance
from tibwer.alignment.volumes import Span, locate
from tibwer.model.errors import InputError, option
from tibwer.read.options import Options
from tibwer.read.pairing import index_ids
from tibwer.read.rows import Rows
from tibwer.read.whole import unwrap

_LISTED = 20


def pair_pages(references: Rows, systems: list[Rows], options: Options) -> tuple[Rows, list[Rows]]:
    """A row for each page, with the same stretch for every system."""
    volume = "\n".join(_in_order(references).texts)
    pages, systems = _by_page([_as_pages(rows) for rows in systems])
    markup = cast(Any, options.markup or references.markup)
    try:
        found = [locate([t or "" for t in rows.texts], volume, markup=markup) for rows in systems]
    except InputError as error:
        raise InputError(f"{references.name}: {error}") from None
    spans = found[0]
    if len(systems) > 1:
        # The best reading of each page decides, so that no system has the boundaries to its liking.
        readings = (
            zip(rows.texts, each, strict=True) for rows, each in zip(systems, found, strict=True)
        )
        best = [
            min(page, key=lambda r: _rate(*r, volume))[0] for page in zip(*readings, strict=True)
        ]
        spans = locate([text or "" for text in best], volume, markup=markup)
    edges = [span or ("", "") for span in spans]
    stretches = replace(
        pages,
        name=references.name,
        texts=[volume[slice(*span)] if span else "" for span in spans],
        labels={
            **pages.labels,
            "volume_start": [str(start) for start, _ in edges],
            "volume_end": [str(end) for _, end in edges],
        },
        markup=references.markup,
        caveats=(*references.caveats, *_not_found(pages, spans, references.name, options)),
        coverage=_covered(spans) / len(volume),
    )
    kept = [row for row, span in enumerate(spans) if span or options.missing == "empty"]
    return unwrap(stretches.take(kept), markup), [_unwrapped(rows.take(kept)) for rows in systems]


def _in_order(rows: Rows) -> Rows:
    """Files as a person would sort them, with 2 before 10. A table keeps its own order."""
    if rows.kind != "pages" or not (ids := rows.ids):
        return rows
    keys = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), id) for id in ids]
    return rows.take(sorted(range(len(ids)), key=keys.__getitem__))


def _as_pages(rows: Rows) -> Rows:
    if rows.times is not None:
        raise InputError(
            option("locate", True), f" is for pages, but {rows.name} has times; omit it"
        )
    if rows.kind == "lines":
        return replace(rows, texts=["\n".join(rows.texts)], origins=[rows.name], kind="pages")
    return rows


def _by_page(systems: list[Rows]) -> tuple[Rows, list[Rows]]:
    """Every page that some system has, and each system's rows for them."""
    indexes = [index_ids(rows) or {str(k + 1): k for k in range(len(rows))} for rows in systems]
    places: dict[str, str] = {}
    for rows, index in zip(systems, indexes, strict=True):
        places |= {id: rows.place(row) for id, row in index.items() if id not in places}
    first, ids = systems[0], list(places)
    labels = first.take([indexes[0].get(id) for id in ids]).labels
    pages = _in_order(Rows(first.name, ids, list(places.values()), ids, None, labels, first.kind))
    return replace(pages, kind="pages"), [
        rows.take([index.get(id) for id in pages.texts])
        for rows, index in zip(systems, indexes, strict=True)
    ]


def _rate(text: str | None, span: Span | None, volume: str) -> tuple[float, str]:
    stretch = volume[slice(*span)] if span else ""
    return distance(stretch, text or "") / len(stretch) if stretch else float("inf"), text or ""


def _unwrapped(rows: Rows) -> Rows:
    texts = unwrap(replace(rows, texts=[text or "" for text in rows.texts], kind="pages")).texts
    pairs = zip(rows.texts, texts, strict=True)
    return replace(rows, texts=[None if given is None else text for given, text in pairs])


def _covered(spans: list[Span | None]) -> int:
    total = reached = 0
    for start, end in sorted(filter(None, spans)):
        total, reached = total + max(0, end - max(start, reached)), max(reached, end)
    return total


def _not_found(pages: Rows, spans: list[Span | None], volume: str, options: Options) -> list[str]:
    lost = [pages.place(row) for row, span in enumerate(spans) if span is None]
    if len(lost) == len(spans):
        raise InputError(
            f"no page of {pages.name} was found in {volume}; check that it is their text"
        )
    if not lost:
        return []
    cause = f"{len(lost)} page(s) not found in {volume}"
    if options.missing == "error":
        more = f" and {len(lost) - _LISTED} more" if lost[_LISTED:] else ""
        listed = ", ".join(lost[:_LISTED])
        skip, empty = option("missing", "skip"), option("missing", "empty")
        raise InputError(f"{cause}: {listed}{more}; remove them, or pass ", skip, " or ", empty)
    fate = "skipped" if options.missing == "skip" else "given an empty reference"
    return [f"{cause} were {fate}: {', '.join(lost)}"]
