"""CER and SER against other scorers: the whole public call, with S/I/D, on one thread.

--quick leaves out tibetan-wer's default, which takes minutes.
"""

import random
import re
import sys

import edlib
import jiwer
import tibetan_wer
import workloads
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist
from timing import race, show

import tibwer

syllables = re.compile(rf"[^\s{tibwer.SYLLABLE_DELIMITERS}]+").findall


def distances(predictions, references):
    return {
        "rapidfuzz cpdist, distance only": lambda: cpdist(
            predictions, references, scorer=Levenshtein.distance
        ),
        "rapidfuzz loop, distance only": lambda: list(
            map(Levenshtein.distance, predictions, references)
        ),
    }


def contest(title, metric, predictions, references, peers):
    """Race the peers, once the first of them is seen to find the same distances."""

    def ours():
        return tibwer.score(predictions, references, metric, workers=1)

    if "--quick" in sys.argv:
        peers.pop("tibetan-wer, default", None)
    if ours().counts.edits.tolist() != list(next(iter(peers.values()))()):
        raise SystemExit(f"{title}: the distances differ")
    show(title, race({"tibwer": ours} | peers, seconds=2))


def utterances():
    hyps, refs = workloads.utterances()
    peers = distances(hyps, refs) | {
        "tibetan-wer, rates only": lambda: tibetan_wer.cer(hyps, refs, detail="rates"),
        "tibetan-wer, default": lambda: tibetan_wer.cer(hyps, refs),
        "jiwer": lambda: jiwer.cer(refs, hyps),
    }
    contest("utterances, CER", "cer", hyps, refs, peers)

    def spaced(texts):
        return [" ".join(syllables(text)) for text in texts]

    peers = {
        "regex findall, then cpdist": lambda: cpdist(
            list(map(syllables, hyps)), list(map(syllables, refs)), scorer=Levenshtein.distance
        ),
        "tibetan-wer, rates only": lambda: tibetan_wer.ser(hyps, refs, detail="rates"),
        "tibetan-wer, default": lambda: tibetan_wer.ser(hyps, refs),
        "regex findall, then jiwer": lambda: jiwer.wer(spaced(refs), spaced(hyps)),
    }
    contest("utterances, SER", "ser", hyps, refs, peers)


def pages():
    hyps, refs = workloads.pages()
    peers = distances(hyps, refs) | {
        "tibetan-wer, rates only": lambda: tibetan_wer.cer(hyps, refs, detail="rates"),
        "jiwer": lambda: jiwer.cer(refs, hyps),
    }
    contest("pages, CER", "cer", hyps, refs, peers)
    outputs, truths = workloads.engines()
    peers = {"rapidfuzz editops": lambda: list(map(len, map(Levenshtein.editops, truths, outputs)))}
    contest("engines, CER", "cer", outputs, truths, peers)


def little_to_align():
    """Where the fixed costs show, and rapidfuzz wins."""
    hyps, refs = workloads.utterances()
    rng = random.Random(4)
    for rate in (0.01, 0.002, 0):
        near = [workloads.corrupt(text, rate, rng) for text in refs]
        contest(f"utterances with {rate:.1%} edits, CER", "cer", near, refs, distances(near, refs))
    for size in (128, 8):
        few = hyps[:size], refs[:size]
        contest(f"{size} utterances, CER", "cer", *few, distances(*few))


def long_text(title, hyp, ref):
    hint = tibwer.distance(ref, hyp)  # the best hint that a peer could be given
    peers = {
        "rapidfuzz editops, score_hint": lambda: [
            len(Levenshtein.editops(ref, hyp, score_hint=hint))
        ],
        "edlib, path": lambda: edlib.align(hyp, ref, task="path"),
    }
    contest(title, "cer", [hyp], [ref], peers)


def volume():
    hyp, ref = workloads.volume()
    long_text("volume, CER", hyp, ref)
    long_text("volume with three edits, CER", "x" + ref[:400_000] + ref[400_001:] + "x", ref)


def one_pair():
    hyp, ref = "བཀྲ་ཤིས་བདེ་ལེག ཁྱེད་རང་སྐུ་གཟུག་བདེ་པོ", "བཀྲ་ཤིས་བདེ་ལེགས། ཁྱེད་རང་སྐུ་གཟུགས་བདེ་པོ་ཡིན"

    def thousand(function, **options):
        def calls():
            for _ in range(1000):
                function(hyp, ref, **options)

        return calls

    for metric in ("cer", "ser"):
        calls = {
            "tibwer": thousand(getattr(tibwer, metric)),
            "tibetan-wer, rates only": thousand(getattr(tibetan_wer, metric), detail="rates"),
        }
        if metric == "cer":
            calls["rapidfuzz, distance only"] = thousand(Levenshtein.distance)
        show(f"one short pair, {metric.upper()}, 1,000 calls", race(calls))


def threads(title, metric, hyps, refs):
    calls = {
        "2 workers": lambda: tibwer.score(hyps, refs, metric, workers=2),
        "1 worker": lambda: tibwer.score(hyps, refs, metric, workers=1),
    }
    show(title, race(calls, most=100), ours="2 workers")


if __name__ == "__main__":
    print(f"{'real' if workloads.REAL else 'generated'} text, SIMD path {tibwer.simd_path()}")
    utterances()
    pages()
    volume()
    little_to_align()
    one_pair()
    threads("utterances, CER", "cer", *workloads.utterances())
    threads("utterances, SER", "ser", *workloads.utterances())
    threads("pages, CER", "cer", *workloads.pages())
