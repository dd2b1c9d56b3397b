"""CSV and TSV, as spreadsheets and people save them."""

import contextlib
import csv
import re
from collections.abc import Iterator
from itertools import islice

from tibwer.model.errors import InputError
from tibwer.model.inputs.rows import locate
from tibwer.read.columns import is_title
from tibwer.read.contents import is_keyed
from tibwer.read.options import Options
from tibwer.read.table import UNNAMED, Table
from tibwer.read.text import File

_SAMPLE_ROWS = 20
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_csv(file: File) -> Table:
    return _read(file, ",;\t|")


def read_tsv(file: File) -> Table:
    return _read(file, "\t,;")


def looks_like_csv(head: str) -> bool:
    return is_keyed(head, re.compile(r'([!-+\--:<-~]+)[,;|]"?[\u0f00-\u0fff]'))


def _read(file: File, delimiters: str) -> Table:
    name, lines = file.name, file.lines()
    csv.field_size_limit(2**31 - 1)  # the default is less than some collapsed predictions
    delimiter, start = _find_header(lines, delimiters, file.options)
    if delimiter == "\t" and _is_unquoted(lines[start:]):
        found = {k: line.split("\t") for k, line in enumerate(lines[start:], start + 1)}
    else:
        found = _quoted_rows(name, lines, delimiter, start)
    header = found.pop(start + 1, [])
    if not any(map(str.strip, header)):
        return Table(name, [], [], [])
    if len(header) == 1:  # a spreadsheet saves an empty cell of its only column as a blank line
        rows = {number: row or [""] for number, row in found.items()}
    else:
        rows = {number: row for number, row in found.items() if any(map(str.strip, row))}
    # Joining files repeats their header.
    rows = {number: row for number, row in rows.items() if row != header}
    for number, row in rows.items():
        if any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{locate(name, number)} has {len(row)} cells under a header of {len(header)}; "
                f"put cells that hold {delimiter!r} in double quotes"
            )
    titles, columns = [], []
    for k, title in enumerate(map(str.strip, header)):
        cells = [row[k] if k < len(row) else None for row in rows.values()]
        if title or _says_something(cells):
            titles.append(title or f"{UNNAMED}{k}")
            columns.append(cells)
    return Table(name, titles, columns, list(rows))


def _quoted_rows(name: str, lines: list[str], delimiter: str, start: int) -> dict[int, list[str]]:
    """Each row after `start` lines, by the number of its first line."""
    rows, number = {}, start + 1
    try:
        for end, row in _rows(lines, delimiter, start, _is_spaced(lines, delimiter, start)):
            rows[number], number = row, end + 1
    except csv.Error as error:
        raise InputError(
            f"{locate(name, number)} has a broken quotation ({error}); "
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


def _says_something(cells: list[str | None]) -> bool:
    """Whether a column without a title is more than padding, or the row numbers of pandas or R."""
    numbers = list(map(str, range(len(cells) + 1)))
    return any(cell and cell.strip() for cell in cells) and cells not in (numbers[:-1], numbers[1:])


def _is_spaced(lines: list[str], delimiter: str, start: int) -> bool:
    """Whether a space follows each delimiter in the first rows, and so is no part of a cell."""
    cells: list[str] = []
    with contextlib.suppress(csv.Error):  # reported later, with its line
        for _, row in islice(_rows(lines, delimiter, start), _SAMPLE_ROWS):
            cells += filter(None, row[1:])
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _find_header(lines: list[str], delimiters: str, options: Options) -> tuple[str, int]:
    """The delimiter, and the number of lines above the first row that names the most columns."""
    best, found = (0, False, -len(lines), 0), (delimiters[0], 0)
    for delimiter in delimiters:
        start, seen = 0, 0
        with contextlib.suppress(csv.Error):  # a wrong delimiter, or a fault reported later
            for end, row in _rows(lines, delimiter):
                filled = sum(bool(cell.strip()) for cell in row)
                merit = (sum(is_title(cell, options) for cell in row), filled > 1, -start, filled)
                if filled and merit > best:
                    best, found = merit, (delimiter, start)
                start, seen = end, seen + bool(filled)
                if seen > _SAMPLE_ROWS:
                    break
    return found
