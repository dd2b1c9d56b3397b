"""Turning the trie that botok builds into plain arrays."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tibwer_segment.dictionary.files import Dictionary
from tibwer_segment.dictionary.original import build_tokenizer
from tibwer_segment.libraries import botok_module
from tibwer_segment.matcher._compiled import Class, Role, Symbols

CODES = 0x10000

_LABELS = {"pos", "lemma", "sense", "freq"}
_CLASS_OF_CATEGORY = {
    "TSEK": Class.TSEK,
    "SKRT_LONG_VOW": Class.VISARGA,
    "TRANSPARENT": Class.SPACE,
    "NORMAL_PUNCT": Class.PUNCTUATION,
    "SPECIAL_PUNCT": Class.PUNCTUATION,
    "NUMERAL": Class.DIGIT,
    "SYMBOL": Class.SYMBOL,
    "NFC": Class.PRECOMPOSED,
    "LATIN": Class.LATIN,
    "CJK": Class.CJK,
    "OTHER": Class.OTHER,
}


class Arrays(NamedTuple):
    keys: NDArray[np.uint64]
    entries: NDArray[np.uint32]
    """The role, host and affix of each key."""
    classes: NDArray[np.uint8]
    needs_botok: bool
    """Whether the dictionary has rules that change tokens, which the matcher cannot apply."""


def export(dictionary: Dictionary) -> Arrays:
    tokenizer, symbols = build_tokenizer(dictionary), Symbols()
    rows = {}
    # Most entries are affixed forms, which are rarely met. Last in line, they spare the cache.
    nodes = _walk(tokenizer.tok.trie.head, ())
    for syllables, node in sorted(nodes, key=lambda n: ("affixation" in n[1].data, len(n[0]))):
        row = [Role.IN_TRIE | (Role.WORD if node.leaf else 0), 0, 0]
        if node.leaf and (length := _affix_length(node.data)):
            *rest, last = syllables
            host, affix = symbols.add([*rest, last[:-length]]), symbols.add([last[-length:]])
            row = [row[0] | Role.AFFIXED, host, affix]
        rows[symbols.add(syllables)] = row
    for particle in botok_module().DAGDRA:
        rows.setdefault(symbols.add([particle.rstrip("་")]), [0, 0, 0])[0] |= Role.DAGDRA
    keys = np.array(symbols.own_keys(), np.uint64)
    entries = np.zeros((len(keys), 3), np.uint32)
    entries[list(rows)] = list(rows.values())
    needs_botok = not all(_only_relabels(rule, tokenizer.adj) for rule in tokenizer.adj.rules)
    return Arrays(keys, entries, _classes(), needs_botok)


def _walk(node: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for syllable, child in node.children.items():
        if syllable:  # botok never follows an empty one
            yield (*path, syllable), child
            yield from _walk(child, (*path, syllable))


def _affix_length(data: dict[str, Any]) -> int:
    """0 for a form that is also an entry of its own."""
    if any(sense.get("affixed") is False for sense in data.get("senses", ())):
        return 0
    return int(data.get("affixation", {}).get("len", 0))


def _only_relabels(rule: dict[str, Any], rules: Any) -> bool:
    if rule["operation"] != "repl" or rule["matchidx"] > rules.no_token_matched(rule["matchcql"]):
        return False
    changes = botok_module().parse_cql_query(rule["replacecql"]) or []
    return len(changes) == 1 and _LABELS.issuperset(changes[0])


def _classes() -> NDArray[np.uint8]:
    category_of = botok_module("botok.textunits.charcategories").get_char_category
    names = botok_module().char_values

    def classify(code: int) -> Class:
        try:
            return _CLASS_OF_CATEGORY.get(names[category_of(chr(code))], Class.LETTER)
        except ValueError:
            return Class.UNASSIGNED

    return np.fromiter(map(classify, range(CODES)), np.uint8, CODES)
