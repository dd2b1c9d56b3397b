"""Keeping users' text from acting as anything but text."""

import unicodedata

# Controls, invisible format characters, lone surrogates, and line and paragraph separators.
_UNSEEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def visible(text: str) -> str:
    r"""Spell out what a reader could not see, or a terminal would obey.

    >>> print(visible("ཀ\u200bཁ\n"))
    ཀ<U+200B>ཁ\n
    """
    return text if text.isprintable() else "".join(map(_spell, text))


def spreadsheet_safe(text: str) -> str:
    """A CSV cell that a spreadsheet will not evaluate: an apostrophe goes before a formula.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe("ཀ")
    ("'=1+1", 'ཀ')
    """
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + text if risky else text


def _spell(character: str) -> str:
    if unicodedata.category(character) not in _UNSEEN:
        return character
    return _SHORT.get(character) or f"<U+{ord(character):04X}>"
