"""Compare the compiled matcher with botok on all the real texts and on random awkward strings.

Usage: python benchmarks/botok_parity.py [STRINGS]. It takes minutes, and exits 1 on a difference.
"""

import csv
import itertools
import json
import sys
from xml.etree import ElementTree

from workloads import DATA, REAL, ROOT

import tibwer

sys.path.insert(0, str(ROOT / "packages" / "tibwer-segment" / "tests"))
from awkward_texts import awkward_texts, entries

PACK = DATA / "botok-pack" / "general"


def lines(*path):
    return DATA.joinpath(*path).read_text("utf-8").split("\n")


def fields(*path):
    records = [json.loads(line) for line in lines(*path) if line]
    return [value for record in records for value in record.values() if isinstance(value, str)]


def corpora(strings):
    yield "awkward strings", awkward_texts(entries(PACK), strings, seed=0)
    with open(DATA / "asr" / "garchen.csv", encoding="utf-8", newline="") as file:
        yield "garchen.csv", [cell for row in csv.reader(file) for cell in row]
    yield "soas.jsonl", fields("words", "soas.jsonl")
    yield "kangyur-081.txt", lines("text", "kangyur-081.txt")
    pages = sorted((DATA / "ocr" / "pagexml").glob("*.xml"))
    yield (
        "pagexml",
        [text for page in pages for text in ElementTree.parse(page).getroot().itertext()],
    )
    yield "pages.jsonl", fields("ocr", "pages.jsonl")
    yield "engines.jsonl", fields("ocr", "engines.jsonl")


def main(strings="100000"):
    if not REAL:
        sys.exit(f"there is no real data at {DATA}; set TIBWER_DATA")
    total = 0
    for (name, texts), metric in itertools.product(corpora(int(strings)), ("wer-published", "wer")):
        name, texts = f"{name}, {metric}", list(dict.fromkeys(texts))
        ours, theirs = (
            tibwer.make_segmenter(metric, dictionary=PACK, engine=engine).segment_many(texts)
            for engine in ("auto", "botok")
        )
        wrong = [text for text, a, b in zip(texts, ours, theirs, strict=True) if a != b]
        raised = sum(each.fallback for each in theirs)
        print(f"{name}: {len(texts):,} distinct, botok raises on {raised:,}, {len(wrong)} differ")
        for text in sorted(wrong, key=len)[:5]:
            print(f"  {text!r}")
        sys.stdout.flush()
        total += len(wrong)
    sys.exit(1 if total else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
