"""From the groups that a pipeline returns to words."""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import tibwer
from tibwer_segment.failures import failure
from tibwer_segment.letters import spells


def read_words(text: str, entries: Iterable[Any]) -> list[str]:
    """Cut from the text by offsets, as a group's `word` can gain spaces and lose vowels."""
    entries = list(entries)
    if not all(isinstance(entry, Mapping) for entry in entries):
        raise failure("bert", text, 'nlp must return a list of {"word": ...}')
    if all(entry.get("start") is not None for entry in entries):
        edges = [0, *(entry[edge] for entry in entries for edge in ("start", "end")), len(text)]
        gaps = "".join(
            text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)
        )
        cuts = [0, *edges[3:-1:2], len(text)]
        words = [text[start:stop] for start, stop in pairwise(cuts)]
        covered = cuts == sorted(cuts) and _holds_no_token(gaps)
    else:
        words = [entry["word"] for entry in entries]
        covered = spells(words, text, markup="#")
    if not covered:
        raise failure("bert", text, "the model's words do not cover it")
    return [word.strip() for word in words if word.strip()]


def _holds_no_token(gaps: str) -> bool:
    """A tokenizer may skip combining marks and control characters. They join the word before."""
    return all(
        unicodedata.category(character)[0] in "MC" or character == "\ufffd"
        for character in "".join(tibwer.syllable_segment(gaps))
    )
