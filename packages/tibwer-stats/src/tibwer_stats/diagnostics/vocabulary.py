"""Which of the wrongly produced syllables are not syllables at all."""

import reprlib
from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

import tibwer
from tibwer_stats.diagnostics.concentration import share

Vocabulary: TypeAlias = Iterable[str] | Callable[[str], bool]
Known: TypeAlias = frozenset[str] | Callable[[str], bool]


def read_vocabulary(vocabulary: Vocabulary) -> Known:
    if callable(vocabulary):
        return vocabulary
    if isinstance(vocabulary, Iterable) and not isinstance(vocabulary, str):
        units = list(vocabulary)
        if all(isinstance(unit, str) for unit in units):
            return frozenset(units)
    raise TypeError(
        "vocabulary must be a collection of strings, or a function that tests one, "
        f"not {reprlib.repr(vocabulary)}"
    )


def malformed(table: tibwer.Edits, known: Known) -> dict[str, float | None]:
    if not callable(known):
        _warn_if_unfit(known)
    is_attested = known if callable(known) else known.__contains__
    produced = np.bincount(table.hyp[table.hyp >= 0]).tolist()
    total = sum(produced)
    attested = sum(
        n for unit, n in zip(table.units, produced, strict=False) if n and is_attested(unit)
    )
    return {
        "malformed": total - attested,
        "attested": attested,
        "share": share(total - attested, total),
        "vocabulary_size": None if callable(known) else len(known),
    }


def _warn_if_unfit(known: frozenset[str]) -> None:
    """Only a warning, and the entries stay as given, so that the figures are tibetan-wer's."""
    # The blank line at the end of a file is harmless.
    entries = [entry for entry in known if entry.strip()]
    remedy = "build it with syllable_segment"
    if not entries:
        tibwer.extend.warn(
            f"vocabulary is empty, so every wrong syllable counts as malformed; {remedy}"
        )
    elif unfit := [entry for entry in entries if tibwer.syllable_segment(entry) != [entry]]:
        tibwer.extend.warn(
            f"{len(unfit)} of {len(known)} entries in vocabulary, such as "
            f"{reprlib.repr(min(unfit))}, are not bare syllables and match nothing; {remedy}"
        )
