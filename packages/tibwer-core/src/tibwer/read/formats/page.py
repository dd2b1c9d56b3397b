"""The text of a PAGE-XML page."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tibwer.read.formats.regions import Region, by_index, in_order, inherit_types

TYPES = {
    *("paragraph", "heading", "caption", "header", "footer", "page-number", "drop-capital"),
    *("credit", "floating", "signature-mark", "catch-word", "marginalia", "footnote"),
    *("footnote-continued", "endnote", "toc-entry", "list-label", "other", "table"),
}
"""Those of the schema, which a book may well lack without the name being a slip."""

_PARTS = {"TextLine": ("Word", " "), "Word": ("Glyph", "")}
_TRANSKRIBUS_TYPE = re.compile(r"structure\s*\{[^}]*?\btype:\s*([^;}]+)")


def regions(root: Element) -> Iterator[Region]:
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
    own, lines = _text(region), [_text(line) for line in by_index(region.findall("TextLine"))]
    if any(map(_text, region.findall(".//TextRegion") + region.findall("*//TextLine"))):
        return Region(lines, types)
    if not any(lines):
        return Region(own.split("\n"), types)
    if "".join(own.split()) in ("", "".join("".join(lines).split())):
        return Region(lines, types)
    doubt = f"the text of region {region.get('id')!r} and that of its lines disagree"
    return Region(lines, types, f"{doubt}; the lines were scored")


def _text(element: Element) -> str:
    """Its first reading, or else that of its words or glyphs."""
    readings = by_index(element.findall("TextEquiv"))
    own = readings[0].findtext("Unicode", "").strip("\n") if readings else ""
    if own.strip() or element.tag not in _PARTS:
        return own
    tag, between = _PARTS[element.tag]
    return between.join(filter(None, map(_text, by_index(element.findall(tag)))))
