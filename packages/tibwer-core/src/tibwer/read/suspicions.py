"""Signs that files will score, but not as the user meant."""

import re
from collections.abc import Sequence

from tibwer.read.sheet import Sheet

_SAMPLE = 200
_TIBETAN = re.compile("[\u0f00-\u0fff]")
_LETTER = re.compile("[\u0f00-\u0fff]|[^\\W\\d_]")
_ID = r"[!-+\--:<-~]"  # ASCII, but no space, comma or semicolon
_LOOKS_LIKE = {
    "jsonl": re.compile(r'\s*(\{\s*".*\})\s*$'),
    "trn": re.compile(rf".*\(({_ID}+)\)\s*$"),
    "kaldi": re.compile(rf"({_ID}+?\d{_ID}*|\d+|{_ID}+(?=[ \t]+[\u0f00-\u0fff]))(?:[ \t]|$)"),
    "csv": re.compile(rf'({_ID}+)[,;|]"?[\u0f00-\u0fff]'),
}


def other_format(sheet: Sheet) -> list[str]:
    """A caveat if a line file seems to have ids, or a keyed file seems to have none."""
    if sheet.kind == "keyed" and is_tibetan(sheet.columns[0]):
        return [f"{sheet.name} has Tibetan for ids; if it is plain text, pass --input-format lines"]
    if sheet.kind != "lines":
        return []
    lines = [line for line in sheet.columns[0][:_SAMPLE] if line.strip() and len(line) < 5000]
    for format, pattern in _LOOKS_LIKE.items():
        ids = {match[1] for line in lines if (match := pattern.match(line))}
        if len(ids) > 0.6 * len(lines):
            return [
                f"{sheet.name} looks keyed by ids, which are being scored as text; "
                f"if so, pass --input-format {format}"
            ]
    return []


def other_script(name: str, predictions: Sequence[str], references: Sequence[str]) -> list[str]:
    """A caveat if one side is in Tibetan script and the other is not."""
    shares = {"predictions": _tibetan_share(predictions), "references": _tibetan_share(references)}
    low, high = sorted(shares, key=shares.__getitem__)
    if not (0 <= shares[low] < 0.2 and shares[high] > 0.5):
        return []
    return [
        f"{name}: the {high} are in Tibetan script but the {low} are not; "
        f"if they are Wylie, pass --wylie {low}"
    ]


def has_outer_spaces(texts: Sequence[str]) -> bool:
    return any(text != text.strip() for text in texts[:: 1 + len(texts) // 10_000])


def is_tibetan(cells: Sequence[object]) -> bool:
    return _tibetan_share([cell for cell in cells if isinstance(cell, str)]) > 0.5


def _tibetan_share(texts: Sequence[str]) -> float:
    """Among the letters of a sample; -1 if it has none."""
    sample = "".join(text[:200] for text in texts[:: 1 + len(texts) // _SAMPLE])
    letters = len(_LETTER.findall(sample))
    return len(_TIBETAN.findall(sample)) / letters if letters else -1
