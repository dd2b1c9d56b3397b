"""The words and rules of a dictionary, read as botok reads them.

botok's syllable rules are used, but not its trie, which takes ten times as long to build because
it also holds the senses of every affixed form.
"""

import csv
import functools
import io
import re
from collections.abc import Iterator
from typing import Any

from tibwer_segment.dictionary.files import PARTS, Dictionary
from tibwer_segment.dictionary.marks import PRECOMPOSED
from tibwer_segment.libraries import botok_module

_INFLECTED = {"words": True, "words_skrt": True, "words_non_inflected": False, "remove": True}
_LABELS = {"pos", "lemma", "sense", "freq"}
_SYLLABLE = "[\u0f40-\u0f6c\u0f71-\u0f7e\u0f80-\u0f84\u0f90-\u0f97\u0f99-\u0fbc]+"
_PLAIN = re.compile(f"(?!.*[{PRECOMPOSED}])({_SYLLABLE}(?:་{_SYLLABLE})*)་?\n?")


def read_forms(dictionary: Dictionary) -> dict[str, int | None]:
    """Each form, with tseks between its syllables, and the length of its affix.

    That is 0 for a form that stays whole, as any entry does, and None for one that was removed.
    """
    syllable_rules = botok_module().BoSyl()

    @functools.cache
    def affixed(syllable: str) -> list[tuple[str, int]]:
        found = syllable_rules.get_all_affixed(syllable) or ()
        return [(form, affix["len"]) for form, affix in found]

    lengths: dict[str, int | None] = {}
    whole, removed = set(), set[str]()
    for kind, line in _entries(dictionary):
        if (word := _cleaned(line if kind == "remove" else line.partition("\t")[0])) is None:
            continue
        stem, tsek, last = word.rpartition("་")
        forms = {stem + tsek + form: size for form, size in affixed(last) if _INFLECTED[kind]}
        if kind == "remove":
            removed.update([word], forms)
            continue
        lengths.setdefault(word, 0)
        lengths.update(forms)
        if removed:
            removed.difference_update([word], forms)
        # Where a line has no tab, botok reads its word a second time, up to a comma.
        entry = _cleaned(line.partition(",")[0]) if "\t" not in line and "," in line else word
        if entry in lengths:
            whole.add(entry)
    return lengths | dict.fromkeys(whole, 0) | dict.fromkeys(removed & lengths.keys())


def _entries(dictionary: Dictionary) -> Iterator[tuple[str, str]]:
    """The kind and text of each line. Removals end each part, where botok's order is the disk's."""
    paths = (name.split("/") for name in dictionary.files)
    for path in sorted(paths, key=lambda path: (PARTS.index(path[0]), path[1] == "remove", path)):
        if (kind := path[1]).startswith("rules"):
            continue
        for line in _lines(dictionary, "/".join(path)):
            if kind not in _INFLECTED:
                raise ValueError(f"the folder {kind} is none of rules, {', '.join(_INFLECTED)}")
            yield kind, line


def _lines(dictionary: Dictionary, name: str) -> Iterator[str]:
    file = io.StringIO(dictionary.files[name].decode("utf-8-sig"), newline=None)
    return filter(None, (line.partition("#")[0] for line in file))


def _cleaned(word: str) -> str | None:
    if plain := _PLAIN.fullmatch(word):
        return plain[1]
    syllables = botok_module().TokChunks(word).get_syls()
    return "་".join(syllables) if syllables else None


def rules_change_tokens(dictionary: Dictionary) -> bool:
    """Whether any rule does more than relabel. Those among the adjustments replace the others."""
    main, adjusted = (
        [name for name in dictionary.files if name.startswith(f"{part}/rules/")] for part in PARTS
    )
    lines = (line.strip() for name in adjusted or main for line in _lines(dictionary, name))
    parser = botok_module().AdjustTokens()
    rules = list(map(parser.parse_rule, csv.reader(filter(None, lines), delimiter="\t")))
    return not all(_only_relabels(rule, parser) for rule in rules)


def _only_relabels(rule: dict[str, Any], parser: Any) -> bool:
    if rule["operation"] != "repl" or rule["matchidx"] > parser.no_token_matched(rule["matchcql"]):
        return False
    changes = botok_module().parse_cql_query(rule["replacecql"]) or []
    return len(changes) == 1 and _LABELS.issuperset(changes[0])
