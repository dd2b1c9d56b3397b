"""The text of an ALTO page."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tibwer.read.formats.regions import Region, in_order, inherit_types


def regions(root: Element) -> Iterator[Region]:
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
            yield Region([_text(element)], types[element])


def _text(line: Element) -> str:
    if line.find("SP") is None:
        words = " ".join(word.get("CONTENT", "") for word in line.findall("String"))
        return words + "".join(hyphen.get("CONTENT", "") for hyphen in line.findall("HYP"))
    return "".join(" " if part.tag == "SP" else part.get("CONTENT", "") for part in line)
