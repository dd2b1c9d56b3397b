"""The corpus: references, systems and labels, row for row, and the stages that read one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from tibwer.model.arguments import Reference, change_texts
from tibwer.model.errors import InputError, nearest, option, place
from tibwer.model.lines import FileLines, pick, spread
from tibwer.read.files import read_sources
from tibwer.read.options import ReadOptions, Source, is_table, several
from tibwer.read.pairing import composed, handle_missing, pair_rows
from tibwer.read.rows import Rows, Time, offer, paged
from tibwer.read.source import stem
from tibwer.read.texts import prepare_texts, unbreak_sides
from tibwer.read.titles import BUILT_IN, OF_A_CLIP, plain
from tibwer.text.markup import Markup

if TYPE_CHECKING:
    from tibwer.read.recordings import Excerpt

SideName: TypeAlias = str | None
"""A system's name, or None for the references."""


@dataclass(frozen=True, repr=False)
class Corpus:
    """Sequences of equal length, in the order of the references."""

    ids: Sequence[str] | Sequence[int]
    """Each sentence's id, or its line number where the references have no ids."""
    references: Sequence[Reference]
    systems: dict[str, Sequence[str]]
    """The predictions of each system, by its file or column."""
    labels: dict[str, list[Any]] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    """What was left out or may surprise. Each was also a warning."""
    sources: dict[str, int] = field(default_factory=dict)
    """For each system, which of the prediction files held it, counting from 0."""
    times: Sequence[Time] | None = None
    """Each sentence's start and end in its recording, in seconds, if the references have them."""
    markup: Markup | None = None
    """The marks that the references are read with."""
    reading: tuple[str, ...] = ()
    """The signature's `key:value` for each reading option in use that changes the number."""
    coverage: float | None = None
    """Under `locate`, the share of the volumes that the pages cover."""
    noun: str = "sentence"
    """What a row is called in headings, tables and the report. Its plural adds an s."""
    notes: tuple[str, ...] = ()
    """What a reader may want to know beside the rates, though it is nothing to warn of."""
    baselines: frozenset[str] = frozenset()
    """The systems that are only there to be compared with."""
    label_orders: dict[str, list[Any]] = field(default_factory=dict)
    """The values of a label in the order in which they are shown, if it has one."""
    origins: tuple[str, Sequence[int] | Sequence[str]] | None = None
    """The file of the references, and the line or place of each in it."""
    excerpts: dict[SideName, Sequence["Excerpt | str"]] = field(default_factory=dict)
    """For each side that is whole recordings, what an experiment cuts its texts from."""
    fields: dict[SideName, Sequence[Any]] = field(default_factory=dict)
    """For each side whose words were in separate fields, its texts before they were joined."""
    breaks: dict[SideName, Sequence[Sequence[int]]] = field(default_factory=dict)
    """For each side whose line breaks were taken out, where they were in each text."""
    by_position: tuple[str, ...] = ()
    """The systems whose files were paired with the references by nothing but their order."""

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.ids)} {self.noun}s: {', '.join(self.systems)}>"

    def label(self, name: str) -> list[Any]:
        """Return each sentence's label of that name."""
        if name not in self.labels:
            known = f"{nearest(name, self.labels)}, or " if self.labels else ""
            raise InputError(
                f"the experiment has no label {name!r}; {known}read its column with ",
                option("label_column"),
            )
        return self.labels[name]

    def place(self, row: int) -> str:
        """Say where a reference came from, for a message."""
        return (
            place(self.origins[0], self.origins[1][row]) if self.origins else f"references[{row}]"
        )

    def _row_name(self, row: int) -> str:
        """Name a row in a message, by its id or its line."""
        id = self.ids[row]
        return repr(id) if isinstance(id, str) else f"line {id}"

    def select(self, rows: Iterable[int]) -> Self:
        """Return the sentences at these indices, in this order."""
        rows = list(rows)

        def picked(columns: Mapping[Any, Sequence[Any]]) -> dict[Any, Any]:
            return {key: pick(values, rows) for key, values in columns.items()}

        return replace(
            self,
            ids=pick(self.ids, rows),
            references=pick(self.references, rows),
            times=self.times and pick(self.times, rows),
            coverage=None,
            origins=self.origins and (self.origins[0], pick(self.origins[1], rows)),
            systems=picked(self.systems),
            labels=picked(self.labels),
            excerpts=picked(self.excerpts),
            fields=picked(self.fields),
            breaks=picked(self.breaks),
        )


