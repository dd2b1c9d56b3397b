"""Tables: CSV and TSV as spreadsheets and people save them, Excel's workbooks, and Parquet."""

import csv
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from tibwer.model.errors import InputError, option, place, require
from tibwer.read.columns import is_title
from tibwer.read.contents import has_digit, is_keyed, tibetan_share
from tibwer.read.options import ReadOptions
from tibwer.read.rows import UNNAMED, Sheet
from tibwer.read.source import File

SAMPLE_ROWS = 20


def header_merit(row: Sequence[str], above: int, options: ReadOptions) -> tuple[int, ...]:
    """Greatest for the first row that names the most columns."""
    filled = sum(bool(cell.strip()) for cell in row)
    return sum(is_title(cell, options) for cell in row), filled > 1, filled > 0, -above, filled


def to_table(name: str, header: list[str], found: Mapping[Any, Sequence[str | None]]) -> Sheet:
    """`found` has the rows below the header, by their origins."""
    if not any(map(str.strip, header)):
        return Sheet(name, [], [], [])
    if len(header) == 1:  # a spreadsheet saves an empty cell of its only column as a blank line
        rows = {origin: row or [""] for origin, row in found.items()}
    else:
        rows = {origin: row for origin, row in found.items() if "".join(filter(None, row)).strip()}
    rows = {origin: row for origin, row in rows.items() if row != header}  # from joining files
    titles, columns = [], []
    for k, title in enumerate(map(str.strip, header)):
        cells = [row[k] if k < len(row) else None for row in rows.values()]
        if title or _says_something(cells):
            titles.append(title or f"{UNNAMED}{k}")
            columns.append(cells)
    return Sheet(name, titles, columns, list(rows))


def _says_something(cells: list[str | None]) -> bool:
    """Whether a column without a title is more than padding, or the row numbers of pandas or R."""
    numbers = list(map(str, range(len(cells) + 1)))
    return any(cell and cell.strip() for cell in cells) and cells not in (numbers[:-1], numbers[1:])


_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_csv(file: File) -> Sheet:
    return _read_delimited(file, ",;\t|")


def read_tsv(file: File) -> Sheet:
    table = _read_delimited(file, "\t,;")
    # Excel saves "Unicode text" as .txt, in UTF-16.
    if file.extension == ".tsv" or file.options.input_format or "16" in file.encoding:
        return table
    caveat = (
        f"{file.name} was read as a table, as its first line looks like a header; "
        f"pass {option('input_format', 'tsv')} to say so, or {option('input_format', 'lines')}"
    )
    return replace(table, caveats=(*table.caveats, caveat))


def looks_like_tsv(head: str) -> bool:
    """Whether it begins with a header: of usual names, or of words above Tibetan."""
    first, _, rest = head.lstrip("\n").partition("\n")
    titles = [title.strip('" ') for title in first.split("\t")]
    if len(titles) < 2 or "\t" not in rest or tibetan_share(titles) or has_digit(titles[0]):
        return False
    if any(is_title(title, ReadOptions()) for title in titles):
        return True
    # Two words might be an id and its text, unless the next id is numbered.
    enough = len(titles) > 2 or has_digit(rest.partition("\t")[0])
    words = not any(title[:1].isdigit() for title in titles)
    return enough and words and tibetan_share(rest.split("\t")) > 0


def looks_like_csv(head: str) -> bool:
    return is_keyed(head, re.compile(r'([!-+\--:<-~]+)[,;|]"?[\u0f00-\u0fff]'))


def _read_delimited(file: File, delimiters: str) -> Sheet:
    name, lines = file.name, file.lines()
    csv.field_size_limit(2**31 - 1)  # the default is less than some collapsed predictions
    delimiter, start = _find_header(lines, delimiters, file.options)
    if delimiter == "\t" and _is_unquoted(lines[start:]):
        found = {k: line.split("\t") for k, line in enumerate(lines[start:], start + 1)}
    else:
        found = _quoted_rows(name, lines, delimiter, start)
    header = found.pop(start + 1, [])
    for number, row in found.items():
        if header and any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{place(name, number)} has {len(row)} cells under a header of {len(header)}; "
                f"put cells that hold {delimiter!r} in double quotes"
            )
    table = to_table(name, header, found)
    return replace(table, caveats=_joined_rows(file, found, delimiter, len(header) - 1))


def _joined_rows(
    file: File, rows: dict[int, list[str]], delimiter: str, in_a_row: int
) -> tuple[str, ...]:
    """A caveat if a cell has a row's delimiters for each of its line breaks."""
    tall = (number for number, following in pairwise([*rows, -1]) if following != number + 1)
    for number in tall:
        for cell in rows[number]:
            breaks = len(re.findall(r"\n\s*\S", cell))
            if 0 < breaks * in_a_row <= cell.count(delimiter):
                return (
                    f"{file.place(number)}: a cell holds what look like {breaks} more row(s); if a "
                    "stray quotation mark joined them, put its cell in quotes and double it",
                )
    return ()


