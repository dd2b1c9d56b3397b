"""From paths to rows: each in its format, and each table by its columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tibwer.model.errors import InputError, nearest, option
from tibwer.read.columns import choose_columns
from tibwer.read.contents import is_bare
from tibwer.read.folders import read_folder
from tibwer.read.formats import BY_NAME, LINES, Format, named_format, recognise, resemblances
from tibwer.read.formats.pages import PAGE_TYPES
from tibwer.read.options import ReadOptions
from tibwer.read.rows import Rows, Sheet, offer
from tibwer.read.source import STDIN, File
from tibwer.read.suspicions import unread_format


def read_sources(
    predictions: Sequence[str], references: str | None, options: ReadOptions
) -> tuple[list[Rows], list[list[Rows]]]:
    """Each column of references, and the systems that each of `predictions` holds."""
    if not predictions:
        raise InputError("predictions is empty; name at least one file or folder")
    if [*predictions, references].count(STDIN) > 1:
        raise InputError("standard input can be only one of the files; save the other")
    truth = predictions[0] if references is None else references
    source, others = _read_sides(predictions, truth, options)
    _check_regions([each for each in (source, *others) if isinstance(each, Rows)], options)
    named = options.ref_column or options.hyp_column or options.id_column
    if named and not any(isinstance(each, Sheet) for each in (source, *others)):
        raise InputError(f"columns were named, but {source.name} has none; ", *_as_table(source))
    if references is None and isinstance(source, Rows) and source.origins == others[0].origins:
        cause = f"{source.name} is not a table of both sides; name the references as a second file"
        raise InputError(cause, *(", or ", *_as_table(source)) if source.kind == "lines" else ())
    return choose_columns(source, others, options)


def _read_sides(
    predictions: Sequence[str], truth: str, options: ReadOptions
) -> tuple[Rows | Sheet, list[Rows | Sheet]]:
    files = {path: File(path, options) for path in predictions}
    files.setdefault(truth, File(truth, options, "ref_encoding"))
    forced = _forced_formats(list(files.values()), options.input_format)

    def read(file: File, is_truth: bool) -> Rows | Sheet:
        if not file.is_folder:
            return read_file(file, forced.get(file.path))
        opposite = [files[path] for path in (predictions if is_truth else [truth])]
        shared = any(each.is_folder and Path(each.path).samefile(file.path) for each in opposite)
        return read_folder(file, _read_as, is_truth, shared)

    # Predictions first: if only the references then fail to decode, the remedy is `ref_encoding`.
    others = [read(files[path], False) for path in predictions]
    if truth in predictions and not files[truth].is_folder:
        return others[predictions.index(truth)], others
    return read(files[truth], True), others


def read_file(file: File, format: Format | None = None, as_table: bool = False) -> Rows | Sheet:
    format = format or recognise(file)
    content = _read_as(file, BY_NAME["csv"] if as_table and format is LINES else format)
    if not content:
        headed = isinstance(content, Sheet) and content.header
        state = "has a header but no rows" if headed else "is empty"
        if isinstance(content, Rows) and content.kind == "pages":
            raise InputError(f"{file.name} only describes pages; name a page, or their folder")
        raise InputError(f"{file.name} {state}; check the step that wrote it")
    return content


def _read_as(file: File, format: Format) -> Rows | Sheet:
    rows = format.read(file)
    if not isinstance(rows, Rows):
        return rows
    if file.options.regions and not rows.region_types and any(rows.texts):
        rows = rows.noting(f"{file.name} has no types of region, so all of its text was kept")
    if format is not LINES or file.options.input_format == LINES.name:
        return rows
    if (other := _seems_to_be(file)) is None:
        return rows
    remedy = f"pass {option('input_format', other)}" if other in BY_NAME else "take its text out"
    return replace(rows, resembles=other if other in BY_NAME else None).noting(
        f"{file.name} is being scored as plain text, but looks like {other}; "
        f"{remedy}, or if it is plain text, pass {option('input_format', 'lines')}"
    )


def _check_regions(sides: list[Rows], options: ReadOptions) -> None:
    """A misspelled type would empty every page."""
    types = sorted(frozenset().union(*(rows.region_types for rows in sides)))
    if options.regions and not types:
        cause = " is for PAGE-XML or ALTO with types of region, and no file here has any"
        raise InputError(option("regions"), f"{cause}; omit it")
    for name in options.regions:
        if (name not in types and name not in PAGE_TYPES) or not set(types) & set(options.regions):
            raise InputError(f"no page has a region of the type {name!r}", *offer("regions", types))


def _forced_formats(files: list[File], name: str | None) -> dict[str, Format]:
    """`input_format` goes to the files that leave their format in doubt; if none does, to all."""
    if name is None:
        return {}
    if (format := BY_NAME.get(name)) is None:
        raise InputError(option("input_format", name), f" is unknown; {nearest(name, BY_NAME)}")
    unnamed = [f for f in files if (format.document if f.is_folder else named_format(f) is LINES)]
    if format is LINES:
        meant = [file for file in unnamed if not file.is_folder and _seems_to_be(file)]
    else:  # Lines of Tibetan alone have no ids or fields, so it was meant for the other file.
        meant = [file for file in unnamed if file.is_folder or not is_bare(file.head)] or unnamed
    return {file.path: format for file in meant or files}


def _seems_to_be(file: File) -> str | None:
    """The format that a plain file looks like, whether it has a reader or not."""
    return unread_format(file.head) or next((each.name for each in resemblances(file)), None)


def _as_table(source: Rows | Sheet) -> tuple[str, ...]:
    seen = source.resembles if isinstance(source, Rows) else None
    format = seen if seen in ("tsv", "jsonl", "json") else "csv"
    return "if it is a table, pass ", option("input_format", format)