def read_files(
    predictions: Source | Iterable[Source], truth: Source | None = None, **keywords: Any
) -> Corpus:
    """Read and pair the files. Whole recordings are left uncut, and a large file on the disk.

    Under `consensus`, one system stands in for the references until an experiment takes the vote.
    """
    options, sources = ReadOptions(**keywords), list(several(predictions))
    if options.consensus and truth is not None and not options.locate:
        sources, truth = [*sources, truth], None
    if run := _run_in(sources[0]) if len(sources) == 1 and truth is None else None:
        sources, truth = run[0], None if options.consensus else run[1]
    subjects = len(sources) if run or options.consensus or options.compare is not None else 1
    columns, files = read_sources([*sources, *several(options.compare)], truth, options)
    names = _name_systems(files, options.name or {}, by_stem=bool(run))

    references, found, options = prepare_texts(columns, list(chain(*files)), options)
    references, found, options = _pair(references, found, options)
    if options.labels is not None:
        from tibwer.read.labels import join_labels

        references = join_labels(references, options.labels, options)
    references, systems = handle_missing(
        references, dict(zip(names, found, strict=True)), options.missing
    )

    corpus = _assemble(references, systems, options)
    baselines = frozenset(name for name, source in names.items() if source >= subjects)
    return replace(corpus, sources=names, baselines=baselines)


def _run_in(source: Source) -> tuple[list[str], str] | None:
    if is_table(source) or not os.path.isdir(source):
        return None
    from tibwer.read.folders import run_in

    return run_in(source)


def _pair(
    references: Rows | None, systems: list[Rows], options: ReadOptions
) -> tuple[Rows, list[Rows], ReadOptions]:
    """Put all sides row for row, in the way that the options and the formats call for."""
    if references is None:
        references = _stand_in(systems)
    sides = [references, *systems]
    is_timed = any(rows.times is not None for rows in sides)
    if is_timed and not (options.split or options.whole or options.locate):
        # Single words are no sentences, and cannot be segmented one by one.
        is_whole = references.are_words and not options.consensus
        options = replace(options, whole=True) if is_whole else replace(options, split="text")
    if options.locate:
        from tibwer.read.volumes import pair_pages

        return *pair_pages(references, systems, options), options
    if options.split or options.whole:
        from tibwer.read.recordings import pair_recordings, pair_wholes

        pair = pair_wholes if options.whole else pair_recordings
        return *pair(references, systems, options), options
    if any(rows.kind == "pages" and len(rows) > 1 for rows in sides):  # form feeds part pages too
        references, *systems = (
            paged(rows) if any("\f" in str(text) for text in rows.texts) else rows for rows in sides
        )
    return *pair_rows(references, systems), options


def _stand_in(systems: list[Rows]) -> Rows:
    """Choose the system whose rows a consensus will have: the first with cues, or the longest."""
    timed = [rows for rows in systems if rows.times]
    # The cues of a CTM are single words, which leave a vote nothing to align.
    model = min(timed, key=lambda rows: rows.fields) if timed else max(systems, key=len)
    return replace(model, texts=[text or "" for text in model.texts], markup=None)


