"""`locate`: pairing each page, or each of its lines, with the stretch of an e-text that it held."""

import math
import os
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, chain, count, groupby, pairwise
from operator import itemgetter
from pathlib import Path, PurePath
from typing import NamedTuple, TypeAlias

import numpy as np

from tibwer.alignment.lines import Line, Page, match_lines
from tibwer.alignment.locate import LONGEST_PAGE, Located, Volume
from tibwer.alignment.seeds import choose_volumes
from tibwer.alignment.sequences import distance
from tibwer.model.errors import InputError, option, progress
from tibwer.model.lines import pick
from tibwer.model.tokens import Span
from tibwer.read.options import ReadOptions
from tibwer.read.pairing import in_natural_order, index_ids
from tibwer.read.rows import Rows, paged
from tibwer.read.source import stem
from tibwer.text.joining import mend_breaks
from tibwer.text.markup import Markup, derge_pages, plain_reading

_LISTED = 20
_BLANK = 20  # code points, as on a cover or a page that has only its number


class _Text(NamedTuple):
    """One volume of the references."""

    name: str
    text: str
    pages: list[tuple[int, str]]
    """Where the e-text itself begins a page, and that page's name."""

    def folio(self, span: Span) -> str:
        k = bisect(self.pages, (span[0] + span[1]) // 2, key=itemgetter(0))
        return self.pages[k - 1][1] if k else ""


Placed: TypeAlias = tuple[_Text, Located] | None


def pair_pages(
    references: Rows, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows]]:
    """Return a row for each page, with the same stretch for every system."""
    pages, systems = _by_page([_as_scans(rows, references.name) for rows in systems])
    readings = [[text or "" for text in rows.texts] for rows in systems]
    volumes = _volumes(references, float(np.median([len(text) for text in chain(*readings)])))
    try:
        placed = _place(readings, _numbers(pages.texts), volumes, references.markup)
    except InputError as error:  # an error in the marks does not know which file it is in
        raise InputError(f"{references.name}: {error}") from None
    is_blank = [
        all(len(text.strip()) < _BLANK for text in texts) for texts in zip(*readings, strict=True)
    ]
    lost = [row for row, each in enumerate(placed) if not each and not is_blank[row]]
    caveats = _not_found(pages, placed, lost, references.name, options)
    unread = [row for row, each in enumerate(placed) if each and not each[1].found]
    blank = [row for row, each in enumerate(placed) if not each and is_blank[row]]
    fates = {
        "were not found, and got the text that their neighbours leave": unread,
        "are taken for blank leaves, since nothing shows that they held text": blank,
    }

    def label(read: Callable[[_Text, Span], object]) -> list[str]:
        return [str(read(each[0], each[1].span)) if each else "" for each in placed]

    labels = {
        "volume": label(lambda volume, span: volume.name),
        "folio": label(_Text.folio),
        "volume_start": label(lambda volume, span: span[0]),
        "volume_end": label(lambda volume, span: span[1]),
    }
    stretches = replace(
        pages,
        name=references.name,
        texts=label(lambda volume, span: volume.text[slice(*span)]),
        labels={**pages.labels, **labels},
        markup=references.markup,
        caveats=(*references.caveats, *caveats),
        notes=tuple(
            f"{len(rows)} page(s) {fate}: {_listed(pages, rows)}"
            for fate, rows in fates.items()
            if rows
        ),
        coverage=_coverage(placed),
        noun="page",
    )
    kept = sorted(set(range(len(pages))).difference(lost if options.missing == "skip" else ()))
    paired = stretches.take(kept), [rows.take(kept) for rows in systems]
    return cut_into_lines(*paired) if options.split == "reference" else paired


def cut_into_lines(references: Rows, systems: list[Rows]) -> tuple[Rows, list[Rows]]:
    """Turn rows of pages into rows of the first system's lines, each with its part of the page.

    A line that it dropped is a row too, without a number, so that it is still charged.
    """
    rows: list[int] = []
    numbers: list[str] = []
    sides: list[list[str | None]] = [[] for _ in (references, *systems)]
    for row, text in enumerate(references.texts):
        truth = _as_page(plain_reading(str(text or ""), references.markup))
        pages = [_as_page(system.texts[row]) for system in systems]
        lines = match_lines(pages[0], truth, own_lines=True)
        own = count(1)
        numbers += ["" if line.kind == "dropped" else str(next(own)) for line in lines]
        rows += [row] * len(lines)
        sides[0] += [truth.text[slice(*line.reference)].strip() for line in lines]
        for k, page in enumerate(pages):
            spans = _cut_like(page, truth, lines) if k else [line.prediction for line in lines]
            is_missing = systems[k].texts[row] is None
            sides[k + 1] += [None if is_missing else page.text[a:b].strip() for a, b in spans]
    names = pick(references.ids or references.numbers, rows)
    within = [k for _, same in groupby(rows) for k, _ in enumerate(same, 1)]
    ids = [
        f"{name}:{number or f'dropped-{k}'}"
        for name, number, k in zip(names, numbers, within, strict=True)
    ]
    taken = references.take(rows)
    labels = {**taken.labels, "page": list(map(str, names)), "line": numbers}
    cut = replace(taken, texts=sides[0], ids=ids, labels=labels, markup=None, noun="line")
    read = zip(systems, sides[1:], strict=True)
    return replace(cut, kind="rows"), [replace(s.take(rows), texts=texts) for s, texts in read]


