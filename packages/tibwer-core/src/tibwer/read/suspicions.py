"""Signs that files will score, but not as the user meant."""

import re

from tibwer.model.errors import InputError, option
from tibwer.read.contents import is_wylie, sample, tibetan_share
from tibwer.read.rows import Rows

_UNREAD = {
    "XML or HTML": r"\A<(\?xml|!DOCTYPE|(html|tt|TEI|body|Trans)[\s>])",
    "RTF": r"\A\{\\rtf",
    "a Praat TextGrid": r'\AFile type = "ooTextFile',
    "SubStation subtitles": r"\A\[Script Info\]",
    "timed text": r"^\s*\[?\d+:\d\d(:\d\d)?([.,]\d+)?([\]\s,]|$)|^\d+\.\d+\t\d+\.\d+\t",
}
# The first two bytes of Tibetan in UTF-8, as Windows and macOS misread them.
_MOJIBAKE = re.compile("à[¼½¾]|‡[ºΩæ]")
_LOST = "became ?, as when a spreadsheet saves ANSI; save the original again as CSV UTF-8"


def unread_format(head: str) -> str | None:
    """The timed or marked-up format that a plain file seems to be in, of those with no reader."""
    start = head.lstrip()[:100]
    return next((name for name, sign in _UNREAD.items() if re.search(sign, start, re.M)), None)


def check_scripts(references: Rows, systems: dict[str, Rows]) -> list[str]:
    """Caveats for a side that is not in Tibetan script. Wylie on both sides is in order."""
    share = tibetan_share(references.texts)
    if share <= 0 and _is_lost(references):
        raise InputError(f"{references.name}: the Tibetan of the references {_LOST}")
    caveats = []
    shares = {name: tibetan_share(rows.texts) for name, rows in systems.items()}
    if 0 <= share < 0.2 and max(shares.values()) > 0.5:
        cause = _cause(references, "references")
        caveats.append(f"the predictions are in Tibetan script but the references are not; {cause}")
    elif share == 0 and not is_wylie(references.texts):
        caveats.append(f"the references hold no Tibetan; {_cause(references, 'both')}")
    caveats = [f"{references.name}: {caveat}" for caveat in caveats]
    return caveats + [
        f"{name}: the references are in Tibetan script but the predictions are not; "
        + _cause(rows, "predictions")
        for name, rows in systems.items()
        if share > 0.5 and (0 <= shares[name] < 0.2 or _is_lost(rows))
    ]


def _is_lost(rows: Rows) -> bool:
    text = "".join("".join(sample(rows.texts)).split())
    return text.count("?") > len(text) / 2


def _cause(rows: Rows, side: str) -> str:
    if _is_lost(rows):
        return f"their Tibetan {_LOST}"
    if _MOJIBAKE.search("".join(sample(rows.texts))):
        return "they look like UTF-8 read in another encoding; open the original as UTF-8"
    wylie = f"if they are Wylie, pass {option('wylie', side)}"
    return wylie if is_wylie(rows.texts) else f"check their encoding or legacy font, or {wylie}"
