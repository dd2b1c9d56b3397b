"""Pages in XML: PAGE-XML and ALTO, with their regions and reading order, and TEI."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tibwer.model.errors import InputError
from tibwer.read.rows import Rows, as_pages
from tibwer.read.source import File
from tibwer.text.joining import join_lines, unbreak

_TRANSKRIBUS_INDEX = re.compile(r"readingOrder\s*\{\s*index:\s*(\d+)")


class _Region(NamedTuple):
    lines: list[str]
    types: frozenset[str]
    doubt: str = ""
    page: int = 0


def _in_order(
    root: Element, listed: list[Element], following: Mapping[Element, Element]
) -> list[Element]:
    """Return every element down to the lines: those listed, then the rest as written.

    Each is followed by what it holds, except for what has a place of its own, and then by the
    element that it points to in `following`.
    """
    placed = {*listed, *following.values()}
    found: dict[Element, None] = {}

    def visit(element: Element | None) -> None:
        while element is not None and element not in found:
            found[element] = None
            for child in _by_index(element) if element.tag != "TextLine" else ():
                if child not in placed:
                    visit(child)
            element = following.get(element)

    for start in [*listed, root, *following]:  # the last for a chain that has no beginning
        visit(start)
    return list(found)


def _by_index(elements: Iterable[Element]) -> list[Element]:
    def index(element: Element) -> float:
        custom = _TRANSKRIBUS_INDEX.search(element.get("custom", ""))
        return float(element.get("index") or (custom[1] if custom else "inf"))

    return sorted(elements, key=index)


def _inherit_types(
    root: Element, own: Callable[[Element], Iterable[str | None]]
) -> dict[Element, frozenset[str]]:
    """Return the types of each element, which are those of its parent if it has none."""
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
"""The types of region in PAGE's schema. A book may lack one without its name being a slip."""

_PARTS = {"TextLine": ("Word", " "), "Word": ("Glyph", "")}
_TRANSKRIBUS_TYPE = re.compile(r"structure\s*\{[^}]*?\btype:\s*([^;}]+)")


def _page_regions(root: Element) -> Iterator[_Region]:
    by_id = {element.get("id"): element for element in root.iter()}
    listed = [by_id[id] for order in root.iter("ReadingOrder") for id in _ids(order) if id in by_id]
    types = _inherit_types(root, _types)
    for element in _in_order(root, listed, {}):
        if element.tag in ("TextRegion", "TableCell"):
            yield _region(element, types[element])


def _ids(group: Element) -> Iterator[str]:
    for member in _by_index(group):
        if reference := member.get("regionRef"):
            yield reference
        yield from _ids(member)


def _types(element: Element) -> list[str | None]:
    if element.tag == "TableRegion":
        return ["table"]
    if element.tag != "TextRegion":
        return []
    return [element.get("type"), *_TRANSKRIBUS_TYPE.findall(element.get("custom", ""))]


def _region(region: Element, types: frozenset[str]) -> _Region:
    # A region repeats the text of what it holds, so its own counts only if that has none.
    own = _page_text(region)
    lines = [_page_text(line) for line in _by_index(region.findall("TextLine"))]
    if any(map(_page_text, region.findall(".//TextRegion") + region.findall("*//TextLine"))):
        return _Region(lines, types)
    if not any(lines):
        return _Region(own.split("\n"), types)
    if "".join(own.split()) in ("", "".join("".join(lines).split())):
        return _Region(lines, types)
    doubt = f"the text of region {region.get('id')!r} and that of its lines disagree"
    return _Region(lines, types, f"{doubt}; the lines were scored")


def _page_text(element: Element) -> str:
    """Return the first reading of an element of PAGE, or else that of its words or glyphs."""
    readings = _by_index(element.findall("TextEquiv"))
    own = readings[0].findtext("Unicode", "").strip("\n") if readings else ""
    if own.strip() or element.tag not in _PARTS:
        return own
    tag, between = _PARTS[element.tag]
    return between.join(filter(None, map(_page_text, _by_index(element.findall(tag)))))


