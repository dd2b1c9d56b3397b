"""Which format a path is in, and reading it as that."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from tibwer.read.columns import Wanted
from tibwer.read.pages import read_folder, read_single_page
from tibwer.read.records import parse_jsonl
from tibwer.read.sheet import Sheet
from tibwer.read.tables import parse_table
from tibwer.read.text import STDIN, display_name, read_lines
from tibwer.read.transcripts import parse_kaldi, parse_lines, parse_trn

InputFormat = Literal["lines", "csv", "tsv", "jsonl", "kaldi", "trn"]

_BY_EXTENSION = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",  # NeMo's manifests
    ".kaldi": "kaldi",
    ".trn": "trn",
    ".xml": "xml",
}
_DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;"}
_PARSERS = {"lines": parse_lines, "kaldi": parse_kaldi, "trn": parse_trn, "jsonl": parse_jsonl}


def format_of(path: str) -> str:
    if path != STDIN and Path(path).is_dir():
        return "folder"
    if Path(path).name == "text":
        return "kaldi"
    return _BY_EXTENSION.get(Path(path).suffix.lower(), "lines")


def choose_formats(paths: Sequence[str], override: InputFormat | None) -> list[str]:
    """The override goes to the files whose names say nothing; if there are none, to all files."""
    named = [format_of(path) for path in paths]
    if override is None:
        return named
    if override != "lines" and "lines" in named:
        return [override if format == "lines" else format for format in named]
    return [format if format == "folder" else override for format in named]


def read_sheet(path: str, format: str, encoding: str, wanted: Wanted) -> Sheet:
    if format == "folder":
        return read_folder(path, encoding)
    if format == "xml":
        return read_single_page(path)
    name, lines = display_name(path), read_lines(path, encoding)
    if format in _DELIMITERS:
        sheet = parse_table(name, lines, _DELIMITERS[format], wanted)
    else:
        sheet = _PARSERS[format](name, lines)
    if not sheet:
        state = "has a header but no rows" if sheet.is_table and sheet.header else "is empty"
        raise ValueError(f"{name} {state}; check the step that wrote it")
    return sheet
