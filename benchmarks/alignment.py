"""CER and SER against other scorers: the whole public call, with S/I/D, on one thread.

Name the sections to run, or none for all. --quick leaves out the peers that take seconds or
minutes. Times are CPU times, except with two threads.
"""

import os
import random
import re
import subprocess
import sys
import time
from collections import deque
from functools import partial

import edlib
import jiwer
import tibetan_wer
import werx
import workloads
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist
from timing import race, run_sections, show

import tibwer

syllables = re.compile(rf"[^\s{tibwer.SYLLABLE_DELIMITERS}]+").findall
os.environ["RAYON_NUM_THREADS"] = "1"  # for werx
QUICK = "--quick" in sys.argv
SLOW = re.compile("tibetan-wer|jiwer|edlib")
SHORT_PAIRS = (
    ["བཀྲ་ཤིས་བདེ་ལེག ཁྱེད་རང་སྐུ་གཟུག་བདེ་པོ"] * 1000,
    ["བཀྲ་ཤིས་བདེ་ལེགས། ཁྱེད་རང་སྐུ་གཟུགས་བདེ་པོ་ཡིན"] * 1000,
)


def compare(title, calls):
    if QUICK:
        calls = {name: call for name, call in calls.items() if not SLOW.search(name)}
    show(title, race(calls, seconds=0.5 if QUICK else 2, clock=time.process_time))


def each(function, *columns):
    """A call of `function` on every row, which keeps no answer."""
    return lambda: deque(map(function, *columns), 0)


def distances(predictions, references):
    return {
        "rapidfuzz cpdist, distance only": lambda: cpdist(
            predictions, references, scorer=Levenshtein.distance
        ),
        "rapidfuzz loop, distance only": lambda: list(
            map(Levenshtein.distance, predictions, references)
        ),
    }


def split_distances(*sides):
    return cpdist(*(list(map(syllables, side)) for side in sides), scorer=Levenshtein.distance)


def contest(title, metric, predictions, references, peers):
    """Race the peers, once the first of them is seen to find the same distances."""

    def ours():
        return tibwer.score(predictions, references, metric, workers=1)

    if ours().counts.edits.tolist() != list(next(iter(peers.values()))()):
        raise SystemExit(f"{title}: the distances differ")
    compare(title, {"tibwer": ours} | peers)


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
        "regex findall, then cpdist": partial(split_distances, hyps, refs),
        "tibetan-wer, rates only": lambda: tibetan_wer.ser(hyps, refs, detail="rates"),
        "tibetan-wer, default": lambda: tibetan_wer.ser(hyps, refs),
        "regex findall, then werx, one rate": lambda: werx.wer(spaced(refs), spaced(hyps)),
        "regex findall, then jiwer": lambda: jiwer.wer(spaced(refs), spaced(hyps)),
    }
    contest("utterances, SER", "ser", hyps, refs, peers)

    hyps, refs = spaced(hyps), spaced(refs)
    calls = {
        "tibwer": lambda: tibwer.score(hyps, refs, "whitespace", workers=1),
        "werx, one rate": lambda: werx.wer(refs, hyps),
        "jiwer": lambda: jiwer.wer(refs, hyps),
    }
    compare("utterances, already split by spaces", calls)


def options():
    """Each time against the plain call's."""
    for name, metric, presets in [
        ("utterances", "ser", ["speech", True]),
        ("utterances", "cer", ["speech", True]),
        ("pages", "cer", ["ocr"]),
    ]:
        score = partial(tibwer.score, *getattr(workloads, name)(), workers=1)
        calls = {"tibwer": partial(score, metric)}
        calls |= {f"normalize={n!r}": partial(score, metric, normalize=n) for n in presets}
        calls |= {"stack": partial(score, "stack")} if metric == "ser" else {}
        compare(f"{name}, {metric.upper()}", calls)


def pages():
    hyps, refs = workloads.pages()
    peers = distances(hyps, refs) | {
        "tibetan-wer, rates only": lambda: tibetan_wer.cer(hyps, refs, detail="rates"),
        "jiwer": lambda: jiwer.cer(refs, hyps),
    }
    contest("pages, CER", "cer", hyps, refs, peers)


