"""CSV and TSV, as spreadsheets and people save them."""

import contextlib
import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from tibwer.model.errors import InputError, option
from tibwer.model.inputs.rows import locate
from tibwer.read.columns import is_title
from tibwer.read.contents import has_digit, is_keyed, tibetan_share
from tibwer.read.formats.grid import SAMPLE_ROWS, header_merit, to_table
from tibwer.read.options import Options
from tibwer.read.table import Table
from tibwer.read.text import File

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_csv(file: File) -> Table:
    return _read(file, ",;\t|")


def read_tsv(file: File) -> Table:
    table = _read(file, "\t,;")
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
    if any(is_title(title, Options()) for title in titles):
        return True
    # Two words might be an id and its text, unless the next id is numbered.
    enough = len(titles) > 2 or has_digit(rest.partition("\t")[0])
    words = not any(title[:1].isdigit() for title in titles)
    return enough and words and tibetan_share(rest.split("\t")) > 0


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
    for number, row in found.items():
        if header and any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{locate(name, number)} has {len(row)} cells under a header of {len(header)}; "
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


def _is_spaced(lines: list[str], delimiter: str, start: int) -> bool:
    """Whether a space follows each delimiter in the first rows, and so is no part of a cell."""
    cells: list[str] = []
    with contextlib.suppress(csv.Error):  # reported later, with its line
        for _, row in islice(_rows(lines, delimiter, start), SAMPLE_ROWS):
            cells += filter(None, row[1:])
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _find_header(lines: list[str], delimiters: str, options: Options) -> tuple[str, int]:
    """The delimiter, and the number of lines above the first row that names the most columns."""
    best, found = header_merit([], 0, options), (delimiters[0], 0)
    for delimiter in delimiters:
        start, seen = 0, 0
        with contextlib.suppress(csv.Error):  # a wrong delimiter, or a fault reported later
            for end, row in _rows(lines, delimiter):
                if (merit := header_merit(row, start, options)) > best:
                    best, found = merit, (delimiter, start)
                start, seen = end, seen + any(map(str.strip, row))
                if seen > SAMPLE_ROWS:
                    break
    return found