def _quoted_rows(name: str, lines: list[str], delimiter: str, start: int) -> dict[int, list[str]]:
    """Each row after `start` lines, by the number of its first line."""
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
    """Each row after `start` lines, with the number of its last line."""
    ended = (line + "\n" for line in islice(lines, start, None))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    return ((start + reader.line_num, row) for row in reader)


def _is_unquoted(lines: list[str]) -> bool:
    """Whether each line is a whole row of a TSV, and some quotation mark can only be text."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    cells = (cell for line in lines if '"' in line for cell in line.split("\t"))
    stray = (cell.startswith('"') and not _QUOTED.fullmatch(cell) for cell in cells)
    return len(tabs) == 1 and tabs != {0} and any(stray)


def _is_spaced(lines: list[str], delimiter: str, start: int) -> bool:
    """Whether a space follows each delimiter in the first rows, and so is no part of a cell."""
    cells: list[str] = []
    with suppress(csv.Error):  # reported later, with its line
        for _, row in islice(_rows(lines, delimiter, start), SAMPLE_ROWS):
            cells += filter(None, row[1:])
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _find_header(lines: list[str], delimiters: str, options: ReadOptions) -> tuple[str, int]:
    """The delimiter, and the number of lines above the first row that names the most columns."""
    best, found = header_merit([], 0, options), (delimiters[0], 0)
    for delimiter in delimiters:
        start, seen = 0, 0
        with suppress(csv.Error):  # a wrong delimiter, or a fault reported later
            for end, row in _rows(lines, delimiter):
                if (merit := header_merit(row, start, options)) > best:
                    best, found = merit, (delimiter, start)
                start, seen = end, seen + any(map(str.strip, row))
                if seen > SAMPLE_ROWS:
                    break
    return found


Grid = list[list[str | None]]


def read_xlsx(file: File) -> Sheet:
    """The visible sheet that names the most columns, or the first of several that tie."""
    sheets = _sheets(file)
    merits = {
        (title, start): header_merit([cell or "" for cell in row], start, file.options)
        for title, grid in sheets.items()
        for start, row in enumerate(grid[:SAMPLE_ROWS])
    }
    if not merits:
        return Sheet(file.name, [], [], [])
    title, start = max(merits, key=merits.__getitem__)
    grid, header = sheets[title], [cell or "" for cell in sheets[title][start]]
    width = max(map(len, grid))
    rows = {
        f"{file.name}, row {number}": row + [""] * (width - len(row))
        for number, row in enumerate(grid[start + 1 :], start + 2)
    }
    table = to_table(file.name, header + [""] * (width - len(header)), rows)
    if len(sheets) == 1:
        return table
    caveat = f"{file.name} has {len(sheets)} sheets, of which only {title!r} was read"
    return replace(table, caveats=(f"{caveat}; to score another, save it by itself",))


def _sheets(file: File) -> dict[str, Grid]:
    openpyxl = require("openpyxl", "reading a workbook", "tibwer-core[xlsx]")
    found = {}
    with file.open() as raw, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other things that hold no text
        try:
            with closing(openpyxl.load_workbook(raw, read_only=True, data_only=True)) as book:
                for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                    sheet.reset_dimensions()  # which some programs state wrongly
                    found[sheet.title] = [[_text(c, openpyxl) for c in row] for row in sheet.rows]
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            cause = f"{file.name} is not a whole .xlsx workbook ({error})"
            raise InputError(f"{cause}; save it again without a password, or as CSV") from None
    return {title: grid for title, grid in found.items() if any(map(any, grid))}


def _text(cell: Any, openpyxl: Any) -> str | None:
    if cell.data_type == "e":  # such as #N/A, from a look-up that found nothing
        return None
    if isinstance(cell.value, str):
        return str(openpyxl.utils.escape.unescape(cell.value)).replace("\r\n", "\n")
    return "" if cell.value is None else str(cell.value).removesuffix(".0")


_OPAQUE = ("nested", "binary", "large_binary", "fixed_size_binary")


def looks_like_parquet(head: str) -> bool:
    return head.startswith("PAR1\x15")


def read_parquet(file: File) -> Sheet:
    with _open(file) as parquet:
        types, count = _library("pyarrow.types"), parquet.metadata.num_rows
        header = [
            field.name
            for field in parquet.schema_arrow
            if not any(getattr(types, f"is_{kind}")(field.type) for kind in _OPAQUE)
            and not (field.name == "__index_level_0__" and types.is_integer(field.type))
        ]
        # The Hub keeps a clip's name beside its bytes, as audio.path.
        asked = (*file.options.id_column, *file.options.label_column)
        header += [leaf.path for leaf in parquet.schema if "." in leaf.path and leaf.path in asked]
    header = list(dict.fromkeys(header))
    origins = [f"{file.name}, row {number}" for number in range(1, count + 1)]
    return Sheet(file.name, header, [_Column(file, title) for title in header], origins)


@dataclass(frozen=True)
class _Column(Sequence[Any]):
    file: File
    title: str

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells)

    @cached_property
    def _cells(self) -> list[str | None]:
        with _open(self.file) as parquet:
            cells = parquet.read([self.title]).flatten().column(0).to_pylist()
        return [None if cell is None or cell != cell else str(cell) for cell in cells]  # NaN too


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
