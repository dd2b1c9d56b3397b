"""A folder, in which each file is a page or a recording."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple, NoReturn, cast

from tibwer.model.errors import InputError, option, progress
from tibwer.read.formats import BY_NAME, FORMATS, LINES, Format, check_plain, recognise
from tibwer.read.options import FilePath, ReadOptions
from tibwer.read.pairing import EXTENSION
from tibwer.read.rows import SILENCE, Rows, as_pages, natural, paged
from tibwer.read.sheets import Sheet
from tibwer.read.source import HEAD_SIZE, SHARD, File

_TRUTH = ".gt"  # as Tesseract and kraken name their references
_OUTPUT = (".pred", ".ocr")
_SELF_NAMING = (BY_NAME["stm"], BY_NAME["ctm"])  # their lines say which recording they are of
# A recogniser that found nothing, or failed, writes no sign of its format.
_BLANK = rb"[][{}\s]*"
_VISION = rb'\s*\{\s*"(responses|inputConfig|context|error)"'
_TIBETAN = rb"(\xe0[\xbc-\xbe].){4}"  # in UTF-8
_EXTENSIONS = {".txt", ".tsv", ".json", ".html", ".htm", ".xhtml"}.union(
    *(format.extensions for format in FORMATS if format.document or format in _SELF_NAMING)
)


class _Member(NamedTuple):
    id: str
    """Its path in the folder, without the extension or the mark of its side."""
    mark: str
    file: File
    format: Format | None
    """None for a file that holds nothing."""


def files_read_in(folder: str) -> list[str]:
    """List the files that reading a folder may use. The others may be earlier outputs."""
    pages = [member.file.path for member in _members(File(folder, ReadOptions()))[0]]
    run = run_in(folder)
    return [*pages, *shards_in(folder), *([*run[0], run[1]] if run else ())]


def run_in(folder: FilePath) -> tuple[list[str], str] | None:
    """Return the systems' files and the references, if `references.*` stands beside them."""
    if len(truth := list(Path(folder).glob("references.*"))) != 1:
        return None
    files = Path(folder).glob("[!.]*" + truth[0].name.removeprefix("references"))
    return sorted((str(path) for path in files if path != truth[0]), key=natural), str(truth[0])


def shards_in(folder: str) -> list[str]:
    """List the Parquet files of a folder, which are the parts of one table."""
    paths = sorted(map(str, Path(folder).glob("[!.]*.parquet")), key=natural)
    numbered = [found for path in paths if (found := re.match(SHARD, os.path.basename(path)))]
    if len(splits := {found[1] for found in numbered}) > 1:
        cause = f"{folder} holds the splits {' and '.join(sorted(splits))}"
        raise InputError(f"{cause}; put the one to score in a folder of its own")
    if numbered and len(numbered) < int(numbered[0][2]):
        cause = f"{folder} holds only {len(numbered)} of {int(numbered[0][2])} shards"
        raise InputError(f"{cause}; fetch the others, or rename these to score them alone")
    return paths


def read_folder(folder: File, read: Callable[[File, Format], Rows | Sheet], shared: bool) -> Rows:
    """Read the pages or recordings of one side. A `shared` folder holds both sides."""
    truth = folder.is_reference
    found, unread = _members(folder)
    members = _one_format(_one_side(found, truth, shared), folder)
    for each in members if folder.options.input_format != LINES.name else ():
        if each.format is LINES:
            check_plain(each.file, is_page=True)
    parts = [
        (each.id, paged(cast(Rows, read(each.file, each.format))))
        if each.format
        else (each.id, as_pages(each.file.name, [""]))
        for each in progress(members, f"reading {folder.name}", "files")
    ]
    stray = unread and f"{unread[0].name} is no page or recording that a folder may hold"
    if not (parts := [(id, rows) for id, rows in parts if rows]):
        side = "references" if truth else "predictions"
        remedy = f"{stray}, so name it alone" if stray else "name their folder"
        raise InputError(f"{folder.name} holds no pages or recordings of {side}; {remedy}")
    if stray:
        raise InputError(f"{stray}, but is named like the others; convert it, or move it away")
    if any(rows.times for _, rows in parts):
        parts = [(id, _silent(rows) if _is_blank_page(rows) else rows) for id, rows in parts]
        _check_recordings(parts, members, folder)
    first = next((rows for _, rows in parts if any(rows.texts)), parts[0][1])
    paths = [id for id, rows in parts for _ in rows.origins]
    names = dict.fromkeys(name for _, rows in parts for name in rows.labels)
    labels = {
        name: [value for _, rows in parts for value in rows.labels.get(name, [""] * len(rows))]
        for name in names
    }
    words = [each for _, rows in parts for each in rows.words or [()] * len(rows)]
    return Rows(
        folder.name,
        [text for _, rows in parts for text in rows.texts],
        [rows.place(row) for _, rows in parts for row in range(len(rows))],
        [id for path, rows in parts for id in _ids(path, rows)],
        [time for _, rows in parts for time in rows.times or ()] or None,
        labels | {"folder": [path.rpartition("/")[0] or "." for path in paths]},
        first.kind,
        first.markup,
        words=words if any(words) else None,
        channels=[channel for _, rows in parts for channel in rows.channels or ()] or None,
        fields=first.fields,
        by_clock=first.by_clock,
        loose_id=first.loose_id,
        region_types=frozenset().union(*(rows.region_types for _, rows in parts)),
        caveats=tuple(_few([caveat for _, rows in parts for caveat in rows.caveats])),
    )


def _is_blank_page(rows: Rows) -> bool:
    return not rows.times and not any(rows.texts)


def _silent(rows: Rows) -> Rows:
    silent = replace(rows, times=[(0.0, 0.0)] * len(rows), kind="rows")
    return silent.noting(SILENCE.format(rows.name))


