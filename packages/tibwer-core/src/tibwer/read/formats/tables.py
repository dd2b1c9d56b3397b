"""Tables: CSV and TSV as spreadsheets and people save them, Excel's workbooks, and Parquet."""

import csv
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

from tibwer.model.errors import InputError, option, place, require
from tibwer.read.contents import CELL_ERRORS, has_digit, holds_numbers, is_tibetan
from tibwer.read.folders import shards_in
from tibwer.read.options import ReadOptions
from tibwer.read.sheets import LazyColumn, Sheet
from tibwer.read.source import File
from tibwer.read.titles import UNNAMED, is_title, plain

_SAMPLE_ROWS = 20


def _header_merit(row: Sequence[str], above: int, options: ReadOptions) -> tuple[int, ...]:
    """Tell how likely a row is to be the header. The first that names the most columns is best."""
    filled = sum(bool(cell.strip()) for cell in row)
    return sum(is_title(cell, options) for cell in row), filled > 1, filled > 0, -above, filled


def _as_sheet(name: str, header: list[str], found: Mapping[Any, Sequence[str | None]]) -> Sheet:
    """Make a sheet of the rows below a header, without blank rows and empty columns."""
    if not any(map(str.strip, header)):
        return Sheet(name, [], [], [])
    if len(header) == 1:  # a spreadsheet saves an empty cell of its only column as a blank line
        rows = {origin: row or [""] for origin, row in found.items()}
    else:
        rows = {origin: row for origin, row in found.items() if "".join(filter(None, row)).strip()}
    rows = {origin: row for origin, row in rows.items() if row != header}  # from joining files
    if len(header) > 1 and len(rows) > 1 and _is_total(next(reversed(rows.values()))):
        rows.popitem()
    titles, columns = [], []
    for k, title in enumerate(map(str.strip, header)):
        cells = [row[k] if k < len(row) else None for row in rows.values()]
        if title or any(cell and cell.strip() for cell in cells):
            titles.append(title or f"{UNNAMED}{k}")
            columns.append(cells)
    return Sheet(name, titles, columns, list(rows))


def _is_total(row: Sequence[str | None]) -> bool:
    """Tell whether a row sums up those above it, with one word and nothing else but numbers."""
    words = [plain(cell) for cell in row if cell and cell.strip() and not holds_numbers([cell])]
    return len(words) == 1 and words[0].rstrip(":") in ("total", "sum", "mean", "average")


_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_csv(file: File) -> Sheet:
    return _read_delimited(file, ",;\t|")


def read_tsv(file: File) -> Sheet:
    return _read_delimited(file, "\t,;")


def _read_delimited(file: File, delimiters: str) -> Sheet:
    name, lines = file.name, file.lines()
    csv.field_size_limit(2**31 - 1)  # the default is less than some collapsed predictions
    delimiter, start = _find_header(lines, delimiters, file.options)
    if delimiter == "\t" and _is_unquoted(lines[start:]):
        found = {k: line.split("\t") for k, line in enumerate(lines[start:], start + 1)}
    else:
        found = _quoted_rows(name, lines, delimiter, start)
    header = _titles_for(found.get(start + 1, []), file.options) or found.pop(start + 1, [])
    for number, row in found.items():
        if header and any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{place(name, number)} has {len(row)} cells under a header of {len(header)}; "
                f"put cells that hold {delimiter!r} in double quotes"
            )
    if not file.options.input_format:
        _check_joined_rows(file, found, delimiter, len(header) - 1)
    return _as_sheet(name, header, found)


def _titles_for(first: list[str], options: ReadOptions) -> list[str]:
    """Make up the header of a table whose first row is plainly a text, with or without its id."""
    texts = [k for k, cell in enumerate(first) if is_tibetan([cell]) and not has_digit(cell)]
    ids = [k for k, cell in enumerate(first) if has_digit(cell)]
    is_named = any(is_title(cell, options) for cell in first) or options.hyp_column
    if len(texts) != 1 or is_named or not (ids or (len(first) == 1 and options.input_format)):
        return []
    return ["text" if [k] == texts else "id" if [k] == ids[:1] else "" for k in range(len(first))]


def _check_joined_rows(
    file: File, rows: dict[int, list[str]], delimiter: str, in_a_row: int
) -> None:
    """Refuse a cell that has a row's delimiters for each of its line breaks."""
    tall = (number for number, following in pairwise([*rows, -1]) if following != number + 1)
    for number in tall:
        for cell in rows[number]:
            breaks = len(re.findall(r"\n\s*\S", cell))
            if 0 < breaks * in_a_row <= cell.count(delimiter):
                raise InputError(
                    f"{file.place(number)}: a cell holds what look like {breaks} more row(s); if a "
                    "stray quotation mark joined them, put its cell in quotes and double it, and "
                    "if it is one cell, pass ",
                    option("input_format", "tsv" if delimiter == "\t" else "csv"),
                )


