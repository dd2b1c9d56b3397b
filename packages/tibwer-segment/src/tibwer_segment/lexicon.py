"""Compiling a dictionary into the matcher's lexicon, which is kept on disk for the next process.

The entries are read as botok reads them, with its syllable rules. Its trie is not used, since that
also holds the senses of every affixed form and takes ten times as long to build.
"""

import csv
import functools
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tibwer import SYLLABLE_DELIMITERS
from tibwer.extend import clear_drafts, write_atomically
from tibwer_segment._matcher import Class, Lexicon, Mark, Role, Symbols
from tibwer_segment.cache import cache_folder
from tibwer_segment.dictionary import PARTS, Dictionary, check_has_words, reading
from tibwer_segment.loading import botok_module, loaded_once, tokens_version

_LETTERS = "\u0f35\u0f37\u0f38\u0f40-\u0f86\u0f90-\u0fbc"
PRECOMPOSED = (
    "\u0f43\u0f48\u0f4d\u0f52\u0f57\u0f5c\u0f69\u0f73\u0f75-\u0f79\u0f81"
    "\u0f93\u0f9d\u0fa2\u0fa7\u0fac\u0fb9"
)

FOREIGN = re.compile(rf"(?:[^\s{SYLLABLE_DELIMITERS}{_LETTERS}]|[{PRECOMPOSED}])+")
"""Numerals, symbols and other scripts: a reader counts them as text, but botok prints nothing."""
INVISIBLE = re.compile(f"(?![\u0f00-\u0fff])[{SYLLABLE_DELIMITERS}]")

_PATTERNS = {
    Mark.WHITESPACE: re.compile(r"\s+"),
    Mark.DELIMITER: re.compile(rf"[\s{SYLLABLE_DELIMITERS}]+"),
    Mark.FOREIGN: FOREIGN,
    Mark.INVISIBLE: INVISIBLE,
}

# botok's classes. A later one takes precedence, and what is left over is OTHER.
_CLASSES = {
    Class.LATIN: "\x21-\u036f\u1e00-\u1fff",
    Class.CJK: "\u200c-\ufaff\ufe30-\ufe4f",
    Class.SPACE: "\t\n \u180e\u2000-\u200b\u202f\u205f\u3000\ufeff",
    Class.LETTER: "\u0f00-\u0fff",
    Class.TSEK: "\u0f0b\u0f0c",
    Class.VISARGA: "\u0f7f",
    Class.DIGIT: "\u0f20-\u0f29",
    Class.PUNCTUATION: (
        "\u0f01-\u0f0a\u0f0d-\u0f12\u0f14\u0f34\u0f3a-\u0f3f\u0fd0\u0fd1\u0fd3\u0fd4\u0fd9\u0fda"
    ),
    Class.SYMBOL: (
        "\u0f13\u0f15-\u0f1f\u0f2a-\u0f33\u0f36\u0f39\u0f87-\u0f8f\u0fbe-\u0fcc\u0fce\u0fcf"
        "\u0fd2\u0fd5-\u0fd8"
    ),
    Class.PRECOMPOSED: f"\u0f00{PRECOMPOSED}",
    Class.UNASSIGNED: "\u0f6d-\u0f70\u0f98\u0fbd\u0fcd\u0fdb-\u0fff",
}

_FORMAT = 2  # of the file; raise it when an array, a key, a role or a class changes its meaning
CODES = 0x10000

_INFLECTED = {"words": True, "words_skrt": True, "words_non_inflected": False, "remove": True}
_LABELS = {"pos", "lemma", "sense", "freq"}
_SYLLABLE = "[\u0f40-\u0f6c\u0f71-\u0f7e\u0f80-\u0f84\u0f90-\u0f97\u0f99-\u0fbc]+"
_PLAIN = re.compile(f"(?!.*[{PRECOMPOSED}])({_SYLLABLE}(?:་{_SYLLABLE})*)་?\n?")


def mark_table() -> NDArray[np.uint8]:
    """Tabulate what tibwer's own rules make of each code point."""
    table = np.zeros(CODES, np.uint8)
    for mark, pattern in _PATTERNS.items():
        for run in _runs(pattern):
            table[run] |= int(mark)
    return table


def class_table() -> NDArray[np.uint8]:
    """Tabulate botok's class of each code point."""
    table = np.full(CODES, Class.OTHER, np.uint8)
    for kind, members in _CLASSES.items():
        for run in _runs(f"[{members}]+"):
            table[run] = kind
    return table


def _runs(pattern: str | re.Pattern[str]) -> list[slice]:
    characters = np.arange(CODES, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return [slice(*run.span()) for run in re.finditer(pattern, characters)]


@loaded_once
def load_lexicon(dictionary: Dictionary) -> tuple[Lexicon, bool]:
    """Load a dictionary's lexicon from the cache folder, or build it and leave it there.

    Also returns whether the dictionary has rules that change tokens, which only botok can apply.
    """
    name = f"lexicon-{_FORMAT}-botok-{tokens_version()}-{dictionary.sha256[:12]}.npz"
    path = cache_folder() / name
    clear_drafts(path.parent)
    # A damaged file fails the archive's checksums. NumPy and zipfile raise many kinds of error.
    with suppress(Exception), open(path, "rb") as file:
        return _compile(**np.load(file))
    arrays = build_arrays(dictionary)
    np.savez(content := io.BytesIO(), **arrays)
    # A folder that cannot be written costs time in the next process, and nothing else.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.getvalue())
    return _compile(**arrays)


def _compile(needs_botok: Any, **arrays: Any) -> tuple[Lexicon, bool]:
    return Lexicon(**arrays, marks=mark_table()), bool(needs_botok)


def build_arrays(dictionary: Dictionary) -> dict[str, Any]:
    """Turn a dictionary into the arrays of a `Lexicon`. An entry is a role, a host and an affix."""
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
    return {"keys": keys, "entries": entries, "classes": class_table(), "needs_botok": needs_botok}


def read_forms(dictionary: Dictionary) -> dict[str, int | None]:
    """Map each form of each word, with tseks between its syllables, to the length of its affix.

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
    """Yield each line with its kind. Removals end each part; botok follows the disk's order."""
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
