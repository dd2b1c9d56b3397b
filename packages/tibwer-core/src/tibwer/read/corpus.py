"""Reading an experiment: references, systems and labels, row for row."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from tibwer.model.errors import warn
from tibwer.model.inputs.lines import Lines
from tibwer.model.inputs.rows import Located
from tibwer.read.labels import gather_labels, join_labels
from tibwer.read.missing import handle_missing
from tibwer.read.options import Missing, Options, Split, Wylie, several
from tibwer.read.pairing import composed, pair_rows
from tibwer.read.recordings import pair_recordings
from tibwer.read.references import cut_pages, merge
from tibwer.read.rows import Rows, pick
from tibwer.read.sources import read_sources
from tibwer.read.suspicions import check_texts
from tibwer.read.volumes import pair_pages
from tibwer.read.whole import unwrap
from tibwer.read.wylie import from_wylie

FilePath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Corpus:
    """Lists of equal length, in the order of the references."""

    ids: Sequence[str] | Sequence[int]
    """Each sentence's id, or its line number where the references have no ids."""
    references: list[str]
    systems: dict[str, list[str]]
    """The predictions of each system, by its file or column."""
    labels: dict[str, list[str]] = field(default_factory=dict)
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

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.ids)} sentences: {', '.join(self.systems)}>"

    def select(self, rows: Iterable[int]) -> Self:
        """The sentences at these indices, in this order."""
        rows = list(rows)
        references = list(pick(self.references, rows))
        if isinstance(read := self.references, Located | Lines):
            references = Located(references, read.name, pick(read.origins, rows))
        return replace(
            self,
            ids=pick(self.ids, rows),
            references=references,
            systems={name: list(pick(texts, rows)) for name, texts in self.systems.items()},
            labels={name: list(pick(values, rows)) for name, values in self.labels.items()},
            times=self.times and pick(self.times, rows),
        )


def read_corpus(
    predictions: FilePath | Iterable[FilePath],
    references: FilePath | None = None,
    *,
    ref_column: str | Iterable[str] | None = None,
    hyp_column: str | Iterable[str] | None = (),
    id_column: str | Iterable[str] | None = (),
    label_column: str | Iterable[str] | None = (),
    input_format: str | None = None,
    encoding: str = "utf-8",
    missing: Missing = "error",
    whole: bool = False,
    wylie: Wylie | None = None,
    wylie_ignore: str | None = None,
    ref_encoding: str | None = None,
    labels: FilePath | None = None,
    regions: str | Iterable[str] | None = (),
    markup: str | None = None,
    split: Split | None = None,
    locate: bool = False,
) -> Corpus:
    """Read and pair files or folders as the command does; its flags are these keywords.

    Without `references`, the first of `predictions` is a table or a folder that holds them too.
    `label_column` names further columns to keep, such as a speaker or a dialect, and `labels` a
    table of them to join by id. With several `ref_column`s, a sentence may match any of them.
    Matches of `wylie_ignore` are removed from Wylie before it is converted, which would disguise a
    tag. `regions` are the types of region to keep of PAGE-XML and ALTO. Under `markup="derge"`, an
    e-text is cut at its page marks to pair with pages. `split` says how a recording's prediction
    is cut to fit the references, and `locate` finds each page in the references' one text.
    """
    keywords = {k: v for k, v in locals().items() if k not in ("predictions", "references")}
    corpus = read_lazily(predictions, references, **keywords)
    systems = {name: _listed(texts) for name, texts in corpus.systems.items()}
    return replace(corpus, references=_listed(corpus.references), systems=systems)


def read_lazily(
    predictions: FilePath | Iterable[FilePath], truth: FilePath | None = None, **keywords: Any
) -> Corpus:
    """As `read_corpus`, but the texts of a large file of lines are `Lines`, and not a list."""
    options = Options(**keywords)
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
    caveats += check_texts(references, systems)
    corpus = Corpus(
        list(map(composed, references.ids)) if references.ids else references.numbers,
        _lazy(references) or Located(references.texts, references.name, references.origins),
        {name: _lazy(rows) or list(rows.texts) for name, rows in systems.items()},
        gather_labels(sides, options),
        list(dict.fromkeys(caveats)),
        sources,
        references.times,
        references.markup,
        options.signature,
        references.coverage,
    )
    for caveat in corpus.caveats:
        warn(caveat)
    return corpus


def _lazy(rows: Rows) -> Any:
    return rows.texts if isinstance(rows.texts, Lines) else None


def _listed(texts: Any) -> Any:
    return Located(texts, texts.name, texts.origins) if isinstance(texts, Lines) else texts


def _prepare(rows: Rows, side: Wylie, options: Options) -> Rows:
    if options.whole and not options.locate:
        rows = unwrap(rows, options.markup if side == "references" else None)
    return from_wylie(rows, options.wylie_ignore) if options.wylie in (side, "both") else rows


def _pair(references: Rows, systems: list[Rows], options: Options) -> tuple[Rows, list[Rows]]:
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