def _quoted_rows(name: str, lines: list[str], delimiter: str, start: int) -> dict[int, list[str]]:
    """Return each row after `start` lines, by the number of its first line."""
    rows, number = {}, start + 1
    try:
        for end, row in _rows(lines, delimiter, start, _is_spaced(lines, delimiter, start)):
            rows[number], number = row, end + 1
    except csv.Error as error:
        raise InputError(
            f"{place(name, number)} has a broken quotation ({error}); "
            "put the cell in double quotes, and double those inside it"
        ) from None
    return rows


def _rows(
    lines: list[str], delimiter: str, start: int = 0, spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row after `start` lines, with the number of its last line."""
    ended = (line + "\n" for line in islice(lines, start, None))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    return ((start + reader.line_num, row) for row in reader)


def _is_unquoted(lines: list[str]) -> bool:
    """Tell whether each line is a whole row of a TSV, and some quotation mark can only be text."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    cells = (cell for line in lines if '"' in line for cell in line.split("\t"))
    stray = (cell.startswith('"') and not _QUOTED.fullmatch(cell) for cell in cells)
    return len(tabs) == 1 and tabs != {0} and any(stray)


def _is_spaced(lines: list[str], delimiter: str, start: int) -> bool:
    """Tell whether a space follows each delimiter in the first rows, and so is in no cell."""
    cells: list[str] = []
    with suppress(csv.Error):  # reported later, with its line
        for _, row in islice(_rows(lines, delimiter, start), _SAMPLE_ROWS):
            cells += filter(None, row[1:])
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _find_header(lines: list[str], delimiters: str, options: ReadOptions) -> tuple[str, int]:
    """Find the delimiter, and how many lines stand above the row that names the most columns."""
    best, found = _header_merit([], 0, options), (delimiters[0], 0)
    for delimiter in delimiters:
        start, seen = 0, 0
        with suppress(csv.Error):  # a wrong delimiter, or a fault reported later
            for end, row in _rows(lines, delimiter):
                if (merit := _header_merit(row, start, options)) > best:
                    best, found = merit, (delimiter, start)
                start, seen = end, seen + any(map(str.strip, row))
                if seen > _SAMPLE_ROWS:
                    break
    return found


MAX_CELLS = 10_000_000
"""In a workbook, counting the empty ones before the last of each row."""

_MERGED = re.compile(rb'<mergeCell ref="(\w+:\w+)"')
_UNCOMPUTED = rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v>%s</v>)?</c>'


class _Worksheet(NamedTuple):
    rows: dict[int, dict[int, str | None]]
    """The cells that are not blank, by row and column."""
    absences: dict[tuple[int, int], str]
    """Why a cell has no value."""


def read_xlsx(file: File) -> Sheet:
    """Read the visible sheet that names the most columns."""
    sheets = _worksheets(file)
    merits = {
        (title, number): _header_merit([cell or "" for cell in row.values()], above, file.options)
        for title, sheet in sheets.items()
        for above, (number, row) in enumerate(islice(sheet.rows.items(), _SAMPLE_ROWS))
    }
    if not merits:
        return Sheet(file.name, [], [], [])
    title, start = best = max(merits, key=merits.__getitem__)
    equals = {name for (name, _), merit in merits.items() if merit[:2] == merits[best][:2]}
    if rivals := equals - {title}:
        cause = f"{file.name} has the same columns on the sheets {title!r} and {min(rivals)!r}"
        raise InputError(f"{cause}; hide all but the one to score, or save it by itself")
    rows, absences = sheets[title]
    columns = sorted({column for row in rows.values() for column in row})
    numbers = (
        range(start + 1, max(rows) + 1) if len(columns) == 1 else [n for n in rows if n > start]
    )
    _check_cells(file, len(numbers) * len(columns))
    found = {
        f"{file.name}, row {n}": [rows.get(n, {}).get(k, "") for k in columns] for n in numbers
    }
    titles = {column: (rows[start].get(column) or "").strip() for column in columns}
    why: dict[Any, str] = {
        (f"{file.name}, row {n}", titles[k]): cause for (n, k), cause in absences.items()
    }
    return replace(_as_sheet(file.name, list(titles.values()), found), absences=why)


def _check_cells(file: File, cells: int) -> None:
    if cells > MAX_CELLS:
        cause = f"{file.name} spans more than the limit of {MAX_CELLS:,} cells"
        raise InputError(f"{cause}; delete the far cells, or save it as CSV")


