"""The text of a PAGE-XML or ALTO page, in reading order."""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tibwer.model.errors import InputError
from tibwer.read.rows import Rows
from tibwer.read.text import File

_ABOUT_PAGES = ("mets", "trpDocMetadata")  # exported beside the pages
_TRANSKRIBUS_INDEX = re.compile(r"readingOrder\s*\{\s*index:\s*(\d+)")


def looks_like(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(\w+:)?(PcGts|alto)[\s>]", head))


def read(file: File) -> Rows:
    """One page. A file that only describes pages has no rows."""
    try:
        with file.open() as raw:
            root = ElementTree.parse(raw).getroot()
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]  # each version has its own namespace
        if root.tag == "PcGts":
            text = "\n".join(line for region in _regions(root) for line in _page_lines(region))
            return Rows(file.name, [text], [file.name], kind="pages")
        if root.tag == "alto":
            text = "\n".join(filter(None, map(_alto_line, root.iter("TextLine"))))
            return Rows(file.name, [text], [file.name], kind="pages")
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is broken XML ({error}); export the page again") from None
    if root.tag in _ABOUT_PAGES:
        return Rows(file.name, [], [], kind="pages")
    raise InputError(
        f"{file.name} is <{root.tag}>, not PAGE-XML or ALTO; convert it, or move it away"
    )


def _regions(root: Element) -> list[Element]:
    """Those in the page's reading order, each with any inside it, then the rest as written."""
    by_id = {element.get("id"): element for element in root.iter()}
    listed = [by_id[id] for order in root.iter("ReadingOrder") for id in _ids(order) if id in by_id]
    found = dict.fromkeys(inner for outer in [*listed, root] for inner in _in_order(outer))
    return [element for element in found if element.tag in ("TextRegion", "TableCell")]


def _in_order(element: Element) -> Iterator[Element]:
    yield element
    if element.tag != "TextLine":
        for child in _by_index(element):
            yield from _in_order(child)


def _ids(group: Element) -> Iterator[str]:
    for member in _by_index(group):
        if reference := member.get("regionRef"):
            yield reference
        yield from _ids(member)


def _by_index(elements: Iterable[Element]) -> list[Element]:
    def index(element: Element) -> float:
        custom = _TRANSKRIBUS_INDEX.search(element.get("custom", ""))
        return float(element.get("index") or (custom[1] if custom else "inf"))

    return sorted(elements, key=index)


def _page_lines(region: Element) -> list[str]:
    lines = [_page_text(line) for line in _by_index(region.findall("TextLine"))]
    # A region repeats the text of what it holds, so its own counts only if that has none.
    if not any(map(_page_text, region.findall(".//TextLine") + region.findall(".//TextRegion"))):
        lines = _page_text(region).split("\n")
    return [line for line in lines if line.strip()]


def _page_text(element: Element) -> str:
    readings = _by_index(element.findall("TextEquiv"))
    own = readings[0].findtext("Unicode", "").strip("\n") if readings else ""
    return own or " ".join(filter(None, map(_page_text, _by_index(element.findall("Word")))))


def _alto_line(line: Element) -> str:
    if line.find("SP") is None:
        words = " ".join(word.get("CONTENT", "") for word in line.findall("String"))
        return words + "".join(hyphen.get("CONTENT", "") for hyphen in line.findall("HYP"))
    return "".join(" " if part.tag == "SP" else part.get("CONTENT", "") for part in line)
