"""CSV and TSV, as spreadsheets and people save them."""

import contextlib
import csv
from collections.abc import Iterator
from itertools import islice

from tibwer.files.columns import Wanted
from tibwer.files.sheet import Sheet
from tibwer.inputs.rows import locate

_SAMPLE_ROWS = 20


def parse_table(name: str, lines: list[str], delimiters: str, wanted: Wanted) -> Sheet:
    csv.field_size_limit(2**31 - 1)  # the default is less than some collapsed predictions
    delimiter, start = _find_header(lines, delimiters, wanted)
    rows, numbers = [], []
    following = start + 1
    try:
        for end, row in _rows(lines, delimiter, start, _is_spaced(lines, delimiter, start)):
            number, following = following, end + 1
            # A quoted empty cell on a line of its own is a value; any other empty row is spacing.
            if any(map(str.strip, row)) or lines[number - 1] == '""':
                rows.append(row)
                numbers.append(number)
    except csv.Error as error:
        raise ValueError(
            f"{locate(name, following)} has a broken quotation ({error}); "
            "put the cell in double quotes, and double those inside it"
        ) from None
    if not rows:
        return Sheet(name, [], [], [], is_table=True)

    header = rows.pop(0)
    del numbers[0]
    for number, row in zip(numbers, rows, strict=True):
        if any(map(str.strip, row[len(header) :])):
            raise ValueError(
                f"{locate(name, number)} has {len(row)} cells under a header of {len(header)}; "
                f"put cells that hold {delimiter!r} in double quotes"
            )
    # Joining files repeats their header.
    numbers = [number for number, row in zip(numbers, rows, strict=True) if row != header]
    rows = [row for row in rows if row != header]
    named = [k for k, title in enumerate(header) if title.strip()]
    columns = [[row[k] if k < len(row) else None for row in rows] for k in named]
    return Sheet(name, [header[k].strip() for k in named], columns, numbers, is_table=True)


def _rows(
    lines: list[str], delimiter: str, start: int = 0, spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row after `start` lines, with the number of its last line."""
    ended = (line + "\n" for line in islice(lines, start, None))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    return ((start + reader.line_num, row) for row in reader)


def _is_spaced(lines: list[str], delimiter: str, start: int) -> bool:
    """Whether a space follows each delimiter in the first rows, and so is no part of a cell."""
    cells: list[str] = []
    with contextlib.suppress(csv.Error):  # reported later, with its line
        for _, row in islice(_rows(lines, delimiter, start), _SAMPLE_ROWS):
            cells += filter(None, row[1:])
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _find_header(lines: list[str], delimiters: str, wanted: Wanted) -> tuple[str, int]:
    """The delimiter, and the number of lines above the first row that names the most columns."""
    best, found = (0, False, -len(lines), 0), (delimiters[0], 0)
    for delimiter in delimiters:
        start, seen = 0, 0
        with contextlib.suppress(csv.Error):  # a wrong delimiter, or a fault reported later
            for end, row in _rows(lines, delimiter):
                filled = sum(bool(cell.strip()) for cell in row)
                merit = (sum(map(wanted.knows, row)), filled > 1, -start, filled)
                if filled and merit > best:
                    best, found = merit, (delimiter, start)
                start, seen = end, seen + bool(filled)
                if seen > _SAMPLE_ROWS:
                    break
    return found
