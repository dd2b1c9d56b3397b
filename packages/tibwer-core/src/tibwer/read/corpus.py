"""Reading an experiment: references, systems and labels, row for row."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from tibwer.model import siblings
from tibwer.model.errors import check_choice, warn
from tibwer.model.inputs.rows import Located
from tibwer.read.columns import Wanted, find, refuse_name
from tibwer.read.formats import InputFormat, choose_formats, read_sheet
from tibwer.read.missing import Missing, handle_missing
from tibwer.read.pairing import Joined, join_sheets
from tibwer.read.sheet import Sheet
from tibwer.read.suspicions import other_format, other_script
from tibwer.read.text import STDIN
from tibwer.read.whole import unwrap

Wylie = Literal["predictions", "references", "both"]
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

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.ids)} sentences: {', '.join(self.systems)}>"


def read_corpus(
    predictions: FilePath | Iterable[FilePath],
    references: FilePath | None = None,
    *,
    ref_column: str | None = None,
    hyp_column: str | Iterable[str] | None = (),
    id_column: str | Iterable[str] | None = (),
    label_column: str | Iterable[str] | None = (),
    input_format: InputFormat | None = None,
    encoding: str = "utf-8",
    missing: Missing = "error",
    whole: bool = False,
    wylie: Wylie | None = None,
    wylie_ignore: str | None = None,
) -> Corpus:
    """Read and pair files or folders as the command does; its flags are these keywords.

    Without `references`, the first of `predictions` is a table that holds them too.
    `label_column` names further columns to keep, such as a speaker or a dialect. Matches of
    `wylie_ignore` are removed from Wylie before it is converted, which would disguise a tag.
    """
    check_choice("missing", missing, Missing)
    if input_format is not None:
        check_choice("input_format", input_format, InputFormat)
    if wylie is not None:
        check_choice("wylie", wylie, Wylie)
    wanted = Wanted(ref_column, _several(hyp_column), _several(id_column), _several(label_column))
    paths = [os.fspath(path) for path in _several(predictions)]
    if not paths:
        raise ValueError("predictions is empty; name at least one file or folder")
    reference_path = paths[0] if references is None else os.fspath(references)
    if [*paths, references].count(STDIN) > 1:
        raise ValueError("standard input can be only one of the files; save the other")
    sheets = _read_sheets([reference_path, *paths], input_format, encoding, wanted)
    caveats = [caveat for sheet in sheets.values() for caveat in other_format(sheet)]
    if whole:
        sheets = {path: unwrap(sheet) for path, sheet in sheets.items()}
    source = sheets[reference_path]
    if references is None and not source.is_table:
        raise ValueError(f"{source.name} is not a table; name the references as a second file")

    reference = wanted.reference_column(source)
    columns = _choose_predictions([sheets[path] for path in paths], source, reference, wanted)
    ids, joined = join_sheets(source, reference, columns, wanted, caveats)
    texts = joined[0].cells(reference)
    if source.is_table and None in texts:
        place = source.place(texts.index(None))
        raise ValueError(f"{place} has no reference; fill it in, or remove the row")
    systems, sources = _name_systems(joined[1:], [chosen for _, chosen in columns])
    kept = handle_missing(systems, ids, source, missing, caveats)

    def keep(values: Any) -> Any:
        return values if kept is None else [values[row] for row in kept]

    def read(texts: list[str], side: Wylie) -> list[str]:
        return _from_wylie(texts, wylie_ignore) if wylie in (side, "both") else texts

    corpus = Corpus(
        keep(ids),
        Located(read(keep(texts), "references"), source.name, keep(source.origins)),
        {name: read(keep(cells), "predictions") for name, cells in systems.items()},
        {name: keep(_labels(name, joined)) for name in wanted.labels},
        caveats,
        sources,
    )
    for name, system in corpus.systems.items():
        caveats += other_script(name, system, corpus.references)
    for caveat in caveats:
        warn(caveat)
    return corpus


def _several(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | os.PathLike) else tuple(value or ())


def _read_sheets(
    paths: list[str], input_format: InputFormat | None, encoding: str, wanted: Wanted
) -> dict[str, Sheet]:
    formats = dict(zip(paths, choose_formats(paths, input_format), strict=True))
    sheets = {path: read_sheet(path, format, encoding, wanted) for path, format in formats.items()}
    named = wanted.reference or wanted.predictions or wanted.ids or wanted.labels
    tables = [sheet for sheet in sheets.values() if sheet.is_table]
    if named and not tables:
        raise ValueError(
            f"columns were named, but {sheets[paths[0]].name} has none; "
            "if it is a table, pass --input-format csv, tsv or jsonl"
        )
    for name in wanted.ids:
        if all(find(table, name) is None for table in tables):
            refuse_name(tables[0], name, "--id-column")
    return sheets


def _choose_predictions(
    sheets: list[Sheet], source: Sheet, reference: int, wanted: Wanted
) -> list[tuple[Sheet, list[int]]]:
    def own_reference(sheet: Sheet) -> int | None:
        return reference if sheet is source else None

    if tables := [sheet for sheet in sheets if sheet.is_table]:
        for pattern in wanted.predictions:
            if not any(wanted.matches(sheet, pattern, own_reference(sheet)) for sheet in tables):
                refuse_name(tables[0], pattern, "--hyp-column")
    return [(sheet, wanted.prediction_columns(sheet, own_reference(sheet))) for sheet in sheets]


def _name_systems(
    joined: list[Joined], columns: list[list[int]]
) -> tuple[dict[str, list[Any]], dict[str, int]]:
    """By column for a single table, and otherwise by file, with the column if it has several."""
    systems: dict[str, list[Any]] = {}
    sources = {}
    for source, (part, chosen) in enumerate(zip(joined, columns, strict=True)):
        for column in chosen:
            name, title = part.sheet.name, part.sheet.header[column]
            if part.sheet.is_table and len(joined) == 1:
                name = title
            elif len(chosen) > 1:
                name += f":{title}"
            while name in systems:
                name += " (again)"
            systems[name], sources[name] = part.cells(column), source
    return systems, sources


def _labels(name: str, joined: list[Joined]) -> list[str]:
    tables = [part for part in joined if part.sheet.is_table]
    for part in tables:
        if (column := find(part.sheet, name)) is not None:
            return [(cell or "").strip() for cell in part.cells(column)]
    return refuse_name(tables[0].sheet, name, "--by or --cluster")


def _from_wylie(texts: list[str], ignore: str | None) -> list[str]:
    convert = siblings.load("from_wylie", needed_for="--wylie")
    return [convert(re.sub(ignore, "", text) if ignore else text) for text in texts]
