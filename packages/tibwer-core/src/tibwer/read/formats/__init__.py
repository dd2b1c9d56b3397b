"""The formats, and which of them a file is in. To add one, write its reader and list it here."""

import importlib
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tibwer.model.errors import InputError, option
from tibwer.read.contents import TIBETAN, has_digit, tibetan_share
from tibwer.read.options import ReadOptions
from tibwer.read.rows import Rows
from tibwer.read.source import HEAD_SIZE, File, stem
from tibwer.read.titles import is_header, is_title
from tibwer.text.markup import DERGE_PLACE

if TYPE_CHECKING:
    from tibwer.read.sheets import Sheet


class Format(NamedTuple):
    name: str
    reader: str
    """Its module in this folder and its function. The module is imported when a file needs it."""
    extensions: tuple[str, ...] = ()
    """The endings of its files' names. Kaldi's `text` is a whole name."""
    sign: str | Callable[[str], bool] | None = None
    """A pattern or a test of a file's first lines that leaves no doubt, whatever its name."""
    document: bool = False
    """Whether a file holds pages or a recording, so that a folder may hold many such files."""

    def read(self, file: File) -> "Rows | Sheet":
        module, _, function = self.reader.partition(".")
        reader = getattr(importlib.import_module(f"{__name__}.{module}"), function)
        content: Rows | Sheet = reader(file)
        return content

    def is_shown_by(self, head: str) -> bool:
        if isinstance(self.sign, str):
            return bool(re.match(self.sign, head.lstrip()))
        return bool(self.sign and self.sign(head))


_ID = rf"[^\s,;:<\[({TIBETAN}][^\s,;{TIBETAN}]*"
_TIBETAN_NEXT = rf"(?=[ \t]+(?:<\S+> *)?[{TIBETAN}])"
_JSON_RECORD = r'\s*(\{\s*".*\})\s*$'
_NIST_TIMES = r"(\d+(\.\d*)?|\.\d+)\s+-?(\d+(\.\d*)?|\.\d+)"
# Before Wylie, only a digit or an underscore tells an id from a first word.
_KALDI_ID = rf"\s*((?=\S*[\d_])(?=\S*[a-zA-Z_/]|\d+-\d+-|0\d+\s|\S+\t){_ID})(?<!:)(?=[ \t]|$)"


def _lines(head: str) -> list[str]:
    """Return the whole lines of a file's start that are not blank, without a header or comments."""
    lines = head.split("\n")[: -1 if len(head) >= HEAD_SIZE and "\n" in head else None]
    lines = [line for line in lines[:200] if line.strip() and not line.lstrip().startswith(";;")]
    return lines[bool(lines) and is_header(lines[0]) :]


def _share(head: str, pattern: str) -> float:
    """Return the share of the lines that match.

    If the pattern captures an id, repeats do not count.
    """
    lines = _lines(head)
    found = [match for line in lines if (match := re.match(pattern, line))]
    distinct = {match.group(1) if match.re.groups == 1 else k for k, match in enumerate(found)}
    return len(distinct) / max(1, len(lines))


def _is_kaldi(head: str) -> bool:
    lines = _lines(head)
    if all(line.count("\t") > 1 for line in lines) or not any(line.split()[1:] for line in lines):
        return False
    if all(re.match(_KALDI_ID, line) for line in lines):
        return _share(head, _KALDI_ID) > 0.6
    # Other numbers, such as years, are text.
    firsts = {line.split()[0] for line in lines}
    counts = ({str(k) for k in range(start, start + len(lines))} for start in (0, 1))
    return len(lines) > 1 and firsts in counts


def _is_table(delimiters: str, head: str) -> bool:
    """Tell whether it begins with a header: of usual names, or of words above Tibetan."""
    first, _, rest = head.lstrip("\n").partition("\n")
    delimiter = max(delimiters, key=first.count)
    titles = [title.strip('" ') for title in first.split(delimiter)]
    if len(titles) < 2 or delimiter not in rest or tibetan_share(titles) or has_digit(titles[0]):
        return False
    if any(is_title(title, ReadOptions()) for title in titles):
        return True
    # Two words might be an id and its text, unless the next id is numbered.
    enough = len(titles) > 2 or has_digit(rest.partition(delimiter)[0])
    words = not any(title[:1].isdigit() for title in titles)
    return enough and words and tibetan_share(rest.split(delimiter)) > 0


