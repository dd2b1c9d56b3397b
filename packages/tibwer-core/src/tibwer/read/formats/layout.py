"""PAGE-XML and ALTO, which share an extension."""

import re
from xml.etree import ElementTree

from tibwer.model.errors import InputError
from tibwer.read.formats import alto, page
from tibwer.read.rows import Rows
from tibwer.read.text import File, join_lines

_READERS = {"PcGts": page.regions, "alto": alto.regions}
_ABOUT_PAGES = ("mets", "trpDocMetadata")  # exported beside the pages


def looks_like(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(\w+:)?(PcGts|alto)[\s>]", head))


def read(file: File) -> Rows:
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
