"""What a column or a file seems to hold, judged from a sample."""

import re
from collections.abc import Sequence
from typing import Any

from tibwer.model.arguments import AnyOf

_SAMPLE = 200
_TIBETAN = re.compile("[\u0f00-\u0fff]")
_LETTER = re.compile("[\u0f00-\u0fff]|[^\\W\\d_]")
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d(?:[eE][-+]?\d+)?\s*%?|nan|inf|n/?a", re.ASCII | re.I)
_WYLIE_SYLLABLE = re.compile(r"[bcdghj-pr-twyz'.+]*[aeiou](?:ng?|[gdbmrl'])?[sd]?(?:'[aeiou]m?)*")
_WORD = re.compile(r"[^\s/;|]+")
_WORDS_OF_A_LABEL = 3
_REPEATS_OF_A_LABEL = 4


def sample(cells: Sequence[Any]) -> list[str]:
    """The start of some texts that are not blank, from all over the column."""
    spread = (cells[row] for row in range(0, len(cells), 1 + len(cells) // _SAMPLE))
    texts = (str(cell)[:200].strip() for cell in spread if isinstance(cell, str | AnyOf))
    return list(filter(None, texts))


def tibetan_share(cells: Sequence[Any]) -> float:
    """Among the letters; -1 if there are none."""
    text = "".join(sample(cells))
    letters = len(_LETTER.findall(text))
    return len(_TIBETAN.findall(text)) / letters if letters else -1


def is_text(cells: Sequence[Any]) -> bool:
    return {str, type(None)}.issuperset(map(type, cells))


def is_tibetan(cells: Sequence[Any]) -> bool:
    return tibetan_share(cells) > 0.5


def is_wylie(cells: Sequence[Any]) -> bool:
    words = _WORD.findall(" ".join(sample(cells)).lower())
    return sum(bool(_WYLIE_SYLLABLE.fullmatch(word)) for word in words) > len(words) / 2


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def holds_numbers(cells: Sequence[Any]) -> bool:
    texts = sample(cells)
    return bool(texts) and all(map(_NUMBER.fullmatch, texts))


def holds_transcripts(cells: Sequence[Any], references: Sequence[Any]) -> bool:
    """False only if it plainly does not: numbers, a few values over and over, names or paths."""
    texts = sample(cells)
    if not texts:  # a system that failed throughout must still be charged
        return is_text(cells)
    distinct = min(len(texts), len(set(sample(references))))
    if (
        holds_numbers(texts)
        or len(set(texts)) * _REPEATS_OF_A_LABEL <= distinct > _WORDS_OF_A_LABEL
    ):
        return False
    latin = not _LETTER.search(re.sub("[\0-\u024f]", "", "".join(texts)))
    short = sum(len(text.split()) for text in texts) <= _WORDS_OF_A_LABEL * len(texts)
    in_tibetan = is_tibetan(references) or is_wylie(references)
    return not (latin and short and in_tibetan and not is_wylie(texts))


def is_keyed(head: str, pattern: re.Pattern[str]) -> bool:
    """Whether most of a file's first lines have an id of their own, which `pattern` captures."""
    lines = [line for line in head.split("\n")[:_SAMPLE] if line.strip()]
    return len({match[1] for line in lines if (match := pattern.match(line))}) > 0.6 * len(lines)


def is_bare(head: str) -> bool:
    """Whether nearly all of a file's first lines are without any ASCII but spaces."""
    lines = [line for line in head.split("\n")[:_SAMPLE] if line.strip()]
    return (
        bool(lines) and sum(bool(re.search("[!-~\t]", line)) for line in lines) <= len(lines) / 20
    )
