"""hOCR: a page as HTML, which need not be well-formed XML."""

import re
from html.parser import HTMLParser

from tibwer.model.errors import InputError, option
from tibwer.read.rows import Rows
from tibwer.read.text import File, join_lines

_CLASS = re.compile(r"""<\w+\s[^<>]*\bclass\s*=\s*["']?[^"'<>]*\bocrx?_""")
_INLINE = re.compile(r"ocrx?_(word|cinfo|glyph|symbol|dropcap)")
_GUESS = re.compile("lstm_choices|timestep|choice|symbol")  # ids of Tesseract's other readings
_SPACE = re.compile(r"[ \t\n\f]+")  # all that HTML collapses


def looks_like(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_CLASS.search(head))


def read(file: File) -> Rows:
    text, parser = file.text(), _Parser()
    if not _CLASS.search(text):
        cause = f"{file.name} is not hOCR: it has no ocr_page; convert it, or choose another "
        raise InputError(cause, option("input_format"))
    parser.feed(text)
    if "block" in parser.roles:
        place = file.place(text.count("\n") + 1)
        raise InputError(f"{place}: the file ends inside a page; export the page again")
    lines = [_SPACE.sub(" ", line).strip(" ") for line in parser.lines]
    return Rows(file.name, [join_lines(lines)], [file.name], kind="pages")


class _Parser(HTMLParser):
    """Every element of hOCR that is larger than a word begins and ends a line."""

    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]
        self.tags: list[str] = []
        self.roles: list[str | None] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes, id = (dict(attrs).get(name) or "" for name in ("class", "id"))
        role = None
        if tag in ("del", "script", "style") or ("word" in self.roles and _GUESS.match(id)):
            role = "hidden"
        elif inline := _INLINE.search(classes):
            role = "word" if inline[1] == "word" else None
        elif re.search(r"\bocrx?_", classes):
            role = "block"
        self._part("block" if tag == "br" else role)
        self.tags.append(tag)
        self.roles.append(role)

    def handle_endtag(self, tag: str) -> None:
        while tag in self.tags:  # it also ends what was left open inside it
            self._part(self.roles.pop())
            if self.tags.pop() == tag:
                break

    def handle_data(self, data: str) -> None:
        if "block" in self.roles and "hidden" not in self.roles:
            # The characters of a word may each stand on a line of their own.
            self.lines[-1] += data.strip(" \t\n") if "word" in self.roles else data

    def _part(self, role: str | None) -> None:
        if role == "block":
            self.lines.append("")
        elif role == "word":
            self.lines[-1] += " "