def _cut_like(page: Page, truth: Page, lines: list[Line]) -> list[Span]:
    """Cut another system's page at the places of the reference where these lines end."""
    cut = Page.of(truth.text, [line.reference[1] for line in lines])
    # With the sides swapped, the reference's lines are placed in the system's text.
    placed = match_lines(cut, page, own_lines=True)
    ends = {line.prediction[1]: line.reference[1] for line in placed}
    inner = [ends.get(line.reference[1], 0) for line in lines[:-1]]
    return list(pairwise(accumulate([0, *inner, len(page.text)], max)))[: len(lines)]


def _as_page(text: str | None) -> Page:
    lines = mend_breaks(text or "").split("\n")
    return Page.of("".join(lines), list(accumulate(map(len, lines))))


def _as_scans(rows: Rows, volume: str) -> Rows:
    if rows.times is not None:
        cause = f" is for pages, but {rows.name} has times; omit it"
        raise InputError(option("locate", True), cause)
    if os.path.exists(rows.name) and Path(volume).resolve() in Path(rows.name).resolve().parents:
        cause = f"{rows.name} is inside {volume}, so its pages would be their own references"
        raise InputError(f"{cause}; name the e-text, or a folder that holds only e-texts")
    rows = paged(rows)
    if "folder" not in rows.labels or len(rows) == 1 or not os.path.isfile(volume):
        return rows
    # An e-text that is kept in the folder would be one huge page without a fault.
    files = enumerate(map(str, rows.origins))
    return rows.take(
        [k for k, file in files if not (os.path.isfile(file) and os.path.samefile(file, volume))]
    )


def _by_page(systems: list[Rows]) -> tuple[Rows, list[Rows]]:
    """List every page that some system has, with its id as its text, and each system's rows."""
    indexes = [index_ids(rows) or {str(k + 1): k for k in range(len(rows))} for rows in systems]
    places: dict[str, str] = {}
    for rows, index in zip(systems, indexes, strict=True):
        places |= {id: rows.place(row) for id, row in index.items() if id not in places}
    first, ids = systems[0], list(places)
    labels = first.take([indexes[0].get(id) for id in ids]).labels
    pages = in_natural_order(
        Rows(first.name, ids, list(places.values()), ids, None, labels, "pages")
    )
    return pages, [
        rows.take([index.get(id) for id in pages.texts])
        for rows, index in zip(systems, indexes, strict=True)
    ]


