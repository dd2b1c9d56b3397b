"""The formats, and which of them a file is in. To add one, write its reader and list it here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tibwer.read.formats import lines, nist, pages, records, tables, timed
from tibwer.read.rows import Rows, Sheet
from tibwer.read.source import File, unpacked


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    """Or the whole name of a file, as Kaldi's `text`."""
    read: Callable[[File], Rows | Sheet]
    looks_like: Callable[[str], bool] = lambda head: False
    """A cheap test of a file's first lines."""
    sure: bool = False
    """Whether a file that looks like it is read as it. If not, plain lines get a caveat."""
    document: bool = False
    """Whether a file is one page or one recording, which a folder may hold many of."""


LINES = Format("lines", (), lines.read_lines, document=True)

# Where a file looks like two formats, or a folder has a page in two, the first is taken.
FORMATS = (
    LINES,
    Format("whisper", (), timed.read_whisper, timed.looks_like_whisper, sure=True, document=True),
    Format("srt", (".srt",), timed.read_subtitles, timed.looks_like_srt, sure=True, document=True),
    Format("vtt", (".vtt",), timed.read_subtitles, timed.looks_like_vtt, sure=True, document=True),
    Format("xml", (".xml",), pages.read_xml, pages.looks_like_xml, sure=True, document=True),
    Format("hocr", (".hocr",), pages.read_hocr, pages.looks_like_hocr, sure=True, document=True),
    Format(
        "tesseract", (), pages.read_tesseract, pages.looks_like_tesseract, sure=True, document=True
    ),
    Format("stm", (".stm",), nist.read_stm, nist.looks_like_stm, sure=True),
    Format("ctm", (".ctm",), nist.read_ctm, nist.looks_like_ctm, sure=True),
    Format("parquet", (".parquet",), tables.read_parquet, tables.looks_like_parquet, sure=True),
    Format("xlsx", (".xlsx", ".xlsm"), tables.read_xlsx),
    Format("jsonl", (".jsonl", ".ndjson"), records.read_lines, records.looks_like_lines),
    Format("json", (".json",), records.read_document, records.looks_like_document, sure=True),
    Format("tsv", (".tsv",), tables.read_tsv, tables.looks_like_tsv, sure=True),
    Format("trn", (".trn",), lines.read_trn, lines.looks_like_trn),
    Format("kaldi", (".kaldi", "text"), lines.read_kaldi, lines.looks_like_kaldi),
    Format("csv", (".csv",), tables.read_csv, tables.looks_like_csv),
)
BY_NAME = {format.name: format for format in FORMATS}


def named_format(file: File) -> Format:
    """What the name says, which is plain lines if it says nothing."""
    ending = file.extension or unpacked(file.path).name
    return next((format for format in FORMATS if ending in format.extensions), LINES)


def recognise(file: File) -> Format:
    """By its content where that leaves no doubt, and otherwise by its name."""
    named = named_format(file)
    sure = (each for each in resemblances(file) if each.sure and (each.document or named is LINES))
    return next(sure, named)


def resemblances(file: File) -> Iterator[Format]:
    # Every format has some ASCII, and most of the thousands of pages in a folder have none.
    if re.search("[!-~]", file.head):
        yield from (format for format in FORMATS if format.looks_like(file.head))
