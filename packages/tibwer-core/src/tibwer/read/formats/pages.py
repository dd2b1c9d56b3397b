"""Pages as OCR engines write them: hOCR, Tesseract's TSV and Google Vision's JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from tibwer.model.errors import InputError, option
from tibwer.read.rows import Rows, as_pages
from tibwer.read.source import File
from tibwer.text.joining import join_lines

MAX_DEPTH = 1000
"""Elements of hOCR within each other. A page has about ten."""

_INLINE = re.compile(r"ocrx?_(word|cinfo|glyph|symbol|dropcap)")
_GUESS = re.compile("lstm_choices|timestep|choice|symbol")  # ids of Tesseract's other readings
_SPACE = re.compile(r"[ \t\n\f]+")  # all that HTML collapses
_VOID = {"br", "hr", "img", "link", "meta", "wbr"}


def read_hocr(file: File) -> Rows:
    text, parser = file.text(), _Hocr(file)
    parser.feed(text)
    if not parser.has_blocks:
        cause = f"{file.name} is not hOCR: it has no ocr_page; convert it, or choose another "
        raise InputError(cause, option("input_format"))
    if parser.open["block"]:
        place = file.place(text.count("\n") + 1)
        raise InputError(f"{place}: the file ends inside a page; export the page again")
    pages = ("".join(parts).split("\0") for parts in parser.pages)
    lines = ([_SPACE.sub(" ", line).strip(" ") for line in page] for page in pages)
    return as_pages(file.name, list(map(join_lines, lines)))


class _Hocr(HTMLParser):
    """Collects the text of each page. An element that is larger than a word ends a line."""

    def __init__(self, file: File) -> None:
        super().__init__()
        self.pages: list[list[str]] = [[]]
        self.open: Counter[str] = Counter()
        """How many elements of each role are open."""
        self.has_blocks = self._has_pages = False
        self._file = file
        self._tags: list[str] = []
        self._roles: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes, id = (dict(attrs).get(name) or "" for name in ("class", "id"))
        role = "other"
        if tag in ("del", "script", "style") or (self.open["word"] and _GUESS.match(id)):
            role = "hidden"
        elif "alternatives" in classes.split():
            role = "alternatives"
        elif inline := _INLINE.search(classes):
            role = "word" if inline[1] == "word" else "other"
        elif re.search(r"\bocrx?_", classes):
            role, self.has_blocks = "block", True
        if "ocr_page" in classes.split():
            self.pages += [[]] * self._has_pages
            self._has_pages = True
        self._part("block" if tag == "br" else role)
        if tag in _VOID:
            return
        if len(self._tags) == MAX_DEPTH:
            place = self._file.place(self.getpos()[0])
            raise InputError(
                f"{place} nests elements past the limit of {MAX_DEPTH:,}; export it again"
            )
        self._tags.append(tag)
        self._roles.append(role)
        self.open[role] += 1

    def handle_endtag(self, tag: str) -> None:
        while tag in self._tags:  # it also ends what was left open inside it
            self.open[role := self._roles.pop()] -= 1
            self._part(role)
            if self._tags.pop() == tag:
                break

    def handle_data(self, data: str) -> None:
        if self.open["block"] and not self.open["hidden"]:
            # The characters of a word, and its readings, may each stand on a line of their own.
            is_layout = self.open["word"] or self._roles[-1] == "alternatives"
            self.pages[-1].append(data.strip(" \t\n") if is_layout else data)

    def _part(self, role: str) -> None:
        self.pages[-1].append({"block": "\0", "word": " "}.get(role, ""))


def read_tesseract(file: File) -> Rows:
    """Read the table that has a row for each page, block, line and word."""
    pages: dict[str, dict[tuple[str, ...], list[str]]] = {}
    for number, line in enumerate(file.lines(), 1):
        cells = line.split("\t")  # nothing is ever quoted
        if not line.strip() or (cells[0] == "level" and cells[11:12] == ["text"]):
            continue
        if len(cells) < 11 or not cells[0].isdecimal():
            cause = f"{file.place(number)} is not a whole row of Tesseract's TSV"
            raise InputError(f"{cause}; export the page again")
        lines = pages.setdefault(cells[1], {})
        if cells[0] == "5" and (word := "".join(cells[11:12]).strip()):
            lines.setdefault(tuple(cells[2:5]), []).append(word)
    texts = [join_lines(list(map(" ".join, lines.values()))) for lines in pages.values()]
    return as_pages(file.name, texts or [""])


def read_vision(file: File) -> Rows:
    """Read one response, or a batch of them. A response without text is a blank page."""
    document = file.json(may_be_lines=True)
    texts = []
    try:
        for response in _responses(document):
            if error := response.get("error", {}).get("message"):
                raise InputError(f"{file.name} holds an error, not a page ({error}); read it again")
            found = response.get("textAnnotations") or response.get("text_annotations")
            whole = response.get("fullTextAnnotation") or {}
            text = found[0]["description"] if found else whole.get("text", "")
            texts.append(join_lines(text.split("\n")))
    except (AttributeError, LookupError, TypeError):
        raise InputError(f"{file.name} is not a response of Google Vision; check it") from None
    return as_pages(file.name, texts)


def _responses(document: Any) -> Iterator[Any]:
    """Yield the response for each page. A batch has one for each file, which holds its pages'."""
    if isinstance(document, list):
        for each in document:
            yield from _responses(each)
    elif "responses" in document:
        yield from _responses(document["responses"])
    else:
        yield document
