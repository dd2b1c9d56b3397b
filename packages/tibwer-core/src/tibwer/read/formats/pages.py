"""Pages as OCR engines write them: PAGE-XML, ALTO, hOCR and Tesseract's TSV."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from html.parser import HTMLParser
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tibwer.model.errors import InputError, option
from tibwer.read.rows import Rows
from tibwer.read.source import File, join_lines

_TRANSKRIBUS_INDEX = re.compile(r"readingOrder\s*\{\s*index:\s*(\d+)")


class Region(NamedTuple):
    lines: list[str]
    types: frozenset[str]
    doubt: str = ""


def in_order(
    root: Element, listed: list[Element], following: Mapping[Element, Element]
) -> list[Element]:
    """Every element down to the lines: those listed, then the rest as written.

    Each is followed by what it holds, except for what has a place of its own, and then by the
    element that it points to in `following`.
    """
    placed = {*listed, *following.values()}
    found: dict[Element, None] = {}

    def visit(element: Element | None) -> None:
        while element is not None and element not in found:
            found[element] = None
            for child in by_index(element) if element.tag != "TextLine" else ():
                if child not in placed:
                    visit(child)
            element = following.get(element)

    for start in [*listed, root, *following]:  # the last for a chain that has no beginning
        visit(start)
    return list(found)


def by_index(elements: Iterable[Element]) -> list[Element]:
    def index(element: Element) -> float:
        custom = _TRANSKRIBUS_INDEX.search(element.get("custom", ""))
        return float(element.get("index") or (custom[1] if custom else "inf"))

    return sorted(elements, key=index)


def inherit_types(
    root: Element, own: Callable[[Element], Iterable[str | None]]
) -> dict[Element, frozenset[str]]:
    """The types of each element, which are those of its parent if it has none."""
    types = {root: frozenset[str]()}
    for parent in root.iter():
        for child in parent:
            named = frozenset(name.strip().casefold() for name in own(child) if name)
            types[child] = named or types[parent]
    return types


PAGE_TYPES = {
    *("paragraph", "heading", "caption", "header", "footer", "page-number", "drop-capital"),
    *("credit", "floating", "signature-mark", "catch-word", "marginalia", "footnote"),
    *("footnote-continued", "endnote", "toc-entry", "list-label", "other", "table"),
}
"""Those of the schema, which a book may well lack without the name being a slip."""

_PARTS = {"TextLine": ("Word", " "), "Word": ("Glyph", "")}
_TRANSKRIBUS_TYPE = re.compile(r"structure\s*\{[^}]*?\btype:\s*([^;}]+)")


def _page_regions(root: Element) -> Iterator[Region]:
    by_id = {element.get("id"): element for element in root.iter()}
    listed = [by_id[id] for order in root.iter("ReadingOrder") for id in _ids(order) if id in by_id]
    types = inherit_types(root, _types)
    for element in in_order(root, listed, {}):
        if element.tag in ("TextRegion", "TableCell"):
            yield _region(element, types[element])


def _ids(group: Element) -> Iterator[str]:
    for member in by_index(group):
        if reference := member.get("regionRef"):
            yield reference
        yield from _ids(member)


def _types(element: Element) -> list[str | None]:
    if element.tag == "TableRegion":
        return ["table"]
    if element.tag != "TextRegion":
        return []
    return [element.get("type"), *_TRANSKRIBUS_TYPE.findall(element.get("custom", ""))]


def _region(region: Element, types: frozenset[str]) -> Region:
    # A region repeats the text of what it holds, so its own counts only if that has none.
    own, lines = (
        _page_text(region),
        [_page_text(line) for line in by_index(region.findall("TextLine"))],
    )
    if any(map(_page_text, region.findall(".//TextRegion") + region.findall("*//TextLine"))):
        return Region(lines, types)
    if not any(lines):
        return Region(own.split("\n"), types)
    if "".join(own.split()) in ("", "".join("".join(lines).split())):
        return Region(lines, types)
    doubt = f"the text of region {region.get('id')!r} and that of its lines disagree"
    return Region(lines, types, f"{doubt}; the lines were scored")


def _page_text(element: Element) -> str:
    """Its first reading, or else that of its words or glyphs."""
    readings = by_index(element.findall("TextEquiv"))
    own = readings[0].findtext("Unicode", "").strip("\n") if readings else ""
    if own.strip() or element.tag not in _PARTS:
        return own
    tag, between = _PARTS[element.tag]
    return between.join(filter(None, map(_page_text, by_index(element.findall(tag)))))


def _alto_regions(root: Element) -> Iterator[Region]:
    """Each line by itself, since a reading order may name single lines."""
    by_id = {element.get("ID"): element for element in root.iter() if element.get("ID")}
    lines = {word.get("ID"): line for line in root.iter("TextLine") for word in line}
    groups = [member for order in root.iter("ReadingOrder") for member in order.iter()]
    ids = [id for member in groups for id in member.get("REF", "").split() if id in by_id]
    listed = [lines.get(id, by_id[id]) for id in ids]
    chained = [] if listed else [block for block in root.iter() if block.get("IDNEXT") in by_id]
    following = {block: by_id[block.get("IDNEXT")] for block in chained}

    def own_types(block: Element) -> list[str | None]:
        if not block.tag.endswith("Block"):
            return []
        tags = [by_id[id] for id in block.get("TAGREFS", "").split() if id in by_id]
        return [block.get("TYPE"), *(tag.get("LABEL") for tag in tags)]

    types = inherit_types(root, own_types)
    for element in in_order(root, listed, following):
        if element.tag == "TextLine":
            yield Region([_alto_text(element)], types[element])


def _alto_text(line: Element) -> str:
    if line.find("SP") is None:
        words = " ".join(word.get("CONTENT", "") for word in line.findall("String"))
        return words + "".join(hyphen.get("CONTENT", "") for hyphen in line.findall("HYP"))
    return "".join(" " if part.tag == "SP" else part.get("CONTENT", "") for part in line)


_READERS = {"PcGts": _page_regions, "alto": _alto_regions}
_ABOUT_PAGES = ("mets", "trpDocMetadata")  # exported beside the pages


def looks_like_xml(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(\w+:)?(PcGts|alto)[\s>]", head))


def read_xml(file: File) -> Rows:
    """One page. A file that only describes pages has no rows."""
    with file.open() as raw:
        content = raw.read()
    try:
        root = ElementTree.fromstring(re.sub(rb"\A(\xef\xbb\xbf)?\s+(?=<\?xml)", b"", content))
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]  # each version has its own namespace
        regions = list(_READERS[root.tag](root)) if root.tag in _READERS else None
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is broken XML ({error}); export the page again") from None
    if regions is None and root.tag in _ABOUT_PAGES:
        return Rows(file.name, [], [], kind="pages")
    if regions is None:
        cause = f"{file.name} is <{root.tag}>, not PAGE-XML or ALTO"
        raise InputError(f"{cause}; convert it, or move it away")
    types = frozenset(type for region in regions for type in region.types)
    if types and file.options.regions:
        regions = [region for region in regions if region.types & set(file.options.regions)]
    return Rows(
        file.name,
        [join_lines([line for region in regions for line in region.lines])],
        [file.name],
        kind="pages",
        caveats=tuple(f"{file.name}: {region.doubt}" for region in regions if region.doubt)[:1],
        region_types=types,
    )


_CLASS = re.compile(r"""<\w+\s[^<>]*\bclass\s*=\s*["']?[^"'<>]*\bocrx?_""")
_INLINE = re.compile(r"ocrx?_(word|cinfo|glyph|symbol|dropcap)")
_GUESS = re.compile("lstm_choices|timestep|choice|symbol")  # ids of Tesseract's other readings
_SPACE = re.compile(r"[ \t\n\f]+")  # all that HTML collapses


def looks_like_hocr(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_CLASS.search(head))


def read_hocr(file: File) -> Rows:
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


_HEADER = "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\t"
_NUMBERS = 11  # the cells before the text
_WORD = "5"  # the level of a word


def looks_like_tesseract(head: str) -> bool:
    return head.lstrip().startswith(_HEADER)


def read_tesseract(file: File) -> Rows:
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