def _worksheets(file: File) -> dict[str, _Worksheet]:
    from zipfile import ZipFile

    openpyxl = require("openpyxl", "reading a workbook", "tibwer-core[xlsx]")
    with file.open() as raw, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other things that hold no text
        try:
            archive = ZipFile(raw)
            file.check_unpacked(sum(member.file_size for member in archive.infolist()))
            # Such a workbook was written by a library, which gives each formula the value 0.
            stand_in = b"0?" if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml") else b""
            with closing(openpyxl.load_workbook(raw, read_only=True, data_only=True)) as book:
                shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                return {
                    each.title: _worksheet(file, each, openpyxl.utils, stand_in) for each in shown
                }
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            cause = f"{file.name} is not a whole .xlsx workbook ({error})"
            raise InputError(f"{cause}; save it again without a password, or as CSV") from None


def _worksheet(file: File, sheet: Any, utils: Any, stand_in: bytes) -> _Worksheet:
    rows: dict[int, dict[int, str | None]] = defaultdict(dict)
    sheet.reset_dimensions()  # which some programs state wrongly
    cells = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        _check_cells(file, cells := cells + max(1, len(row)))
        for column, value in enumerate(row, 1):
            if value in CELL_ERRORS:
                rows[number][column] = None
            elif isinstance(value, str):
                rows[number][column] = utils.escape.unescape(value).replace("\r\n", "\n")
            elif value is not None:
                rows[number][column] = str(value).removesuffix(".0")
    # In its quick mode openpyxl shows neither merged cells nor formulas without a value.
    with sheet._get_source() as source:
        xml = source.read()
    uncomputed = (name.decode() for name in re.findall(_UNCOMPUTED % stand_in, xml))
    absences = dict.fromkeys(
        map(utils.coordinate_to_tuple, uncomputed), "a formula that was never computed"
    )
    for span in _MERGED.findall(xml):
        left, top, right, bottom = utils.range_boundaries(span.decode())
        _check_cells(file, cells := cells + 10 * (right - left + 1) * (bottom - top + 1))
        hidden = [(n, k) for n in range(top, bottom + 1) for k in range(left, right + 1)][1:]
        absences |= dict.fromkeys(hidden, "a merged cell")
    for number, column in absences:
        rows[number][column] = None
    return _Worksheet(dict(sorted(rows.items())), absences)


def read_parquet(file: File) -> Sheet:
    """Read a file, or a folder of shards. A column is read on first use, and audio never."""
    shards = (
        [replace(file, path=path) for path in shards_in(file.path)] if file.is_folder else [file]
    )
    origins: list[str] = []
    headers = []
    for shard in shards:
        with _open(shard) as parquet:
            origins += (f"{shard.name}, row {k + 1}" for k in range(parquet.metadata.num_rows))
            headers.append(_columns_of(parquet, file.options))
        if set(headers[-1]) != set(headers[0]):
            raise InputError(f"{shard.name} has other columns than {shards[0].name}; move it away")
    columns = [LazyColumn(partial(_cells, shards, name)) for name in headers[0]]
    return Sheet(file.name, headers[0], columns, origins)


def _columns_of(parquet: Any, options: ReadOptions) -> list[str]:
    """Return the names of the columns that may hold text."""
    types = _library("pyarrow.types")
    names = []
    for column in parquet.schema_arrow:
        if types.is_binary(column.type) or types.is_large_binary(column.type):
            first: Any = next(parquet.iter_batches(8, columns=[column.name]), [[]])[0]
            names += [column.name] * all(_is_utf_8(cell.as_py() or b"") for cell in first)
        elif not types.is_nested(column.type) and not types.is_fixed_size_binary(column.type):
            names.append(column.name)
    # The Hub keeps a clip's name beside its bytes, as audio.path.
    asked = (*options.id_column, *options.label_column)
    names += [leaf.path for leaf in parquet.schema if "." in leaf.path and leaf.path in asked]
    return names


def _is_utf_8(cell: bytes) -> bool:
    return b"\0" not in cell and cell.decode(errors="ignore").encode() == cell


def _cells(shards: list[File], name: str) -> list[Any]:
    cells = []
    for shard in shards:
        with _open(shard) as parquet:
            cells += parquet.read([name]).flatten().column(0).to_pylist()
    return [cell.decode() if type(cell) is bytes and _is_utf_8(cell) else cell for cell in cells]


@contextmanager
def _open(file: File) -> Iterator[Any]:
    parquet, faults = _library("pyarrow.parquet"), (_library("pyarrow").ArrowException, OSError)
    with file.open() as raw:
        try:
            yield parquet.ParquetFile(raw)
        except faults as error:
            cause = f"{file.name} is not a whole Parquet file ({error})"
            raise InputError(f"{cause}; download or write it again") from None


def _library(module: str) -> Any:
    require("pyarrow", "reading Parquet", "tibwer-core[parquet]")
    return require(module, "reading Parquet", "tibwer-core[parquet]")
