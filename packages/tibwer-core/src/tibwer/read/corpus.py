"""Reading an experiment: references, systems and labels, row for row."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tibwer.model.arguments import Reference
from tibwer.model.errors import InputError, nearest, option, place, warn
from tibwer.model.lines import FileLines, pick
from tibwer.read.files import read_sources
from tibwer.read.labels import gather_labels, join_labels
from tibwer.read.options import FilePath, ReadOptions, Wylie, several
from tibwer.read.pairing import composed, handle_missing, pair_rows
from tibwer.read.recordings import Excerpt, pair_recordings
from tibwer.read.rows import Rows
from tibwer.read.suspicions import check_texts
from tibwer.read.texts import cut_pages, from_wylie, merge, unwrap
from tibwer.read.volumes import pair_pages


@dataclass(frozen=True, repr=False)
class Corpus:
    """Lists of equal length, in the order of the references."""

    ids: Sequence[str] | Sequence[int]
    """Each sentence's id, or its line number where the references have no ids."""
    references: Sequence[Reference]
    systems: dict[str, Sequence[str]]
    """The predictions of each system, by its file or column."""
    labels: dict[str, list[Any]] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    """What was left out or looked wrong. Each was also a warning."""
    sources: dict[str, int] = field(default_factory=dict)
    """For each system, which of the prediction files held it, counting from 0."""
    times: Sequence[tuple[float, float]] | None = None
    """Each sentence's start and end in its recording, in seconds, if the references have them."""
    markup: str | None = None
    """What the format of the references says that they are marked up in."""
    reading: tuple[str, ...] = ()
    """The signature's `key:value` for each reading option in use that changes the number."""
    coverage: float | None = None
    """Under `locate`, the share of the volume in which pages were found."""
    noun: str = "sentence"
    """What a row is called in headings, tables and the report. Its plural adds an s."""
    label_orders: dict[str, list[Any]] = field(default_factory=dict)
    """The values of a label in the order in which they are shown, if it has one."""
    origins: tuple[str, Sequence[int] | Sequence[str]] | None = None
    """The file of the references, and the line or place of each in it."""
    excerpts: dict[str, Sequence[Excerpt | str]] = field(default_factory=dict)
    """For each system that transcribed whole recordings, what an experiment cuts its texts from."""

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.ids)} sentences: {', '.join(self.systems)}>"

    def label(self, name: str) -> list[Any]:
        """Each sentence's label of that name."""
        if name not in self.labels:
            known = f"{nearest(name, self.labels)}, or " if self.labels else ""
            raise InputError(
                f"the experiment has no label {name!r}; {known}read its column with ",
                option("label_column"),
            )
        return self.labels[name]

    def place(self, row: int) -> str:
        """Where a reference came from, for a message."""
        return (
            place(self.origins[0], self.origins[1][row]) if self.origins else f"references[{row}]"
        )

    def select(self, rows: Iterable[int]) -> Self:
        """The sentences at these indices, in this order."""
        rows = list(rows)
        return replace(
            self,
            ids=pick(self.ids, rows),
            references=pick(self.references, rows),
            systems={name: pick(texts, rows) for name, texts in self.systems.items()},
            labels={name: list(pick(values, rows)) for name, values in self.labels.items()},
            times=self.times and pick(self.times, rows),
            origins=self.origins and (self.origins[0], pick(self.origins[1], rows)),
            excerpts={name: pick(each, rows) for name, each in self.excerpts.items()},
        )


def read_files(
    predictions: FilePath | Iterable[FilePath], truth: FilePath | None = None, **keywords: Any
) -> Corpus:
    """Read and pair the files. Whole recordings are left uncut, and a large file on the disk."""
    options = ReadOptions(**keywords)
    paths = [os.fspath(path) for path in several(predictions)]
    columns, files = read_sources(paths, None if truth is None else os.fspath(truth), options)
    sources = _name_systems(files)
    found = [_prepare(rows, "predictions", options) for file in files for rows in file]
    if options.markup == "derge" and not options.locate:
        columns = [cut_pages(rows, found) for rows in columns]
    references = merge([_prepare(rows, "references", options) for rows in columns])
    if any(rows.times for rows in (references, *found)) and not (options.split or options.locate):
        options = replace(options, split="text")
    references, found = _pair(references, found, options)
    if options.labels is not None:
        references = join_labels(references, os.fspath(options.labels), options)
    systems = dict(zip(sources, found, strict=True))
    references, systems = handle_missing(references, systems, options.missing)

    sides = [references, *systems.values()]
    caveats = [caveat for rows in sides for caveat in rows.caveats]
    said = dict(zip(sources, found, strict=True))
    caveats += check_texts(references, said)
    texts = {name: _listed(rows.texts) for name, rows in systems.items()}
    corpus = Corpus(
        list(map(composed, references.ids)) if references.ids else references.numbers,
        _listed(references.texts),
        dict.fromkeys(texts, ()) if options.split else texts,
        gather_labels(sides, options),
        list(dict.fromkeys(caveats)),
        sources,
        references.times,
        references.markup,
        options.signature,
        references.coverage,
        origins=(references.name, references.origins),
        excerpts=texts if options.split else {},
    )
    for caveat in corpus.caveats:
        warn(caveat)
    return corpus


def _listed(texts: Sequence[Any]) -> Sequence[Any]:
    return texts if isinstance(texts, FileLines) else list(texts)


def _prepare(rows: Rows, side: Wylie, options: ReadOptions) -> Rows:
    if options.whole and not options.locate:
        rows = unwrap(rows, options.markup if side == "references" else None)
    return from_wylie(rows, options.wylie_ignore) if options.wylie in (side, "both") else rows


def _pair(references: Rows, systems: list[Rows], options: ReadOptions) -> tuple[Rows, list[Rows]]:
    """Each way of pairing has this signature, and gives everything back row for row."""
    pair = pair_pages if options.locate else pair_recordings if options.split else pair_rows
    return pair(references, systems, options)


def _name_systems(files: list[list[Rows]]) -> dict[str, int]:
    """By column for a single table, and otherwise by file, with the column if it has several."""
    sources: dict[str, int] = {}
    for source, file in enumerate(files):
        for rows in file:
            name = rows.name if len(file) == 1 else f"{rows.name}:{rows.column}"
            if rows.column and len(files) == 1:
                name = rows.column
            while name in sources:
                name += " (again)"
            sources[name] = source
    return sources
