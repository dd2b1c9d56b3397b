"""Inspectable word alignment for any language: every row, matches included.

These two functions take the reference first, and prefer a deletion to an insertion in a tie.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from tibwer.alignment.sequences import align


class AlignedWord(TypedDict):
    op: str
    reference: str | None
    hypothesis: str | None


class WordAlignment(TypedDict):
    reference_words: int
    hypothesis_words: int
    counts: dict[str, int]
    errors: int
    wer: float | None
    alignment: list[AlignedWord]


class Utterance(WordAlignment):
    utterance_id: Any


class CorpusScore(TypedDict):
    utterances: list[Utterance]
    total_reference_words: int
    total_errors: int
    micro_wer: float
    macro_utterance_wer: float


def align_words(reference: Sequence[str], hypothesis: Sequence[str]) -> WordAlignment:
    """Align two lists or tuples of words. `wer` is None if the reference is empty.

    >>> align_words(["ང", "འགྲོ"], ["ང", "ཡང", "འགྲོ"])["counts"]
    {'M': 2, 'S': 0, 'D': 0, 'I': 1}
    """
    _check_words(reference, "reference")
    _check_words(hypothesis, "hypothesis")
    edits = align(reference, hypothesis, tie_break="deletion")
    rows: list[AlignedWord] = []
    done = 0
    for edit in edits:
        rows += _matches(reference[done : edit.ref_index])
        rows.append({"op": edit.op, "reference": edit.ref, "hypothesis": edit.hyp})
        done = edit.ref_index + (edit.op != "I")
    rows += _matches(reference[done:])
    operations = [row["op"] for row in rows]
    return {
        "reference_words": len(reference),
        "hypothesis_words": len(hypothesis),
        "counts": {op: operations.count(op) for op in "MSDI"},
        "errors": len(edits),
        "wer": len(edits) / len(reference) if reference else None,
        "alignment": rows,
    }


def score_corpus(pairs: Iterable[tuple[Any, Sequence[str], Sequence[str]]]) -> CorpusScore:
    """Align (id, reference words, hypothesis words) triples. No reference may be empty.

    >>> score_corpus([("u1", ["ང", "འགྲོ"], ["ང"])])["micro_wer"]
    0.5
    """
    utterances: list[Utterance] = []
    rates = []
    for utterance_id, reference, hypothesis in pairs:
        try:
            aligned = align_words(reference, hypothesis)
        except ValueError as error:
            raise ValueError(f"utterance {utterance_id!r}: {error}") from None
        if aligned["wer"] is None:
            raise ValueError(
                f"utterance {utterance_id!r} has an empty reference, so it has no rate; remove it"
            )
        utterances.append({"utterance_id": utterance_id, **aligned})
        rates.append(aligned["wer"])
    if not utterances:
        raise ValueError("pairs is empty; pass at least one (id, reference, hypothesis)")
    total_words = sum(utterance["reference_words"] for utterance in utterances)
    total_errors = sum(utterance["errors"] for utterance in utterances)
    return {
        "utterances": utterances,
        "total_reference_words": total_words,
        "total_errors": total_errors,
        "micro_wer": total_errors / total_words,
        "macro_utterance_wer": math.fsum(rates) / len(rates),
    }


def _matches(words: Sequence[str]) -> list[AlignedWord]:
    return [{"op": "M", "reference": word, "hypothesis": word} for word in words]


def _check_words(words: object, name: str) -> None:
    if not isinstance(words, list | tuple):
        raise ValueError(
            f"{name} must be a list or tuple of words, not {type(words).__name__}; "
            "split text first, as in text.split()"
        )
    for index, word in enumerate(words):
        if not isinstance(word, str) or word.split() != [word]:
            raise ValueError(
                f"{name}[{index}] is {word!r}; a word is a non-empty string without whitespace"
            )
