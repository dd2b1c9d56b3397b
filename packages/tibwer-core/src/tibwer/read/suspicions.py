"""Signs that files will score, but not as the user meant."""

import re

from tibwer.model.errors import InputError, option
from tibwer.read.columns import is_title
from tibwer.read.contents import has_digit, holds_numbers, is_wylie, sample, tibetan_share
from tibwer.read.options import ReadOptions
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
_ESCAPED = re.compile(r"\\u0f|\\xe0\\xb|&#(x0?f|3[89]|40)\w\w;|<U\+0F", re.IGNORECASE)
_NO_VALUE = frozenset({"nan", "NaN", "None", "null", "NULL", "<NA>", "#N/A", "#NAME?", "#VALUE!"})
_LOST = "became ?, as when a spreadsheet saves ANSI; save the original again as CSV UTF-8"


def unread_format(head: str) -> str | None:
    """The timed or marked-up format that a plain file seems to be in, of those with no reader."""
    start = head.lstrip()[:100]
    return next((name for name, sign in _UNREAD.items() if re.search(sign, start, re.M)), None)


def check_texts(references: Rows, systems: dict[str, Rows]) -> list[str]:
    """Caveats for a side that is not Tibetan, or not all of it. Wylie on both sides is in order."""
    share = tibetan_share(references.texts)
    if share <= 0 and _is_lost(sample(references.texts)):
        raise InputError(f"{references.name}: the Tibetan of the references {_LOST}")
    shares = {name: tibetan_share(rows.texts) for name, rows in systems.items()}
    if share > 0.5:
        caveats = [*_header(references), *_partly_lost(references), *_spoiled(references)]
    elif share < 0.2 and max(shares.values()) > 0.5 and _is_foreign(references, share):
        cause = "the predictions are in Tibetan script but the references are not"
        return [f"{references.name}: {cause}; {_cause(references, 'references')}"]
    elif share <= 0 and _is_foreign(references, share) and not is_wylie(references.texts):
        return [f"{references.name}: the references hold no Tibetan; {_cause(references, 'both')}"]
    else:
        return []
    for name, rows in systems.items():
        if _is_foreign(rows, shares[name]):
            cause = "the references are in Tibetan script but the predictions are not"
            caveats.append(f"{name}: {cause}; {_cause(rows, 'predictions')}")
        else:
            caveats += _spoiled(rows)
    return caveats


def _is_foreign(rows: Rows, share: float) -> bool:
    """Texts that are all blank are in no script."""
    return share < 0.2 and bool(sample(rows.texts))


def _is_lost(texts: list[str]) -> bool:
    text = "".join("".join(texts).split())
    return text.count("?") + text.count("\ufffd") > len(text) / 2


def _cause(rows: Rows, side: str) -> str:
    texts = sample(rows.texts)
    if _is_lost(texts):
        return f"their Tibetan {_LOST}"
    if holds_numbers(texts):
        return "they are numbers, so check the file and the column"
    if _MOJIBAKE.search("".join(texts)):
        return "they look like UTF-8 read in another encoding; open the original as UTF-8"
    if _ESCAPED.search("".join(texts)):
        return "their letters were saved as escapes; write them again as UTF-8 text"
    wylie = f"if they are Wylie, pass {option('wylie', side)}"
    return wylie if is_wylie(texts) else f"check their encoding or legacy font, or {wylie}"


def _header(rows: Rows) -> list[str]:
    """A caveat if a file that has no columns begins with their names."""
    if rows.column or rows.times or rows.kind == "pages" or len(rows) < 2:
        return []
    first = rows.texts[0] or ""
    odd_id = rows.ids and not has_digit(rows.ids[0]) and has_digit(rows.ids[1])
    if is_title(first, ReadOptions()) or (odd_id and first.isascii() and first.isidentifier()):
        return [
            f"{rows.place(0)} looks like a header, but is being scored; remove it from each file"
        ]
    return []


def _partly_lost(references: Rows) -> list[str]:
    """A transcriber's ??? is shorter than a sentence."""
    if any(text.count("?") > 8 and _is_lost([text]) for text in sample(references.texts)):
        return [f"{references.name}: the Tibetan of some references {_LOST}"]
    return []


def _spoiled(rows: Rows) -> list[str]:
    """Caveats for what a script or a spreadsheet wrote in place of a text."""
    name = f"{rows.name}, column {rows.column}" if rows.column else rows.name
    texts, caveats = sample(rows.texts), []
    if texts and all(text.startswith(("['", '["')) for text in texts):
        caveats.append(
            f"{name}: each text is a printed list, brackets and all; write only its text"
        )
    if rows.column and (words := _NO_VALUE.intersection(rows.texts)):
        row = min(map(rows.texts.index, words))
        caveats.append(
            f"{name}: {rows.texts[row]!r} is being scored as text, first at {rows.place(row)}; "
            "if it stands for no value, empty such cells or remove their rows"
        )
    return caveats
