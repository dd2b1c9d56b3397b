"""JSON Lines."""

import json
import re
from typing import Any

from tibwer.model.errors import InputError
from tibwer.model.inputs.rows import locate
from tibwer.read.contents import is_keyed
from tibwer.read.table import Table
from tibwer.read.text import File

# Numbers stay as they were written, since an id is text. NaN is how pandas writes no value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


def looks_like_lines(head: str) -> bool:
    return is_keyed(head, re.compile(r'\s*(\{\s*".*\})\s*$'))


def read_lines(file: File) -> Table:
    name, lines = file.name, file.lines()
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    records = [_parse_record(lines[number - 1], name, number) for number in numbers]
    header = list(dict.fromkeys(key for record in records for key in record))
    columns = [[record.get(key) for record in records] for key in header]
    return Table(name, header, columns, numbers)


def _parse_record(line: str, name: str, number: int) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}, column {error.colno}"
    except RecursionError:
        cause = "nested too deeply"
    else:
        if isinstance(record, dict):
            return record
        cause = "not an object"
    raise InputError(
        f"{locate(name, number)} is not a JSON Lines record ({cause}); "
        "write one whole {...} object on each line"
    )
