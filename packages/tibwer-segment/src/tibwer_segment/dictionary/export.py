"""Turning the forms of a dictionary into plain arrays."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer_segment.dictionary.entries import read_forms, rules_change_tokens
from tibwer_segment.dictionary.files import Dictionary
from tibwer_segment.dictionary.marks import class_table
from tibwer_segment.dictionary.original import check_has_words, reading
from tibwer_segment.libraries import botok_module
from tibwer_segment.matcher._compiled import Role, Symbols

CODES = 0x10000


class Arrays(NamedTuple):
    keys: NDArray[np.uint64]
    entries: NDArray[np.uint32]
    """The role, host and affix of each key."""
    classes: NDArray[np.uint8]
    needs_botok: bool
    """Whether the dictionary has rules that change tokens, which the matcher cannot apply."""


def export(dictionary: Dictionary) -> Arrays:
    with reading(dictionary):
        forms, needs_botok = read_forms(dictionary), rules_change_tokens(dictionary)
    check_has_words(dictionary, bool(forms))
    symbols = Symbols()
    begun, word, split = int(Role.IN_TRIE), int(Role.WORD), int(Role.AFFIXED)

    @functools.cache
    def add(form: str) -> int:
        return symbols.add(form.split("་"))

    rows: dict[int, tuple[int, int, int]] = {}
    # Most forms are affixed ones, which are rarely met. Last in line, they spare the cache.
    for form in sorted(sorted(forms, key=len), key=lambda form: bool(forms[form])):
        if length := forms[form]:
            row = begun | word | split, add(form[:-length]), add(form[-length:])
        else:
            row = begun if length is None else begun | word, 0, 0
        if "" not in (syllables := form.split("་")):  # botok never follows an empty one
            rows[symbols.add(syllables)] = row
    for stem in dict.fromkeys(form[: form.rfind("་") + 1] for form in forms):
        syllables = stem.split("་")
        for count in range(syllables.index("")):
            rows.setdefault(symbols.add(syllables[: count + 1]), (begun, 0, 0))
    dagdra = [add(particle.rstrip("་")) for particle in botok_module().DAGDRA]
    keys = np.array(symbols.own_keys(), np.uint64)
    entries = np.zeros((len(keys), 3), np.uint32)
    entries[list(rows)] = list(rows.values())
    entries[dagdra, 0] |= int(Role.DAGDRA)
    return Arrays(keys, entries, class_table(CODES), needs_botok)
