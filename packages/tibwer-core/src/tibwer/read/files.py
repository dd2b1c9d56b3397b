"""From paths and tables to rows: each file in its format, and each table by its columns."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

from tibwer.model.errors import InputError, nearest, option
from tibwer.read.formats import BY_NAME, LINES, Format, check_plain, named_format, recognise
from tibwer.read.options import FilePath, ReadOptions, Source, is_table
from tibwer.read.rows import Rows, offer
from tibwer.read.source import SHARD, STDIN, File

if TYPE_CHECKING:
    from tibwer.read.sheets import Sheet

Content: TypeAlias = "Rows | Sheet"


def read_sources(
    predictions: Sequence[Source], references: Source | None, options: ReadOptions
) -> tuple[list[Rows], list[list[Rows]]]:
    """Return each column of references, and the systems that each of `predictions` holds."""
    if not predictions:
        raise InputError("predictions is empty; name at least one file or folder")
    _check_paths([os.fspath(each) for each in (*predictions, references) if _is_path(each)])
    has_references = not options.consensus or options.locate
    truth = predictions[0] if references is None else references
    source, others = _read_sides(predictions, truth if has_references else None, options)
    sides = [each for each in (source, *others) if each is not None]
    plain = [each for each in sides if isinstance(each, Rows)]
    _check_regions(plain, options)
    named = options.ref_column or options.hyp_column or options.id_column
    as_table = "if it is a table, pass ", option("input_format", "csv")
    if named and len(plain) == len(sides):
        raise InputError(f"columns were named, but {sides[0].name} has none; ", *as_table)
    if references is None and isinstance(source, Rows) and source.origins == others[0].origins:
        cause = f"{source.name} is not a table of both sides; name the references as a second file"
        raise InputError(cause, *(", or ", *as_table) if source.kind == "lines" else ())
    if len(plain) == len(sides):
        return plain[: -len(others)], [[rows] for rows in plain[-len(others) :]]
    from tibwer.read.columns import choose_columns

    if not has_references and len(others) == 1 and not options.hyp_column:
        options = replace(options, hyp_column=("*",))
    return choose_columns(source, others, options)


def _read_sides(
    predictions: Sequence[Source], truth: Source | None, options: ReadOptions
) -> tuple["Content | None", list[Content]]:
    files = {
        os.fspath(each): File(os.fspath(each), options) for each in filter(_is_path, predictions)
    }
    if truth is not None and _is_path(truth):
        files.setdefault(os.fspath(truth), File(os.fspath(truth), options, is_reference=True))
    forced = _forced_formats(list(files.values()), options.input_format)

    def read(source: Source, is_truth: bool) -> Content:
        if is_table(source):
            from tibwer.read.sheets import as_sheet

            return as_sheet(source, "the references" if is_truth else "the table")
        file = files[os.fspath(source)]
        file = file if file.is_reference == is_truth else replace(file, is_reference=is_truth)
        if not file.is_folder:
            return read_file(file, forced.get(file.path))
        from tibwer.read.folders import read_folder, shards_in

        if shards_in(file.path):
            return read_file(file, BY_NAME["parquet"])
        opposite = filter(_is_path, predictions if is_truth else [truth])
        shared = any(os.path.isdir(each) and os.path.samefile(each, file.path) for each in opposite)
        return read_folder(file, _read_as, shared)

    # Predictions first: if only the references then fail to decode, the remedy is `ref_encoding`.
    others = [read(each, False) for each in predictions]
    for each, content in zip(predictions, others, strict=True):
        is_both = each is truth
        if _is_path(each) and _is_path(truth):
            is_both = os.fspath(each) == os.fspath(truth)
        if is_both and (not isinstance(content, Rows) or each == STDIN):
            return content, others
    return None if truth is None else read(truth, True), others


def _is_path(source: Source) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def _check_paths(paths: list[str]) -> None:
    if paths.count(STDIN) > 1:
        raise InputError("standard input can be only one of the files; save the other")
    parquet = {path for path in paths if path.endswith(".parquet")}
    tables = Counter(found[1] for path in parquet if (found := re.match(SHARD, path)))
    if shared := [name for name, shards in tables.items() if shards > 1]:
        raise InputError(f"{shared[0]}-* are the shards of one table; name their folder")


def read_file(file: File, format: Format | None = None, as_table: bool = False) -> Content:
    """Read one file, in its own format unless `format` is given. An empty one is refused."""
    format = BY_NAME["parquet"] if file.is_folder else format or recognise(file)
    format = BY_NAME["csv"] if as_table and format is LINES else format
    if format is LINES and file.options.input_format != LINES.name:
        check_plain(file)
    content = _read_as(file, format)
    # A recogniser that heard nothing writes an empty CTM.
    if not content and (format.name != "ctm" or file.is_reference):
        headed = not isinstance(content, Rows) and content.header
        state = "has a header but no rows" if headed else "is empty"
        if isinstance(content, Rows) and content.kind == "pages":
            raise InputError(f"{file.name} only describes pages; name a page, or their folder")
        raise InputError(f"{file.name} {state}; check the step that wrote it")
    return content


def _read_as(file: File, format: Format) -> Content:
    rows = format.read(file)
    if not (isinstance(rows, Rows) and file.options.regions and rows.kind == "pages"):
        return rows
    if not rows.region_types and any(rows.texts):
        return rows.noting(f"{file.name} has no types of region, so all of its text was kept")
    return rows


def _check_regions(sides: list[Rows], options: ReadOptions) -> None:
    """Refuse a type of region that no page has, since a misspelled one would empty every page."""
    if not options.regions:
        return
    from tibwer.read.formats.layout import PAGE_TYPES

    if not (types := sorted(frozenset().union(*(rows.region_types for rows in sides)))):
        cause = " is for PAGE-XML or ALTO with types of region, and no file here has any"
        raise InputError(option("regions"), f"{cause}; omit it")
    for name in options.regions:
        if (name not in types and name not in PAGE_TYPES) or not set(types) & set(options.regions):
            raise InputError(f"no page has a region of the type {name!r}", *offer("regions", types))


def _forced_formats(files: list[File], name: str | None) -> dict[str, Format]:
    """Give `input_format` to the files that leave their format in doubt, or else to all."""
    if name is None:
        return {}
    if (format := BY_NAME.get(name)) is None:
        raise InputError(option("input_format", name), f" is unknown; {nearest(name, BY_NAME)}")
    unnamed = [f for f in files if (format.document if f.is_folder else named_format(f) is LINES)]
    # Lines of Tibetan alone have no ids or fields, so it was meant for the other file.
    meant = [file for file in unnamed if file.is_folder or not _is_bare(file.head)]
    return {file.path: format for file in meant or (format is not LINES and unnamed) or files}


def _is_bare(head: str) -> bool:
    """Tell whether nearly all of a file's first lines are without any ASCII but spaces."""
    lines = [line for line in head.split("\n") if line.strip()]
    marked = sum(bool(re.search("[!-~\t]", line)) for line in lines)
    return bool(lines) and marked <= len(lines) / 20
