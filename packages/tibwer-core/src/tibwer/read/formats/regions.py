"""What PAGE-XML and ALTO have in common: regions of some type, in a reading order."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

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
