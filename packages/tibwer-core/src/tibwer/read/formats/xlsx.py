"""Excel's workbooks, with openpyxl."""

import warnings
from contextlib import closing
from dataclasses import replace
from typing import Any

from tibwer.model.errors import InputError, require
from tibwer.read.formats.grid import SAMPLE_ROWS, header_merit, to_table
from tibwer.read.table import Table
from tibwer.read.text import File

Grid = list[list[str | None]]


def read(file: File) -> Table:
    """The visible sheet that names the most columns, or the first of several that tie."""
    sheets = _sheets(file)
    merits = {
        (title, start): header_merit([cell or "" for cell in row], start, file.options)
        for title, grid in sheets.items()
        for start, row in enumerate(grid[:SAMPLE_ROWS])
    }
    if not merits:
        return Table(file.name, [], [], [])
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
