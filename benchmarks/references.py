"""References with branches: utterances with alternatives, and a marked volume."""

import random
import sys
import tempfile
import warnings
from pathlib import Path

import workloads
from timing import race, run_process, show

import tibwer


def with_choices(text, count, rng):
    """Some syllables become a choice of two. Each reference comes out different."""
    syllables = tibwer.syllable_segment(text)
    for k in rng.sample(range(len(syllables)), min(count, len(syllables))):
        syllables[k] = f"{{ {syllables[k]} / {rng.choice(['ཀྱི', 'ང་ཡི', '@'])} }}"
    return " ".join(syllables)


def utterances():
    predictions, references = workloads.utterances()
    rng = random.Random(0)
    one, two, five = ([with_choices(text, n, rng) for text in references] for n in (1, 2, 5))
    both = tibwer.any_of(references, predictions[893:] + predictions[:893])

    def ser(texts, **options):
        return lambda: tibwer.ser(predictions, texts, **options)

    calls = {
        "plain": ser(references),
        'plain, under markup="sclite"': ser(references, markup="sclite"),
        "a choice of two in each": ser(one, markup="sclite"),
        "the same, CER": lambda: tibwer.cer(predictions, one, markup="sclite"),
        "two such choices": ser(two, markup="sclite"),
        "five such choices": ser(five, markup="sclite"),
        "any_of two": ser(both),
        "equivalents, four particles": ser(references, equivalents=[["ཀྱི", "གྱི", "གི", "ཀི"]]),
        'costs="sclite"': ser(references, costs="sclite"),
        'tie_break="similar"': ser(references, tie_break="similar"),
    }
    show(f"{len(references):,} utterances, SER", race(calls), ours="plain")


def volume():
    marked = workloads.DATA / "text" / "kangyur-081-marked.txt"
    clean = marked.with_name("kangyur-081.txt").read_text("utf-8")
    print("\nThe marked volume against a copy with 5% edits: the whole command")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.txt")
        copy.write_text(workloads.corrupt(clean, 0.05, random.Random(3)), "utf-8")
        for metric in ("cer", "ser"):
            flags = ["--whole", "--markup", "derge", "--metric", metric]
            seconds, peak = run_process(sys.executable, "-m", "tibwer", copy, marked, *flags)
            print(f"  {metric:<46}{seconds:12.2f} s{peak:8.0f} MB", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    utterances()
    if workloads.REAL:
        volume()
