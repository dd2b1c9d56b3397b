"""The texts to time: real ones from TIBWER_DATA, or generated ones of the same sizes."""

import csv
import json
import os
import random
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("TIBWER_DATA") or ROOT.parent / "shared" / "data")
REAL = DATA.is_dir()


def generated(length, rng):
    syllables = (ROOT / "examples" / "references.txt").read_text("utf-8").replace("\n", " ")
    return "་".join(rng.choices(syllables.split("་"), k=length))[:length]


def corrupt(text, rate, rng):
    """A copy with equal shares of deletions, substitutions and insertions."""
    pieces = []
    for character in text:
        if rng.random() >= rate:
            pieces.append(character)
        else:
            other = rng.choice(text)
            pieces.append(rng.choice(["", other, character + other]))
    return "".join(pieces)


def systems():
    """The 893 references, and the predictions of 18 systems by name."""
    if not REAL:
        rng = random.Random(0)
        references = [generated(3 + int(rng.lognormvariate(3.8, 0.95)), rng) for _ in range(893)]
        return references, {
            f"system-{k}": [corrupt(text, 0.15 + k / 100, rng) for text in references]
            for k in range(18)
        }
    with open(DATA / "asr" / "garchen.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    names = json.loads((DATA / "asr" / "garchen-expected.json").read_text("utf-8"))
    return [row["uni"] for row in rows], {name: [row[name] for row in rows] for name in names}


def utterances():
    """Predictions and references: 16,074 pairs."""
    references, outputs = systems()
    return [text for output in outputs.values() for text in output], references * len(outputs)


def _records(name):
    with open(DATA / "ocr" / name, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def pages():
    """691 pages of about 1,450 code points."""
    if not REAL:
        rng = random.Random(1)
        references = [generated(1450, rng) for _ in range(691)]
        return [corrupt(text, 0.45, rng) for text in references], references
    records = _records("pages.jsonl")
    return [record["ocr"] for record in records], [record["reference"] for record in records]


def engines():
    """154 pages, a few of whose predictions collapsed into 90,000 code points."""
    if not REAL:
        rng = random.Random(2)
        references = [generated(1300, rng) for _ in range(154)]
        return [
            text[:30] * 3000 if k % 25 == 0 else corrupt(text, 0.4, rng)
            for k, text in enumerate(references)
        ], references
    pairs = [
        (text or "", record["reference"])
        for record in _records("engines.jsonl")
        for name, text in record.items()
        if name not in ("id", "reference")
    ]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def volume():
    """One pair: 800,000 code points, and a copy with 5% edits."""
    rng = random.Random(3)
    if REAL:
        text = (DATA / "text" / "kangyur-081.txt").read_text("utf-8").replace("\n", "")[:800_000]
    else:
        text = generated(800_000, rng)
    return corrupt(text, 0.05, rng), text
