"""`locate`: pairing each page with the stretch of an e-text in which it is found."""

import math
import os
import re
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import cast

from tibwer.alignment.locate import locate
from tibwer.alignment.sequences import distance
from tibwer.model.errors import InputError, option
from tibwer.model.tokens import Span
from tibwer.read.options import ReadOptions
from tibwer.read.pairing import index_ids
from tibwer.read.rows import Rows
from tibwer.read.texts import naming, unwrap
from tibwer.text.markup import Markup

_LISTED = 20


def pair_pages(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    """A row for each page, with the same stretch for every system."""
    volume = "\n".join(_in_order(references).texts)
    pages, systems = _by_page([_as_pages(rows, references.name) for rows in systems])
    markup = cast(Markup | None, options.markup or references.markup)
    with naming(references.name):
        spans = _locate(systems, volume, markup)
    coverage, lost = _covered(spans), _not_found(pages, spans, references.name, options)
    if options.missing == "empty":
        spans = _with_gaps(spans, volume)
    caveats = _fates(pages, lost, spans, references.name, options)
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
        caveats=(*references.caveats, *caveats),
        coverage=coverage / len(volume),
    )
    kept = [row for row, span in enumerate(spans) if span or options.missing == "empty"]
    return unwrap(stretches.take(kept), markup), [_unwrapped(rows.take(kept)) for rows in systems]


def _in_order(rows: Rows) -> Rows:
    """Files as a person would sort them, with 2 before 10. A table keeps its own order."""
    if rows.kind != "pages" or not (ids := rows.ids):
        return rows
    keys = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), id) for id in ids]
    return rows.take(sorted(range(len(ids)), key=keys.__getitem__))


def _as_pages(rows: Rows, volume: str) -> Rows:
    if rows.times is not None:
        raise InputError(
            option("locate", True), f" is for pages, but {rows.name} has times; omit it"
        )
    if rows.kind == "lines":
        return replace(rows, texts=["\n".join(rows.texts)], origins=[rows.name], kind="pages")
    if rows.kind != "pages" or len(rows) == 1 or not os.path.isfile(volume):
        return rows
    # An e-text that is kept in the folder would be one huge page without a fault.
    files = enumerate(map(str, rows.origins))
    return rows.take([row for row, file in files if not os.path.samefile(file, volume)])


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


def _locate(systems: list[Rows], volume: str, markup: Markup | None) -> list[Span | None]:
    """The best reading of each page decides, so that no system has the boundaries to its liking."""
    readings = [[text or "" for text in rows.texts] for rows in systems]
    found = [locate(texts, volume, markup=markup) for texts in readings]
    if len(found) == 1:
        return found[0]

    def rate(text: str, span: Span | None) -> tuple[float, str]:
        stretch = volume[slice(*span)] if span else ""
        return distance(stretch, text) / len(stretch) if stretch else math.inf, text

    rated = (map(rate, texts, spans) for texts, spans in zip(readings, found, strict=True))
    return locate([text for _, text in map(min, *rated)], volume, markup=markup)


def _unwrapped(rows: Rows) -> Rows:
    texts = unwrap(replace(rows, texts=[text or "" for text in rows.texts], kind="pages")).texts
    pairs = zip(rows.texts, texts, strict=True)
    return replace(rows, texts=[None if given is None else text for given, text in pairs])


def _with_gaps(spans: list[Span | None], volume: str) -> list[Span | None]:
    """Pages that were not found share the lines between those around them, if there are few."""
    usual = median(end - start for start, end in filter(None, spans))
    found = [(-1, (0, 0)), *((k, span) for k, span in enumerate(spans) if span)]
    filled = list(spans)
    for (left, (_, start)), (right, (end, _)) in pairwise([*found, (len(spans), (len(volume), 0))]):
        if 0 < end - start <= 1.5 * usual * (count := right - left - 1):
            shares = (start + (end - start) * k // count for k in range(1, count))
            cuts = [start, *(volume.find("\n", at, end) + 1 or end for at in shares), end]
            filled[left + 1 : right] = pairwise(cuts)
    return filled


def _covered(spans: list[Span | None]) -> int:
    total = reached = 0
    for start, end in sorted(filter(None, spans)):
        total, reached = total + max(0, end - max(start, reached)), max(reached, end)
    return total


def _not_found(
    pages: Rows, spans: list[Span | None], volume: str, options: ReadOptions
) -> list[int]:
    lost = [row for row, span in enumerate(spans) if span is None]
    if len(lost) == len(spans):
        raise InputError(
            f"no page of {pages.name} was found in {volume}; check that it is their text"
        )
    if lost and options.missing == "error":
        cause = f"{len(lost)} page(s) not found in {volume}"
        more = f" and {len(lost) - _LISTED} more" if lost[_LISTED:] else ""
        listed = ", ".join(map(pages.place, lost[:_LISTED]))
        skip, empty = option("missing", "skip"), option("missing", "empty")
        raise InputError(f"{cause}: {listed}{more}; remove them, or pass ", skip, " or ", empty)
    return lost


def _fates(
    pages: Rows, lost: list[int], spans: list[Span | None], volume: str, options: ReadOptions
) -> list[str]:
    fates: dict[str, list[str]] = {}
    for row in lost:
        if options.missing == "skip":
            fate = "skipped"
        elif (span := spans[row]) and span[0] < span[1]:
            fate = "scored against what their neighbours leave"
        else:
            fate = "given an empty reference, so the text that they miss is not charged"
        fates.setdefault(fate, []).append(pages.place(row))
    return [
        f"{len(places)} page(s) not found in {volume} were {fate}: {', '.join(places)}"
        for fate, places in fates.items()
    ]
