"""JSON Lines, and JSON documents: an array of records or texts, or an object of ids or columns."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tibwer.model.errors import InputError, option
from tibwer.read.columns import is_title
from tibwer.read.contents import is_keyed
from tibwer.read.rows import Rows
from tibwer.read.table import Table
from tibwer.read.text import File

# Numbers stay as they were written, since an id is text. NaN is how pandas writes no value.
_AS_TEXT: dict[str, Any] = {"parse_int": str, "parse_float": str, "parse_constant": lambda _: None}
_DECODER = json.JSONDecoder(**_AS_TEXT)
_RECORD = re.compile(r'\s*(\{\s*".*\})\s*$')


def looks_like_lines(head: str) -> bool:
    return is_keyed(head, _RECORD) and "\n" in head.strip()


def looks_like_document(head: str) -> bool:
    return not looks_like_lines(head) and bool(
        re.match(r'\s*(\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:|\s*\[\s*"', head)
    )


def read_lines(file: File) -> Table:
    lines = file.lines()
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    return _table(file, [_record(lines[number - 1], file, number) for number in numbers], numbers)


def read_document(file: File) -> Rows | Table:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{file.name} has the key {key!r} twice; make it unique")
        return found

    text = file.text()
    # NeMo's manifests are JSON Lines under this extension.
    if not text.strip() or re.match(r"\s*\{.*\}\s*\n\s*\{", text):
        return read_lines(file)
    try:
        document = json.loads(text, object_pairs_hook=unique, **_AS_TEXT)
    except json.JSONDecodeError as error:
        cause = f"{file.place(error.lineno)} is broken JSON ({error.msg}, column {error.colno})"
        raise InputError(f"{cause}; correct it, or write it again") from None
    except RecursionError:
        raise InputError(f"{file.name} is nested too deeply; write a list of records") from None
    if isinstance(document, dict):
        return _object(file, document)
    if isinstance(document, list):
        return _array(file, document)
    raise InputError(f"{file.name} is one JSON value; write a list of records, or ids with texts")


def _array(file: File, items: list[Any]) -> Rows | Table:
    origins = [f"{file.name}, item {number}" for number in range(1, len(items) + 1)]
    if items and isinstance(items[0], dict):
        return _table(file, items, origins)
    return Rows(file.name, Table(file.name, ["text"], [items], origins).cells(0), origins)


def _object(file: File, document: dict[str, Any]) -> Rows | Table:
    values = list(document.values())
    arrays = [each for each in values if isinstance(each, list) and each]
    if any(is_title(key, file.options) for key in document):
        if len(arrays) == len(values) and len(set(map(len, arrays))) == 1:
            rows = zip(*arrays, strict=True)
            return _array(file, [dict(zip(document, row, strict=True)) for row in rows])
        if not all(isinstance(each, dict) for each in values):
            return _table(file, [document], [1])
        # pandas writes each column as an object, by the index.
        index = dict.fromkeys(key for column in values for key in column)
        records = [{title: column.get(key) for title, column in document.items()} for key in index]
        return _array(file, records)
    if len(arrays) == 1 and isinstance(arrays[0][0], dict):  # as in {"version": 1, "data": [...]}
        return _array(file, arrays[0])
    origins = [f"{file.name}, key {id!r}" for id in document]
    if values and all(isinstance(each, dict) for each in values):
        return _table(file, [{"id": id} | record for id, record in document.items()], origins)
    texts = Table(file.name, ["text"], [values], origins).cells(0)
    return Rows(file.name, texts, origins, [id.strip() for id in document])


def _table(file: File, records: list[Any], origins: Sequence[int] | Sequence[str]) -> Table:
    for record, origin in zip(records, origins, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{origin} is not an object, as the first item is; correct it")
    header = list(dict.fromkeys(key for record in records for key in record))
    columns = [[record.get(key) for record in records] for key in header]
    return Table(file.name, header, columns, origins)


def _record(line: str, file: File, number: int) -> dict[str, Any]:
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
    fault = f"{file.place(number)} is not a JSON Lines record ({cause}); "
    if re.match(r"\s*(\[|\{[ \t]*\n)", file.head):
        raise InputError(f"{fault}for one JSON document, pass ", option("input_format", "json"))
    raise InputError(f"{fault}write one whole {{...}} object on each line")