def _numbers(ids: Sequence[str]) -> list[int | None]:
    """Return the last number in each page's name, where the sides `12a` and `12b` are two pages."""
    known = set(ids)  # a second scan is often saved as `12 (1)`
    ids = [first if (first := re.sub(r" ?\(\d+\)$", "", id)) in known else id for id in ids]
    found = [re.search(r"([0-9]{1,18})([abrv]?)(?![a-z])\D*$", id) for id in ids]
    has_sides = all(each and each[2] for each in found)
    numbers = [
        each and int(each[1]) * (1 + has_sides) + (has_sides and each[2] in "bv") for each in found
    ]
    step = math.gcd(*filter(None, numbers))  # some count by tens
    return [number if number is None or step < 10 else number // step for number in numbers]


def _volumes(references: Rows, page_length: float) -> list[_Text]:
    """Return the e-texts. Each file of a folder is one, unless the files are only pages."""
    rows = in_natural_order(paged(references))
    files = [re.sub(r", page [^,]*$", "", str(origin)) for origin in rows.origins]
    sizes = Counter[str]()
    for file, text in zip(files, rows.texts, strict=True):
        sizes[file] += len(str(text or ""))
    are_pages = np.median(list(sizes.values())) < min(2.5 * page_length, LONGEST_PAGE)
    if rows.kind != "pages" or are_pages:
        files = [references.name] * len(rows)
    volumes = []
    for file, own in groupby(range(len(rows)), files.__getitem__):
        found = list(own)
        texts = [str(rows.texts[row] or "") for row in found]
        starts = accumulate((len(text) + 1 for text in texts), initial=0)
        names = [
            rows.ids[row].rpartition("/")[2] if rows.ids else str(k)
            for k, row in enumerate(found, 1)
        ]
        text = "\n".join(texts)
        pages = derge_pages(text) if references.markup == "derge" else []
        own_pages = list(zip(starts, names, strict=False)) if len(found) > 1 else []
        volumes.append(_Text(_volume_name(file, references.name), text, pages or own_pages))
    return volumes


def _volume_name(file: str, references: str) -> str:
    """Name a volume by its path within the folder of references, without the extension."""
    folders = () if file == references else PurePath(os.path.relpath(file, references)).parts[:-1]
    return "/".join([*folders, stem(file)])


def _place(
    readings: list[list[str]],
    numbers: list[int | None],
    volumes: list[_Text],
    markup: Markup | None,
) -> list[Placed]:
    """Find each page in the volume that it seems to be from, or else in those of its neighbours."""
    pages = ["\n".join(texts) for texts in zip(*readings, strict=True)]
    chosen = choose_volumes(pages, [volume.text for volume in volumes])
    placed: list[Placed] = [None] * len(pages)
    changed = set(chosen)
    for step in (1, -1, 0):
        for k in progress(sorted(changed), "finding the pages", "volumes"):
            rows = [row for row, volume in enumerate(chosen) if volume == k]
            volume = Volume(volumes[k].text, markup, [start for start, _ in volumes[k].pages])
            own = [list(pick(texts, rows)) for texts in readings]
            found = _best(volume, volumes[k].text, own, pick(numbers, rows))
            for row, located in zip(rows, found, strict=True):
                placed[row] = located and (volumes[k], located)
        changed, last = set(), None
        for row in range(len(pages))[::step] if step else ():
            if placed[row]:
                last = chosen[row]
            elif last is not None and _begins_a_volume(numbers, max(row, row - step)):
                last = None
            elif last is not None and last != chosen[row]:
                changed |= {last, chosen[row]}
                chosen[row] = last
    return placed


def _begins_a_volume(numbers: Sequence[int | None], row: int) -> bool:
    """Tell whether a page's number is below the one before, as at the start of a volume."""
    before, own = numbers[row - 1 : row + 1]
    return before is not None and own is not None and own < before


def _best(
    volume: Volume, text: str, readings: list[list[str]], numbers: Sequence[int | None]
) -> list[Located | None]:
    """Place the best reading of each page, so that no system has the boundaries to its liking."""
    found = [volume.place(texts, numbers) for texts in readings]
    if len(found) == 1:
        return found[0]

    def rate(reading: str, located: Located | None) -> tuple[float, str]:
        stretch = text[slice(*located.span)] if located and located.found else ""
        return distance(stretch, reading) / len(stretch) if stretch else math.inf, reading

    rated = (map(rate, texts, spans) for texts, spans in zip(readings, found, strict=True))
    return volume.place([reading for _, reading in map(min, *rated)], numbers)


def _coverage(placed: list[Placed]) -> float:
    """Return the share that the pages cover of the volumes in which any was found."""
    spans: dict[str, list[Span]] = defaultdict(list)
    sizes, total = {}, 0
    for volume, located in filter(None, placed):
        spans[volume.name].append(located.span)
        sizes[volume.name] = len(volume.text)
    for own in spans.values():
        reached = 0
        for start, end in sorted(own):
            total, reached = total + max(0, end - max(start, reached)), max(reached, end)
    return total / sum(sizes.values())


def _not_found(
    pages: Rows, placed: list[Placed], lost: list[int], volume: str, options: ReadOptions
) -> list[str]:
    """Apply `missing` to the pages of which nothing shows what they held."""
    if not any(placed):
        raise InputError(
            f"no page of {pages.name} was found in {volume}; check that it is their text"
        )
    cause = f"{len(lost)} page(s) not found in {volume}"
    if lost and options.missing == "error":
        skip, empty = option("missing", "skip"), option("missing", "empty")
        raise InputError(
            f"{cause}: {_listed(pages, lost)}; remove them, or pass ", skip, " or ", empty
        )
    fate = "skipped" if options.missing == "skip" else "scored against an empty reference"
    return [f"{cause} were {fate}: {_listed(pages, lost)}"] if lost else []


def _listed(pages: Rows, rows: list[int]) -> str:
    more = f" and {len(rows) - _LISTED} more" if rows[_LISTED:] else ""
    return ", ".join(map(pages.place, rows[:_LISTED])) + more
