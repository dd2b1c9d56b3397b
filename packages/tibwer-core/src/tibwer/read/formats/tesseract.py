"""Tesseract's TSV: a page as a table of its words."""

from tibwer.model.errors import InputError
from tibwer.read.rows import Rows
from tibwer.read.text import File, join_lines

_HEADER = "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\t"
_NUMBERS = 11  # the cells before the text
_WORD = "5"  # the level of a word


def looks_like(head: str) -> bool:
    return head.lstrip().startswith(_HEADER)


def read(file: File) -> Rows:
    lines: dict[tuple[str, ...], list[str]] = {}
    for number, line in enumerate(file.lines(), 1):
        if not line.strip() or line.startswith(_HEADER):
            continue
        cells = line.split("\t")  # nothing is ever quoted
        if len(cells) < _NUMBERS or not cells[0].isdecimal():
            cause = f"{file.place(number)} is not a whole row of Tesseract's TSV"
            raise InputError(f"{cause}; export the page again")
        if cells[0] == _WORD and (word := "".join(cells[_NUMBERS:]).strip()):
            lines.setdefault(tuple(cells[1:5]), []).append(word)
    text = join_lines([" ".join(words) for words in lines.values()])
    return Rows(file.name, [text], [file.name], kind="pages")