def _alto_regions(root: Element) -> Iterator[_Region]:
    """Yield the lines of ALTO, each as a region, since a reading order may name single lines."""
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

    types = _inherit_types(root, own_types)
    pages = {line: k for k, page in enumerate(root.findall("Layout/Page")) for line in page.iter()}
    for element in _in_order(root, listed, following):
        if element.tag == "TextLine":
            yield _Region([_alto_text(element)], types[element], page=pages.get(element, 0))


def _alto_text(line: Element) -> str:
    if line.find("SP") is None:
        words = " ".join(word.get("CONTENT", "") for word in line.findall("String"))
        return words + "".join(hyphen.get("CONTENT", "") for hyphen in line.findall("HYP"))
    return "".join(" " if part.tag == "SP" else part.get("CONTENT", "") for part in line)


_NOT_ON_THE_PAGE = {"teiHeader", "note", "fw", "del", "corr", "reg", "expan", "rdg", "figDesc"}
_TEI_BLOCKS = {"p", "l", "head", "ab", "div", "item", "trailer"}


def _tei_pages(file: File, root: Element) -> Rows:
    """Cut a text at its `pb` and `lb`. Where it has no `lb`, its paragraphs are its lines."""
    names: list[str | None] = [None]
    pages: list[list[str]] = [[]]
    has_lines = any(_milestone(element) == "line" for element in root.iter())

    def visit(element: Element) -> None:
        if _milestone(element) == "page":
            names.append(element.get("n"))
            pages.append([])
        starts_a_line = _milestone(element) == "line" if has_lines else element.tag in _TEI_BLOCKS
        pages[-1].append("\0" if starts_a_line else "\n" * (element.tag in _TEI_BLOCKS))
        pages[-1].append(element.text or "" if element.tag not in ("choice", "app") else "")
        for child in element:
            # A correction that stands alone, outside a choice, is the only text there is.
            stands_alone = child.tag in ("corr", "reg", "expan") and element.tag != "choice"
            if stands_alone or child.tag not in _NOT_ON_THE_PAGE:
                visit(child)
            pages[-1].append(child.tail or "" if element.tag not in ("choice", "app") else "")

    visit(root)
    texts = []
    for page in pages:
        # The file's own line breaks and indentation are only its layout.
        lines = re.sub(r"[ \t]*\n\s*", "\n", "".join(page)).split("\0")
        texts.append(join_lines([unbreak(line).strip(" \t") for line in lines]))
    if len(texts) > 1:
        names, texts = names[1:], [join_lines(texts[:2]), *texts[2:]]
    return as_pages(file.name, texts, names)


def _milestone(element: Element) -> str | None:
    if element.tag == "milestone":
        return element.get("unit")
    return {"pb": "page", "lb": "line"}.get(element.tag)


def read_xml(file: File) -> Rows:
    """Read the pages of a file. One that only describes pages has no rows."""
    root = file.xml()
    try:
        if root.tag == "TEI":
            return _tei_pages(file, root)
        if root.tag in ("mets", "trpDocMetadata"):  # exported beside the pages
            return Rows(file.name, [], [], kind="pages")
        if root.tag not in ("PcGts", "alto"):
            cause = f"{file.name} is <{root.tag}>, not PAGE-XML, ALTO or TEI"
            raise InputError(f"{cause}; convert it, or move it away")
        regions = list((_alto_regions if root.tag == "alto" else _page_regions)(root))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is broken XML ({error}); export the page again") from None
    types = frozenset(type for region in regions for type in region.types)
    if types and file.options.regions:
        regions = [region for region in regions if region.types & set(file.options.regions)]
    pages: list[list[str]] = [[] for _ in root.findall("Layout/Page") or [root]]
    for region in regions:
        pages[region.page] += region.lines
    doubts = [f"{file.name}: {region.doubt}" for region in regions if region.doubt]
    rows = as_pages(file.name, list(map(join_lines, pages)))
    return replace(rows, region_types=types).noting(*doubts[:1])
