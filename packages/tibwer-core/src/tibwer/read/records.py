"""JSON Lines."""

import json
from typing import Any

from tibwer.model.inputs.rows import locate
from tibwer.read.sheet import Sheet

# Numbers stay as they were written, since an id is text. NaN is how pandas writes no value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


def parse_jsonl(name: str, lines: list[str]) -> Sheet:
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    records = [_parse_record(lines[number - 1], name, number) for number in numbers]
    header = list(dict.fromkeys(key for record in records for key in record))
    columns = [[record.get(key) for record in records] for key in header]
    return Sheet(name, header, columns, numbers, "table")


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
    raise ValueError(
        f"{locate(name, number)} is not a JSON Lines record ({cause}); "
        "write one whole {...} object on each line"
    )
