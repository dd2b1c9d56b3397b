"""Joining lines, fields and corrected words with the punctuation that Tibetan is written with."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tibwer.text.segmenters import LETTER, TSEK

_TIBETAN_LETTER = "[\u0f00\u0f20-\u0f33\u0f35\u0f37\u0f39\u0f40-\u0fbc]"
_SHAD = "[\u0f0d-\u0f11\u0f14]"
# A break stands for a space between two syllables that nothing else parts, and between two shads.
_SPACED_BREAK = rf"(?<={LETTER})\n+(?={LETTER})|(?<={_SHAD})\n+(?={_SHAD})"
# A space between two fields, which may end and begin with sclite's marks.
_BETWEEN_FIELDS = r"([^\s{/()}])((?:\)|\s*\})*)[ \t]+(?=(?:\(|\{\s*(?:@\s*/\s*)?)*([^\s/}]))"
_AFFIXES = ("འི་", "འོ་", "འམ་", "འང་", "ར་", "ས་")  # as botok gives them
_CLOSED = "[ཀ-ྼ][གངདནབམརལས]་?$"  # a syllable with a suffix, which takes no affix
_PREFIXED = "(?<![ཀ-ྼ])[གདབམའ][ཀ-ཨ]$"  # or else a prefix and a root, as is left of དགའ
_AFFIX = rf"(?:{'|'.join(_AFFIXES).replace(TSEK, '')})(?![ཀ-ྼ])"
_BEFORE_AFFIX = rf"(?<!\S)(\S+)[ \t]+(?=({_AFFIX}))"


def mend_breaks(text: str) -> str:
    """Put a space before each line break that stands for one."""
    return re.sub(_SPACED_BREAK, " \n", text) if "\n" in text else text


def unbreak(text: str) -> str:
    r"""Take the line breaks out of a text.

    >>> unbreak("ཀ་\nཁ\nག།\n།ང")
    'ཀ་ཁ ག། །ང'
    """
    return mend_breaks(text).replace("\n", "")


def join_fields(text: str, has_affixes: bool = False) -> str:
    """Join words that are parted by spaces. Other scripts keep them, and so does a clause's end.

    `has_affixes` says that the words keep their tseks, so that an affix can be told from a word.

    >>> join_fields("ང བོད་པ་ ཡིན ། ཁོང (ཡང) OK"), join_fields("ང འི་ དེབ", has_affixes=True)
    ('ང་བོད་པ་ཡིན། ཁོང་(ཡང) OK', 'ངའི་དེབ')
    """
    if has_affixes:
        text = re.sub(_BEFORE_AFFIX, lambda m: m[1] if is_affix(m[1], m[2]) else m[0], text)
    spaced = text.replace("\n", " ")  # only now, since an affix is never on a line of its own
    return re.sub(_BETWEEN_FIELDS, lambda m: m[1] + m[2] + field_glue(m[1], m[3]), spaced)


def is_affix(before: str, field: str) -> bool:
    """Tell whether a field belongs to the syllable `before` it, among words that keep tseks."""
    if not (re.match(_AFFIX, field) and re.match("[ཀ-ྼ]", before[-1:])):
        return False
    end = before[-3:]
    return field.startswith("འི") or not re.search(_CLOSED, end) or bool(re.search(_PREFIXED, end))


@lru_cache(maxsize=4096)
def field_glue(last: str, first: str) -> str:
    """What is written between a word that ends in `last` and one that begins with `first`."""
    # Only a choice ends in @, and its other branches end in letters.
    after_letter = last == "@" or re.match(_TIBETAN_LETTER, last)
    if after_letter and re.match(_TIBETAN_LETTER, first):
        return TSEK
    if after_letter and re.match(_SHAD, first):
        return TSEK * (last == "ང")
    return "" if TSEK in (last, first) and min(last, first) >= "\u0f00" else " "


def join_lines(lines: Sequence[str]) -> str:
    """Join the lines of a page. Blank ones only part its blocks, and layout formats have none."""
    return "\n".join(line for line in lines if line.strip())


def replace_unit(before: str, old: str, new: str, after: str) -> tuple[str, int]:
    """Write a syllable or word behind `before`, and count the characters of `after` that must go.

    How a clause ends depends on its last letter, so a new last syllable may need another ending.
    """
    written, taken = _with_tseks(before, old, new, after[:1])
    was = _ending((before + old).removesuffix(TSEK))
    is_clause_end = was == "" and after.startswith(" ") and before.endswith(TSEK)
    found = re.match("་?།" + "|" * is_clause_end, after)
    if not found or was is None or (new and not re.search(LETTER, new)):
        return written, taken
    if (ending := _ending(written.removesuffix(TSEK))) is None:  # the whole clause is gone
        return written, len(after) - len(after[found.end() :].lstrip(" "))
    if ending == was:
        return written.removesuffix(TSEK), 0
    return written.removesuffix(TSEK) + ending, found.end()


def _ending(clause: str) -> str | None:
    """Return the punctuation that closes a clause, or None if it does not end in a letter."""
    if not _is_letter(clause[-1:]):
        return None
    return "་།" if clause.endswith("ང") else "" if re.search("[ཀག][ིེོ]?$", clause) else "།"


def _with_tseks(before: str, old: str, new: str, after: str) -> tuple[str, bool]:
    """Write a syllable or word behind `before`, with the tseks that its neighbours call for.

    Also tell whether `after`, the character that follows, is a tsek that must go.
    """
    word = new.removesuffix(TSEK)
    if not re.search(LETTER, word):  # punctuation, or nothing
        if not word and (after == TSEK or _is_letter(after)):
            return before, after == TSEK and not _is_letter(before[-1:])
        keeps_tsek = before.endswith("ང" + TSEK)
        return (before if keeps_tsek else before.removesuffix(TSEK)) + word, after == TSEK
    is_affix = new.startswith(_AFFIXES) and not re.search(_CLOSED, before)
    if is_affix or not _is_letter(word[0]):
        before = before.removesuffix(TSEK)
    elif _is_letter(before[-1:]) and (not _is_letter(old[:1]) or f"{old}་".startswith(_AFFIXES)):
        before += TSEK
    is_before_word = (
        _is_letter(word[-1]) and _is_letter(after) and (new != word or not _is_letter(old[-1:]))
    )
    return before + word + TSEK * is_before_word, False


def _is_letter(character: str) -> bool:
    return bool(re.match(LETTER, character))
