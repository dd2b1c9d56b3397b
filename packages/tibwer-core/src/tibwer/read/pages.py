"""A folder, in which each file is a page or a recording."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NoReturn, cast

from tibwer.model.errors import InputError, option
from tibwer.read.formats import FORMATS, LINES, Format, recognise
from tibwer.read.options import Options
from tibwer.read.rows import Rows
from tibwer.read.table import Table
from tibwer.read.text import File, join_lines, unpacked

_TRUTH = ".gt"  # as Tesseract and kraken name their references
_OUTPUT = (".pred", ".ocr")
_EXTENSIONS = {".txt", ".tsv", ".json", ".html", ".htm", ".xhtml"}.union(
    *(format.extensions for format in FORMATS if format.document)
)


@dataclass(frozen=True)
class _Member:
    id: str
    """Its path in the folder, without the extension or the mark of its side."""
    mark: str
    file: File
    format: Format


def page_files(folder: str) -> list[str]:
    """The files under a folder that are pages or recordings."""
    return [member.file.path for member in _members(File(folder, Options()))]


def read_folder(
    folder: File, read: Callable[[File, Format], Rows | Table], truth: bool, shared: bool
) -> Rows:
    """Its references if `truth`, or else its predictions. A `shared` folder is both sides."""
    members = _one_side(list(_members(folder)), truth, shared)
    members, caveats = _one_format(members, folder)
    parts = [
        (member.id, _as_one(cast(Rows, read(member.file, member.format)))) for member in members
    ]
    if not (parts := [(id, rows) for id, rows in parts if rows]):
        side = "references" if truth else "predictions"
        raise InputError(f"{folder.name} holds no pages or recordings of {side}; name their folder")
    timed = {rows.times is not None: rows.name for _, rows in parts}
    if len(timed) > 1:
        formats = {member.file.name: member.format.name for member in members}
        cause = f"{folder.name} holds both a recording, {timed[True]}, and a page, {timed[False]}"
        choice = option("input_format", formats[timed[True]])
        raise InputError(f"{cause}; move one kind away, or pass ", choice)
    ids = [id for id, rows in parts for _ in range(len(rows))]
    names = dict.fromkeys(name for _, rows in parts for name in rows.labels)
    labels = {
        name: [value for _, rows in parts for value in rows.labels.get(name, [""] * len(rows))]
        for name in names
    }
    return Rows(
        folder.name,
        [text for _, rows in parts for text in rows.texts],
        [rows.place(row) for _, rows in parts for row in range(len(rows))],
        ids,
        [time for _, rows in parts for time in rows.times or ()] or None,
        labels | {"folder": [str(PurePosixPath(id).parent) for id in ids]},
        parts[0][1].kind,
        region_types=frozenset().union(*(rows.region_types for _, rows in parts)),
        caveats=(*caveats, *_few([caveat for _, rows in parts for caveat in rows.caveats])),
    )


def _members(folder: File) -> Iterator[_Member]:
    for path in sorted(_walk(folder.path)):
        file = replace(folder, path=str(path))
        if file.extension not in _EXTENSIONS:
            continue
        if (format := recognise(file)) is LINES or not format.document:
            if file.extension != ".txt":
                continue  # notes or metadata, kept beside the pages
            format = LINES
        name = unpacked(path.relative_to(folder.path)).with_suffix("")
        mark = name.suffix.lower() if name.suffix.lower() in (_TRUTH, *_OUTPUT) else ""
        yield _Member((name.with_suffix("") if mark else name).as_posix(), mark, file, format)


def _walk(folder: str) -> Iterator[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error  # an unreadable subfolder must not pass for an empty one

    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _one_side(members: list[_Member], truth: bool, shared: bool) -> list[_Member]:
    """In a folder that holds both sides, the references are the files marked so."""
    marked = {member.id for member in members if member.mark == _TRUTH}
    others = [member for member in members if member.mark != _TRUTH]
    if marked and (shared or any(member.mark or member.id in marked for member in others)):
        return [member for member in members if member.mark == _TRUTH] if truth else others
    outputs = {member.id for member in members if member.mark in _OUTPUT}
    if outputs and any(member.id in outputs for member in members if not member.mark):
        return [member for member in members if bool(member.mark) != truth]
    return members


def _one_format(members: list[_Member], folder: File) -> tuple[list[_Member], list[str]]:
    """Recognisers write each page in several formats at once."""
    asked = [member for member in members if member.format.name == folder.options.input_format]
    members = asked or members
    best: dict[str, _Member] = {}
    for member in sorted(members, key=lambda member: FORMATS.index(member.format)):
        best.setdefault(member.id, member)
    others = [member for member in members if member.format is not best[member.id].format]
    if not others:
        return members, []
    other = others[0]
    return [member for member in members if member.format is best[member.id].format], [
        f"{folder.name} has texts in several formats: read {best[other.id].file.name}, not "
        f"{other.file.name}; to read those, pass {option('input_format', other.format.name)}"
    ]


def _as_one(rows: Rows) -> Rows:
    """A plain file in a folder is a page."""
    if rows.kind != "lines":
        return rows
    return replace(rows, texts=[join_lines(rows.texts)], origins=[rows.name], kind="pages")


def _few(caveats: list[str]) -> list[str]:
    """A fault of an export is in every page of it."""
    if len(caveats) <= 3:
        return caveats
    return [f"{caveats[0]} (and {len(caveats) - 1} more warnings about pages of that folder)"]
