"""Telling what the spaces of a file mean: whether they part letters, words or clauses."""

import re
from dataclasses import replace

from tibwer.model.escaping import is_mark
from tibwer.read.contents import START, sample
from tibwer.read.rows import Rows
from tibwer.text.joining import is_affix
from tibwer.text.segmenters import LETTER, TSEK, syllable_segment

_LONGEST_WORD = 3  # syllables in a field, on average. Longer ones are the clauses of running text.


def settle_fields(columns: list[Rows], systems: list[Rows]) -> list[list[Rows]]:
    """Join the texts that are written letter by letter, and mark those that are in words."""
    sides = [[_joined_letters(rows) for rows in side] for side in (columns, systems)]
    if not any(rows.fields for side in sides for rows in side):
        return sides
    # Opposite a file of words, the same words in any other format must be joined alike.
    return [list(map(_as_words, side)) for side in sides]


def _as_words(rows: Rows) -> Rows:
    """Mark the texts as words to be joined, if their spaces show that they are."""
    fields = _fields(some := sample(rows.texts))
    if _is_running_text(rows, some):
        return rows
    with_tsek = sum(field.endswith(TSEK) for field in fields)
    bare = sum(bool(re.match(LETTER, field[-1])) for field in fields)
    # A tokeniser's word has no tsek before an affix or a shad, and so many have none.
    has_affixes = 3 * with_tsek > bare and (rows.fields or len(fields) > len(some))
    is_spaced = len(fields) > 2 * len(some) and not rows.times and rows.kind != "pages"
    if not (has_affixes or is_spaced):
        return rows
    # Scripts that write word by word leave a space after the last.
    texts = [text.strip(" ") if isinstance(text, str) else text for text in rows.texts]
    rows = replace(rows, texts=texts, fields=True, has_affixes=has_affixes)
    return _with_affixes(rows) if has_affixes and rows.are_words else rows


def _fields(texts: list[str]) -> list[str]:
    # A sample may end within a field.
    return [f for text in texts for f in text.split()[: -1 if len(text) > START - 10 else None]]


def _is_running_text(rows: Rows, some: list[str]) -> bool:
    is_ctm = rows.times and not any(" " in text for text in some)
    syllables = sum(len(syllable_segment(text)) for text in some)
    return syllables > _LONGEST_WORD * len(_fields(some)) and not (rows.fields and is_ctm)


def _joined_letters(rows: Rows) -> Rows:
    """Join texts that a toolkit wrote letter by letter, as ESPnet does, or piece by piece."""
    fields = _fields(some := sample(rows.texts))
    by_letter = all(field[0] == "<" or all(map(is_mark, field[1:])) for field in fields) and any(
        field in ("<space>", TSEK) or is_mark(field[0]) for field in fields
    )
    if not by_letter and 2 * sum(text.startswith("▁") for text in some) <= len(some):
        # A format of words may also hold running text, whose spaces are meant.
        return replace(rows, fields=False) if rows.fields and _is_running_text(rows, some) else rows
    space = r"<space>|▁|\|" if by_letter else "▁"
    texts = [text and re.sub(space, " ", "".join(text.split())).strip() for text in rows.texts]
    return replace(rows, texts=texts, fields=False)


def _with_affixes(rows: Rows) -> Rows:
    """Move each affix of a CTM into the row of its syllable, so that no cut parts the two."""
    texts, times, kept = list(rows.texts), list(rows.times or ()), [0]
    tracks = list(zip(rows.ids or (), rows.channels or (), strict=True))
    for row in range(1, len(rows)):
        host = kept[-1]
        if tracks[row] == tracks[host] and is_affix(texts[host] or "", texts[row] or ""):
            texts[host] += f" {texts[row]}"
            times[host] = times[host][0], times[row][1]
        else:
            kept.append(row)
    return replace(rows, texts=texts, times=times).take(kept)
