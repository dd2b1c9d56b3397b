"""A table as people lay one out in a spreadsheet, with a title, blank rows and spare columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from tibwer.read.columns import is_title
from tibwer.read.options import Options
from tibwer.read.table import UNNAMED, Table

SAMPLE_ROWS = 20


def header_merit(row: Sequence[str], above: int, options: Options) -> tuple[int, ...]:
    """Greatest for the first row that names the most columns."""
    filled = sum(bool(cell.strip()) for cell in row)
    return sum(is_title(cell, options) for cell in row), filled > 1, filled > 0, -above, filled


def to_table(name: str, header: list[str], found: Mapping[Any, Sequence[str | None]]) -> Table:
    """`found` has the rows below the header, by their origins."""
    if not any(map(str.strip, header)):
        return Table(name, [], [], [])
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
    return Table(name, titles, columns, list(rows))


def _says_something(cells: list[str | None]) -> bool:
    """Whether a column without a title is more than padding, or the row numbers of pandas or R."""
    numbers = list(map(str, range(len(cells) + 1)))
    return any(cell and cell.strip() for cell in cells) and cells not in (numbers[:-1], numbers[1:])