def _ids(path: str, rows: Rows) -> Sequence[str]:
    """Return the ids of a file's rows.

    One of several pages is named after its file and its number.
    """
    if rows.times:
        return rows.ids or [path] * len(rows)
    pages = rows.ids or range(1, len(rows) + 1)
    return [path] if len(rows) == 1 else [f"{path}/{page}" for page in pages]


def _members(folder: File) -> tuple[list[_Member], list[File]]:
    """Return the files that hold texts, and those that are named like them but cannot be read.

    CTM and STM count only in a folder that has no others.
    """
    members, nist, others = [], [], []
    for names, path in sorted(_walk(folder.path)):
        file = replace(folder, path=path)
        extension, name = file.extension, "/".join(names)
        if extension not in _EXTENSIONS and re.search(EXTENSION, name):  # a scan or a sound
            continue
        id = name[: len(name) - len(extension + ".gz" * file.is_packed)]
        mark = os.path.splitext(id)[1].lower()
        mark = mark if mark in (_TRUTH, *_OUTPUT) else ""
        format = recognise(file) if extension in _EXTENSIONS else LINES
        member = _Member(id[: len(id) - len(mark)], mark, file, format)
        if format.document and format is not LINES:
            members.append(member)
        elif extension == ".txt":  # any other is notes or metadata, kept beside the pages
            members.append(member._replace(format=LINES))
        elif format in _SELF_NAMING:
            nist.append(member)
        else:
            others.append(member)
    if not members:
        return nist, [] if nist else [each.file for each in others]
    blanks, unread = _lookalikes(members, others)
    return sorted([*members, *blanks], key=lambda each: each.file.path.split(os.sep)), unread


def _lookalikes(members: list[_Member], others: list[_Member]) -> tuple[list[_Member], list[File]]:
    """Find among `others` the blank or failed pages, and the pages in a form that is not read."""
    ids, extensions = {each.id for each in members}, {each.file.extension for each in members}
    shapes, blanks, unread = {_shape(id) for id in ids} - ids, [], []
    for each in (each for each in others if each.id not in ids):
        is_named_alike = _shape(each.id) in shapes
        if not (is_named_alike or each.file.extension in extensions):
            continue
        with each.file.open() as raw:  # as bytes, since it may be a scan
            head = raw.read(HEAD_SIZE)
        if re.match(_VISION, head):
            blanks.append(each._replace(format=BY_NAME["vision"]))
        elif re.fullmatch(_BLANK, head) and each.file.extension in _EXTENSIONS:
            blanks.append(each._replace(format=None))
        elif is_named_alike and re.search(_TIBETAN, head):
            unread.append(each.file)
    return blanks, unread


def _shape(id: str) -> str:
    return re.sub(r"\d+", "#", id)


def _walk(folder: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each file's path within the folder, in parts, and its whole path."""

    def fail(error: OSError) -> NoReturn:
        raise error  # an unreadable subfolder must not pass for an empty one

    seen: dict[str, str] = {}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (first := seen.setdefault(os.path.realpath(parent), parent)) != parent:
            raise InputError(f"{parent} is a link to {first}, which was read already; remove it")
        folders[:] = [name for name in folders if not name.startswith(".")]
        # Made once: a `PurePath` for each file would take longer than reading a small page.
        within, start = PurePath(parent).relative_to(folder).parts, str(PurePath(parent, "_"))[:-1]
        yield from (((*within, name), start + name) for name in names if not name.startswith("."))


def _one_side(members: list[_Member], truth: bool, shared: bool) -> list[_Member]:
    """Return the files of one side. In a folder that holds both, the references are marked so."""
    marked = {member.id for member in members if member.mark == _TRUTH}
    others = [member for member in members if member.mark != _TRUTH]
    if marked and (shared or any(member.mark or member.id in marked for member in others)):
        return [member for member in members if member.mark == _TRUTH] if truth else others
    outputs = {member.id for member in members if member.mark in _OUTPUT}
    if outputs and any(member.id in outputs for member in members if not member.mark):
        return [member for member in members if bool(member.mark) != truth]
    return members


def _one_format(members: list[_Member], folder: File) -> list[_Member]:
    """Return one file for each page, since recognisers write it in several formats at once."""
    options = folder.options
    members = [
        each for each in members if each.format and each.format.name == options.input_format
    ] or members
    if options.split in ("time", "reference"):
        members = [each for each in members if each.format is not LINES] or members
    best: dict[str, _Member] = {}
    for member in (
        each for format in (*FORMATS, None) for each in members if each.format is format
    ):
        best.setdefault(member.id, member)
    return [member for member in members if member.format is best[member.id].format]


def _check_recordings(parts: list[tuple[str, Rows]], members: list[_Member], folder: File) -> None:
    if page := next((rows.name for _, rows in parts if not rows.times), None):
        timed = next(rows.name for _, rows in parts if rows.times)
        format = next(m.format.name for m in members if m.format and m.file.name == timed)
        cause = f"{folder.name} holds both a recording, {timed}, and a page, {page}"
        raise InputError(f"{cause}; move one kind away, or pass ", option("input_format", format))
    files: dict[str, str] = {}
    for path, rows in parts:
        for name in dict.fromkeys(rows.ids or [path]):
            if files.setdefault(name, rows.name) != rows.name:
                cause = f"{files[name]} and {rows.name} both hold the recording {name!r}"
                raise InputError(f"{cause}; join them, or move one away")


def _few(caveats: list[str]) -> list[str]:
    """Shorten a list of caveats, since a fault of an export is in every page of it."""
    if len(caveats) <= 3:
        return caveats
    return [f"{caveats[0]} (and {len(caveats) - 1} more warnings about pages of that folder)"]
