"""How well published and strict words match the gold words of the SOAS corpus.

A word is a span of the clause's letters, and is right if both of its ends are. Punctuation is
left out on both sides, since it is no word for either mode.
"""

import json
import sys

from workloads import DATA, REAL

import tibwer


def letters(text):
    return "".join(tibwer.syllable_segment(text))


def spans(words, text):
    """Where each word lies. Searching forward keeps the place after a word that botok lost."""
    found, at = set(), 0
    for word in filter(None, map(letters, words)):
        if (start := text.find(word, at)) >= 0:
            at = start + len(word)
            found.add((start, at))
    return found


def measure(clauses, strict):
    pack = DATA / "botok-pack" / "general"
    texts = [clause["text"] for clause in clauses]
    right = given = wanted = 0
    segments = tibwer.segment_all(texts, dictionary=pack, strict=strict)
    for clause, words in zip(clauses, segments, strict=True):
        text = letters(clause["text"])
        words = [word.removeprefix("-") for word in words if word]
        gold = spans(clause["words"], text)
        right += len(spans(words, text) & gold)
        given, wanted = given + len(words), wanted + len(gold)
    return right / given, right / wanted, 2 * right / (given + wanted)


def main():
    if not REAL:
        sys.exit(f"there is no real data at {DATA}; set TIBWER_DATA")
    with open(DATA / "words" / "soas.jsonl", encoding="utf-8") as file:
        clauses = [json.loads(line) for line in file]
    print(f"{len(clauses):,} clauses   precision  recall      F1")
    for name, strict in [("published", False), ("strict", True)]:
        precision, recall, f1 = measure(clauses, strict)
        print(f"{name:<15}{precision:10.3f}{recall:8.3f}{f1:8.3f}")


if __name__ == "__main__":
    main()