def _is_nist(fields: str, head: str) -> bool:
    """Two records are asked for, since one sentence might have numbers in the same places."""
    pattern = rf"(?a)\s*[^\s,]+\s+\w{{1,2}}\s+{fields}"
    return bool(lines := _lines(head)[:2]) and all(re.match(pattern, line) for line in lines)


def _is_json_lines(head: str) -> bool:
    return _share(head, _JSON_RECORD) > 0.6 and "\n" in head.strip()


def _is_json(head: str) -> bool:
    start = r'\s*(\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:|\s*\[\s*"'
    return not _is_json_lines(head) and bool(re.match(start, head))


def _is_whisper(head: str) -> bool:
    # A list of segments, with no key that a table would have. Only Whisper's own have "seek".
    if re.match(r'\s*(\[\s*\{|\{.*"seek".*\}\s*\n\s*\{)', head):
        keys = set(re.findall(r'"([^"\\]+)"\s*:', head))
        timed = keys >= {"text", "start", "end"} or keys >= {"text", "timestamp"}
        others = keys - {"id", "text"}
        is_table = any(is_title(key, ReadOptions()) for key in others)
        return timed and not is_table and not re.search(r'"id"\s*:\s*"', head)
    # The whole transcript may come first, and be longer than the head.
    open_text = r'\s*\{[^{}]*?"text"\s*:\s*"(?:[^"\\]|\\.)*+\\?(",?[^{}]{0,20})?'
    parts = r'"(segments|chunks)"\s*:\s*\[|"transcription"\s*:\s*\[\s*[{\]]'
    is_object = head.lstrip().startswith("{") and not re.search(r"\}\s*\n\s*\{", head)
    return is_object and bool(re.search(parts, head) or re.fullmatch(open_text, head))


LINES = Format("lines", "lines.read_lines", document=True)

# Where a file shows the signs of two formats, or a folder has a page in two, the first is taken.
# fmt: off
FORMATS = (
    LINES,
    Format("vision", "pages.read_vision", (),
           r'(?s)[\[{].*"(textAnnotations|fullTextAnnotation|text_annotations)"', True),
    Format("whisper", "timed.read_whisper", (), _is_whisper, True),
    Format("srt", "subtitles.read_subtitles", (".srt",), r"(\d+\s+)?\d+:[\d:,.]+\s*-->", True),
    Format("vtt", "subtitles.read_subtitles", (".vtt",), "WEBVTT", True),
    Format("bracketed", "timed.read_bracketed", (),
           lambda head: bool(re.search(r"(?m)^\[[\d:.,]+s? *-+> *[\d:.,]+s?\]", head)), True),
    Format("elan", "timed.read_elan", (".eaf",), r"(?s)(?=<).*<ANNOTATION_DOCUMENT\b", True),
    Format("xml", "layout.read_xml", (".xml", ".tei"),
           r"(?s)(?=<).*<(\w+:)?(PcGts|alto|TEI)[\s>]", True),
    Format("hocr", "pages.read_hocr", (".hocr",),
           r"""(?s)(?=<).*\bclass\s*=\s*["']?[^"'<>]*\bocrx?_""", True),
    Format("tesseract", "pages.read_tesseract", (), "level\tpage_num\tblock_num\t", True),
    Format("stm", "nist.read_stm", (".stm",), partial(_is_nist, rf"\S+\s+{_NIST_TIMES}(\s|$)")),
    Format("ctm", "nist.read_ctm", (".ctm",), partial(_is_nist, rf"{_NIST_TIMES}\s+\S")),
    Format("parquet", "tables.read_parquet", (".parquet",), "PAR1\x15"),
    Format("xlsx", "tables.read_xlsx", (".xlsx", ".xlsm")),
    Format("jsonl", "records.read_json_lines", (".jsonl", ".ndjson"), _is_json_lines),
    Format("json", "records.read_document", (".json",), _is_json),
    Format("icefall", "records.read_icefall", (), r"\S+:\s+ref=[\[(]"),
    Format("tsv", "tables.read_tsv", (".tsv",), partial(_is_table, "\t")),
    Format("csv", "tables.read_csv", (".csv",), partial(_is_table, ",;|")),
    Format("trn", "lines.read_trn", (".trn",),
           lambda head: _share(head, rf".*\(((?=\S*[\d_])(?=\S*[a-zA-Z_-]){_ID})\)\s*$") == 1),
    Format("kaldi", "lines.read_kaldi", (".kaldi", "text"), _is_kaldi),
)
# fmt: on
BY_NAME = {format.name: format for format in FORMATS}