def _assemble(references: Rows, systems: dict[str, Rows], options: ReadOptions) -> Corpus:
    sides: dict[SideName, Rows] = {None: references, **systems}  # type: ignore[dict-item]
    texts: dict[SideName, Sequence[Any]] = {
        side: r.texts if isinstance(r.texts, FileLines) else list(r.texts)
        for side, r in sides.items()
    }
    excerpts = {side: texts[side] for side, rows in sides.items() if rows.is_uncut}
    breaks = unbreak_sides(texts, options.markup) if options.whole or options.locate else {}
    fields = {
        side: texts[side] for side, rows in sides.items() if rows.fields and not rows.is_uncut
    }
    texts |= {
        side: [change_texts(sides[side].join, text) for text in own] for side, own in fields.items()
    }
    return Corpus(
        list(map(composed, references.ids)) if references.ids else references.numbers,
        texts[None],
        {name: texts[name] for name in systems},
        _gather_labels(list(sides.values()), options),
        list(dict.fromkeys(caveat for rows in sides.values() for caveat in rows.caveats)),
        times=references.times,
        markup=None if options.consensus else references.markup,
        reading=options.signature,
        coverage=references.coverage,
        noun=_noun(references),
        notes=tuple(dict.fromkeys(note for rows in sides.values() for note in rows.notes)),
        by_position=tuple(name for name, rows in systems.items() if rows.by_position),
        origins=(references.name, references.origins),
        excerpts=excerpts,
        fields=fields,
        breaks=breaks,
    )


def _gather_labels(sides: Sequence[Rows], options: ReadOptions) -> dict[str, list[str]]:
    """Return the references' own labels, and those asked for from whichever side has them first."""
    found = {name: values for rows in reversed(sides) for name, values in rows.labels.items()}
    labels = dict(sides[0].labels)
    for name in options.label_column:
        same = [name] if name in found else [each for each in found if plain(each) == plain(name)]
        if same:
            labels.pop(same[0], None)
            labels[name] = found[same[0]]
        elif name not in (*BUILT_IN, *OF_A_CLIP):
            known = dict.fromkeys([*found, *(title for rows in sides for title in rows.spare)])
            cause = f"{sides[0].name} has no column {name!r}"
            if not known:
                raise InputError(f"{cause}; join a table of them by id, with ", option("labels"))
            raise InputError(cause, *offer("label_column", [*known, *BUILT_IN]))
    return {name: [(cell or "").strip() for cell in cells] for name, cells in labels.items()}


def _noun(references: Rows) -> str:
    """Return what the rows are.

    Texts of several lines are pages, in a folder and in a table alike.
    """
    if references.noun or references.kind == "lines":
        return references.noun or "sentence"
    some = [str(references.texts[row]).strip() for row in spread(range(len(references)), 20)]
    if references.kind == "pages":
        return "page" if any("\n" in text or len(text) > 400 for text in some) else "sentence"
    return "page" if 2 * sum(text.count("\n") > 1 for text in some) > len(some) else "sentence"


def _name_systems(
    files: list[list[Rows]], new_names: Mapping[str, str], by_stem: bool
) -> dict[str, int]:
    """Return the name of each system, and the index of its file.

    A single table's go by their columns, and others by their files, with the column if need be.
    """
    sources: dict[str, int] = {}
    for source, file in enumerate(files):
        for rows in file:
            name = stem(rows.name) if by_stem else rows.name
            name = name if len(file) == 1 else f"{name}:{rows.column}"
            if rows.column and len(files) == 1 and not by_stem:
                name = rows.column
            while name in sources:
                name += " (again)"
            sources[name] = source
    if unknown := sorted(new_names.keys() - sources.keys()):
        cause = f" renames {unknown[0]!r}, which is no system; {nearest(unknown[0], sources)}"
        raise InputError(option("name"), cause)
    renamed = {new_names.get(name, name): source for name, source in sources.items()}
    if len(renamed) < len(sources):
        raise InputError(option("name"), " gives two systems one name; give each its own")
    return renamed
