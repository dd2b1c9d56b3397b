"""Reading texts with gold words as tagged syllables."""

import gzip
import json
from itertools import accumulate
from typing import NamedTuple

from tibwer import syllable_segment
from tibwer_segment._tagger import Tag, host_of


class Clause(NamedTuple):
    syllables: list[str]
    tags: list[int]


def read_clauses(path):
    """The clauses of a gzipped JSONL file, each line of which has `text` and `words`."""
    clauses, number = [], 0
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):  # noqa: B007
                if line.strip():
                    record = json.loads(line)
                    clauses.append(tag(record["text"], record["words"]))
    except (OSError, EOFError, KeyError, TypeError, ValueError) as error:
        raise SystemExit(f"{path}, line {max(number, 1)}: {error!r}") from error
    return [clause for clause in clauses if clause.syllables]


def tag(text, words):
    """A word that ends inside a syllable, but not before an affix, is taken to go on."""
    syllables = syllable_segment(text)
    letters = ["".join(syllable_segment(word)) for word in words]
    if "".join(letters) != "".join(syllables):
        raise ValueError(f"the words {words} do not spell {text!r}")
    ends = set(accumulate(map(len, letters)))
    tags, start, is_open = [], 0, False
    for syllable in syllables:
        host_end, end = start + len(host_of(syllable)), start + len(syllable)
        if end in ends:
            cut = host_end < end and host_end in ends
            tags.append((Tag.END if is_open else Tag.SINGLE) | Tag.CUT * cut)
        else:
            tags.append(Tag.MIDDLE if is_open else Tag.BEGIN)
        start, is_open = end, end not in ends
    return Clause(syllables, tags)