_WITHOUT_READER = {
    "XML or HTML": r"<(\?xml|!DOCTYPE|(html|tt|body|Trans)[\s>])",
    "RTF": r"\{\\rtf",
    "a Praat TextGrid": 'File type = "ooTextFile',
    "SubStation (ASS) subtitles": r"\[Script Info\]|(?s:.*\n)?Dialogue: [^,]*,\d+:\d\d",
    "SBV subtitles": r"\d+:\d\d:\d\d\.\d+,\d+:\d\d",
}
_CLOCK = r"(?:\d+:\d\d(?:[:;.,]\d+)*|\d+\.\d+)"
_TIMED_LINE = (
    r"\s*\[?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?:[\]\t]| +-)"  # a time before a text
    rf"|[^{TIBETAN}]{{0,80}}?(?:{_CLOCK}s? *[-–>\t]+ *{_CLOCK}|\d:\d\d(?:[.,]\d+)?\s*$)"
)
# Of a page's marks, a special token or a speaker's label, none is an id.
_NO_ID = rf"(?!{DERGE_PLACE}|[<{{]|\[_|(?i:[\[(]?sp(?:k|eaker)))"
# What most lines of a file may look like without settling its format. Each has its id as a group.
_DOUBTFUL = (
    ("tsv", r"([^\t]*\d[^\t]*)\t.*\t"),
    ("tsv", rf"(?=[^\t]*[ {TIBETAN}])([^\t]*[0-9][^\t]*)\t"),
    ("tsv", rf"[{TIBETAN}].*\t([!-~]+)\s*$"),
    ("csv", rf'([!-+\--:<-~]+)[,;|]"?[{TIBETAN}]'),
    ("csv", rf'"([^"]*[{TIBETAN}].*)"\s*$'),
    ("kaldi", rf"\s*((?=\S*[a-zA-Z_]){_ID})(?<!:){_TIBETAN_NEXT}"),
    ("kaldi", rf"\s*{_NO_ID}([ -~]{{0,80}}?\d[!-~]{{0,80}}?(?<![A-Z]\d)[.):\]]){_TIBETAN_NEXT}"),
    ("trn", rf".*\(({_ID})\)\s*$"),
)


def named_format(file: File) -> Format:
    """Return the format that a file's name says, which is plain lines if it says nothing."""
    ending = file.extension or stem(file.path)
    return next((format for format in FORMATS if ending in format.extensions), LINES)


def recognise(file: File) -> Format:
    """Tell a file's format: by its content if that leaves no doubt, or else by its name."""
    named = named_format(file)
    if not file.has_ascii:
        return named
    possible = (each for each in FORMATS if each.document or named is LINES)
    return next((each for each in possible if each.is_shown_by(file.head)), named)


def check_plain(file: File, is_page: bool = False) -> None:
    """Refuse a file that would be read as plain lines, if it may be something else."""
    if not file.has_ascii:
        return
    head, as_lines = file.head, option("input_format", "lines")
    count = len(lines := _lines(head))
    unread = [name for name, sign in _WITHOUT_READER.items() if re.match(sign, head.lstrip())]
    timed = sum(bool(re.match(_TIMED_LINE, line)) for line in lines)
    if unread or (timed and timed >= max(min(2, count), count / 4)):
        cause = f"{file.name} looks like {unread[0] if unread else 'timed text'}, which is not read"
        raise InputError(
            f"{cause}; export it as SRT or as text, or to score it as it is, pass ", as_lines
        )
    for name, pattern in _DOUBTFUL if count > 1 and not is_page else ():
        if _share(head, pattern) > 0.6:
            cause = f"{file.name} may have ids or fields, which would be scored as text"
            as_named = option("input_format", name)
            raise InputError(f"{cause}; if it has, pass ", as_named, ", and if not, ", as_lines)