def engines():
    outputs, truths = workloads.engines()
    peers = {"rapidfuzz editops": lambda: list(map(len, map(Levenshtein.editops, truths, outputs)))}
    contest("engines, CER", "cer", outputs, truths, peers)


def plain_pages():
    """The path is chosen once in a process."""
    command = [sys.executable, __file__, "pages", "--quick"]
    subprocess.run(command, env=os.environ | {"TIBWER_SIMD": "off"}, check=True, timeout=600)


def experiment():
    refs, systems = workloads.systems()

    def cpdist_each():
        return [cpdist(hyps, refs, scorer=Levenshtein.distance) for hyps in systems.values()]

    calls = {
        "tibwer": lambda: tibwer.Experiment(systems, refs, workers=1).results("cer"),
        "rapidfuzz cpdist, for each system": cpdist_each,
        "rapidfuzz loop, for each system": lambda: [
            list(map(Levenshtein.distance, hyps, refs)) for hyps in systems.values()
        ],
    }
    compare(f"Experiment, {len(systems)} systems, CER", calls)

    pairs = workloads.utterances()
    calls = {
        "tibwer": lambda: tibwer.Experiment(systems, refs, workers=1).results("ser"),
        "regex findall, then cpdist": partial(split_distances, *pairs),
    }
    compare(f"Experiment, {len(systems)} systems, SER", calls)


def clean():
    refs, rng = workloads.utterances()[1], random.Random(4)
    for rate in (0.01, 0.002, 0):
        near = [workloads.corrupt(text, rate, rng) for text in refs]
        contest(f"utterances with {rate:.1%} edits, CER", "cer", near, refs, distances(near, refs))


def small_calls():
    """All the utterances, a few in each call: any one handful could favour either side."""
    hyps, refs = workloads.utterances()
    scorer = tibwer.Scorer("cer", workers=1)
    for size in (128, 8):
        starts = range(0, len(refs), size)
        parts = [[texts[start : start + size] for start in starts] for texts in (hyps, refs)]
        calls = {
            "tibwer": each(scorer, *parts),
            "rapidfuzz cpdist, distance only": each(
                lambda a, b: cpdist(a, b, scorer=Levenshtein.distance), *parts
            ),
            "rapidfuzz loop, distance only": each(
                lambda a, b: list(map(Levenshtein.distance, a, b)), *parts
            ),
        }
        compare(f"{size} utterances through a Scorer, CER, {len(starts):,} calls", calls)
    for title, texts in [("each utterance", (hyps, refs)), ("one short pair", SHORT_PAIRS)]:
        calls = {
            "tibwer": each(scorer.rate, *texts),
            "rapidfuzz, distance only": each(Levenshtein.distance, *texts),
        }
        compare(f"Scorer.rate, {title}, CER, {len(texts[0]):,} calls", calls)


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
    for metric in ("cer", "ser"):
        theirs = partial(getattr(tibetan_wer, metric), detail="rates")
        calls = {
            "tibwer": each(getattr(tibwer, metric), *SHORT_PAIRS),
            "tibetan-wer, rates only": each(theirs, *SHORT_PAIRS),
        }
        if metric == "cer":
            calls["rapidfuzz, distance only"] = each(Levenshtein.distance, *SHORT_PAIRS)
        compare(f"tibwer.{metric}, one short pair, 1,000 calls", calls)


def threads():
    for name, metric in [("utterances", "cer"), ("utterances", "ser"), ("pages", "cer")]:
        score = partial(tibwer.score, *getattr(workloads, name)(), metric)
        calls = {"2 workers": partial(score, workers=2), "1 worker": partial(score, workers=1)}
        show(f"{name}, {metric.upper()}", race(calls, most=100), ours="2 workers")


if __name__ == "__main__":
    text = "real" if workloads.REAL else "generated"
    print(f"\n{text} text, SIMD path {tibwer.simd_path()}", flush=True)
    run_sections(
        utterances,
        pages,
        options,
        experiment,
        clean,
        small_calls,
        plain_pages,
        engines,
        volume,
        one_pair,
        threads,
    )
