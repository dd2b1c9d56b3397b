"""Records: JSON Lines, a JSON document of records, texts, ids or columns, and icefall's recogs."""

import json
import re
from ast import literal_eval
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tibwer.model.errors import InputError, option
from tibwer.read.rows import Rows
from tibwer.read.sheets import Sheet
from tibwer.read.source import JSON_LINES, File
from tibwer.read.titles import INDEX, is_id, is_title

# Numbers stay as they were written, since an id is text. NaN is how pandas writes no value.
_AS_TEXT: dict[str, Any] = {"parse_int": str, "parse_float": str, "parse_constant": lambda _: None}
_DECODER = json.JSONDecoder(**_AS_TEXT)


def read_json_lines(file: File) -> Sheet:
    lines = file.lines()
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    return _table(file, [_record(lines[number - 1], file, number) for number in numbers], numbers)


def read_document(file: File) -> Rows | Sheet:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{file.name} has the key {key!r} twice; make it unique")
        return found

    # NeMo's manifests are JSON Lines under this extension.
    text = file.text()
    if not text.strip() or re.match(JSON_LINES, text):
        return read_json_lines(file)
    document = file.json(object_pairs_hook=unique, **_AS_TEXT)
    if isinstance(document, dict):
        return _object(file, document)
    if isinstance(document, list):
        return _array(file, document)
    raise InputError(f"{file.name} is one JSON value; write a list of records, or ids with texts")


def _array(file: File, items: list[Any]) -> Rows | Sheet:
    origins = [f"{file.name}, item {number}" for number in range(1, len(items) + 1)]
    if items and isinstance(items[0], dict):
        return _table(file, items, origins)
    return Rows(file.name, _texts(items, origins), origins)


def _object(file: File, document: dict[str, Any]) -> Rows | Sheet:
    """Read an object. Single values beside its arrays, such as a model's name, are passed over."""
    titles = [key for key in document if is_title(key, file.options)]
    parts = {key: each for key, each in document.items() if each and isinstance(each, list | dict)}
    listed = [each for each in parts.values() if isinstance(each, list) and _are_records(each)]
    columns = [parts[key] for key in titles if key in parts and not is_id(key)]
    if titles and not columns:
        return _table(file, [document], [1])
    if len(listed) == 1 and (len(parts) == 1 or not titles):  # {"version": 1, "data": [...]}
        return _array(file, listed[0])
    if titles:
        return _columns(file, parts, columns[0])
    if len(parts) == 1 and isinstance(inner := next(iter(parts.values())), dict):
        document = inner if _are_records(inner.values()) else document  # {"utts": {id: record}}
    origins = [f"{file.name}, key {id!r}" for id in document]
    if document and _are_records(document.values()):
        return _keyed(file, document, origins)
    texts = _texts(list(document.values()), origins)
    return Rows(file.name, texts, origins, [id.strip() for id in document])


def _columns(file: File, parts: dict[str, Any], model: list[Any] | dict[str, Any]) -> Rows | Sheet:
    """Read the parts of the kind of `model` as columns: arrays, or objects by id as in pandas."""
    columns: dict[str, Any] = {
        title: part for title, part in parts.items() if type(part) is type(model)
    }
    if isinstance(model, list):
        if len(set(map(len, columns.values()))) > 1:
            sizes = ", ".join(f"{title!r} has {len(part)}" for title, part in columns.items())
            raise InputError(f"{file.name}: {sizes}; give each array an item for every sentence")
        rows = zip(*columns.values(), strict=True)
        return _array(file, [dict(zip(columns, row, strict=True)) for row in rows])
    index = dict.fromkeys(key for column in columns.values() for key in column)
    records = {key: {title: part.get(key) for title, part in columns.items()} for key in index}
    if index.keys() == set(map(str, range(len(index)))):  # row numbers, not ids
        return _array(file, [record | {INDEX: key} for key, record in records.items()])
    return _keyed(file, records, [f"{file.name}, key {id!r}" for id in index])


def _keyed(file: File, records: dict[str, Any], origins: list[str]) -> Sheet:
    """Read records by their keys. Numbers may be an index of pandas, and yield to other ids."""
    titles = {title for record in records.values() for title in record}
    name = "key" if all(map(str.isdigit, records)) and any(map(is_id, titles)) else "id"
    return _table(file, [{name: id} | record for id, record in records.items()], origins)


def _are_records(values: Iterable[Any]) -> bool:
    return all(isinstance(each, dict) for each in values)


def _texts(values: list[Any], origins: list[str]) -> list[str | None]:
    for value, origin in zip(values, origins, strict=True):
        if not isinstance(value, str | None):
            cause = f"{origin} holds a {type(value).__name__}, not text"
            raise InputError(f"{cause}; write a list of records, or ids with texts")
    return values


def _table(file: File, records: list[Any], origins: Sequence[int] | Sequence[str]) -> Sheet:
    for record, origin in zip(records, origins, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{origin} is not an object, as the first item is; correct it")
    header = list(dict.fromkeys(key for record in records for key in record))
    columns = [[record.get(key) for record in records] for key in header]
    return Sheet(file.name, header, columns, origins)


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


def read_icefall(file: File) -> Sheet:
    """Read `recogs`, in which each id has a line for its reference and one for its prediction."""
    sides: dict[str, dict[str, str]] = {"ref": {}, "hyp": {}}
    numbers: dict[str, int] = {}
    for number, line in enumerate(file.lines(), 1):
        if not line.strip() or re.match(r"\S+:\s+timestamp", line):
            continue
        try:
            id, side, words = re.findall(r"^(\S+):\s+(ref|hyp)=(.*)", line)[0]
            text = " ".join(literal_eval(words))
        except (IndexError, ValueError, TypeError, SyntaxError, RecursionError):
            cause = f"{file.place(number)} is not of the form \"id: ref=['word', ...]\""
            raise InputError(f"{cause}; correct it, or write the file again") from None
        if id in sides[side]:
            raise InputError(f"{file.place(number)}: duplicate id {id!r}; make it unique")
        sides[side][id] = text
        numbers.setdefault(id, number)
    columns: list[list[Any]] = [
        list(numbers),
        *(list(map(texts.get, numbers)) for texts in sides.values()),
    ]
    return Sheet(file.name, ["id", *sides], columns, list(numbers.values()), fields=True)
