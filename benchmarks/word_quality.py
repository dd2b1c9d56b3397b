"""The local segmenters side by side: F1 on texts that they were not trained on, and speed.

A word is a span of its clause's letters, and is right if both of its ends are. Punctuation is left
out on both sides. The shipped tagger has seen every gold text, so it is trained again without each
one, which takes a minute. `--models FOLDER` keeps those models for the next run.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import workloads
from scipy.stats import spearmanr
from timing import race, run_process, show

import tibwer

TEXTS = workloads.DATA / "words" / "texts"
PACK = workloads.DATA / "botok-pack" / "general"
TRAIN = workloads.ROOT / "training" / "train_tagger.py"
SETTINGS = {"wer": {"dictionary": PACK}, "wer-strict": {"dictionary": PACK}, "tagger": {}}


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


def f1(clauses, metric, settings):
    right = given = wanted = 0
    segments = tibwer.segment_all([clause["text"] for clause in clauses], metric, **settings)
    for clause, words in zip(clauses, segments, strict=True):
        text = letters(clause["text"])
        words = [word.removeprefix("-") for word in words if word]
        gold = spans(clause["words"], text)
        right += len(spans(words, text) & gold)
        given, wanted = given + len(words), wanted + len(gold)
    return 2 * right / (given + wanted)


def run_on(clauses, size=5):
    """As in speech: several clauses to a text, with nothing to show where one ends."""
    for start in range(0, len(clauses), size):
        group = clauses[start : start + size]
        yield {
            "text": "་".join(tibwer.syllable_segment(" ".join(each["text"] for each in group))),
            "words": [word for each in group for word in each["words"]],
        }


def quality(models):
    print(f"{'Word F1':<24}" + "".join(f"{metric:>12}" for metric in SETTINGS))
    for name in ("mila", "bu_ston"):
        if not (model := models / f"without-{name}.npz").exists():
            command = [sys.executable, TRAIN, TEXTS, model, "--leave-out", name]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with gzip.open(TEXTS / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
            clauses = list(map(json.loads, file))
        settings = SETTINGS | {"tagger": {"model": model}}
        for label, gold in [(name, clauses), (f"{name}, run on", list(run_on(clauses)))]:
            scores = (f1(gold, *each) for each in settings.items())
            print(f"  {label:<22}" + "".join(f"{score:12.3f}" for score in scores), flush=True)


def speed():
    predictions, references = workloads.utterances()
    calls = {
        metric: partial(tibwer.score, predictions, references, metric, workers=1, **settings)
        for metric, settings in SETTINGS.items()
    }
    show(f"Utterances ({len(references):,} pairs), one thread", race(calls, seconds=3), "wer")
    code = "import sys, tibwer; tibwer.score('བོད་ཡིག', 'བོད་སྐད', sys.argv[1])"
    first = {
        metric: min(run_process(sys.executable, "-c", code, metric)[0] for _ in range(5))
        for metric in ("ser", "tagger")
    }
    show("One line in a new process", first, "ser")


def ranking():
    references, by_name = workloads.systems()
    systems = by_name.values()
    rates = {
        metric: [tibwer.score(each, references, metric, **settings).micro for each in systems]
        for metric, settings in SETTINGS.items()
    }
    print(f"\nThe tagger's rates for {len(systems)} systems")
    for metric in ("wer", "wer-strict"):
        gaps = [ours - theirs for ours, theirs in zip(rates["tagger"], rates[metric], strict=True)]
        agreement = spearmanr(rates["tagger"], rates[metric]).statistic
        print(f"  against {metric}: Spearman {agreement:.3f}, {min(gaps):+.3f} to {max(gaps):+.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", type=Path, metavar="FOLDER")
    kept = parser.parse_args().models
    if not workloads.REAL:
        sys.exit(f"there is no real data at {workloads.DATA}; set TIBWER_DATA")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        (kept or Path(scratch)).mkdir(exist_ok=True)
        quality(kept or Path(scratch))
    ranking()
    speed()


if __name__ == "__main__":
    main()
