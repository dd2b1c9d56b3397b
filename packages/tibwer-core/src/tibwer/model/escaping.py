"""Keeping users' text from acting as anything but text."""

import re
import unicodedata

# Controls, invisible format characters, lone surrogates, and line and paragraph separators.
_UNSEEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Marks and letters by category, but drawn as nothing: joiners, fillers and variation selectors.
_BLANK = "[\u034f\u115f\u1160\u3164\ufe00-\ufe0f\uffa0]"
_AFTER_GAP = "(?:^|(?<=[␣\u0f0b-\u0f14]))(?=(.))"
_LONGEST_EDIT, _KEPT = 300, 40  # code points; only collapsed output makes an edit so long
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def visible(text: str) -> str:
    r"""Spell out what a reader could not see, or a terminal would obey.

    >>> print(visible("ཀ\u200bཁ\n"))
    ཀ<U+200B>ཁ\n
    """
    plain = text.isprintable() and (text.isascii() or not re.search(_BLANK, text))
    return text if plain else "".join(map(_spell, text))


def from_visible(text: str) -> str:
    """Undo `visible`."""
    text = re.sub(r"<U\+([0-9A-F]{4,5})>", lambda code: chr(int(code[1], 16)), text)
    for character, spelled in _SHORT.items():
        text = text.replace(spelled, character)
    return text


def spell_out(text: str) -> str:
    """Show one side of an edit: a space is ␣, no text is ∅, and a stray mark sits on ◌.

    >>> spell_out("ི ཀ་ྲ")
    '◌ི␣ཀ་◌ྲ'
    """
    if len(text) > _LONGEST_EDIT:
        cut = next((k for k in range(_KEPT, 2 * _KEPT) if not is_mark(text[k])), _KEPT)
        return f"{spell_out(text[:cut])} … {len(text) - cut} more code points"
    spelled = re.sub(r"\s", lambda m: "␣" if m[0] == " " else f"<U+{ord(m[0]):04X}>", visible(text))
    return re.sub(_AFTER_GAP, lambda m: "◌" * is_mark(m[1]), spelled) or "∅"


def is_mark(character: str) -> bool:
    """Whether it is drawn on the letter before, as vowels and subjoined letters are."""
    return unicodedata.category(character)[0] == "M"


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would take for a formula.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe("ཀ")
    ("'=1+1", 'ཀ')
    """
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if risky else text


def _spell(character: str) -> str:
    if unicodedata.category(character) not in _UNSEEN and not re.match(_BLANK, character):
        return character
    return _SHORT.get(character) or f"<U+{ord(character):04X}>"
