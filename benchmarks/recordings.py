"""Whole recordings and whole volumes: time, memory, and how well pages are found."""

import random
import sys
import tempfile
import time
from pathlib import Path

import workloads
from timing import run_process

import tibwer

_SYLLABLES_A_SECOND = 4


def clock(seconds):
    return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}"


def write_recording(folder, hours):
    """One recording of real utterances in a seeded order, with a real system's output."""
    references, systems = workloads.systems()
    pairs = list(zip(references, list(systems.values())[len(systems) // 2], strict=True))
    rng, now = random.Random(0), 0.0
    cues, words, said = [], [], []
    while now < hours * 3600:
        reference, prediction = (" ".join(text.split()) for text in rng.choice(pairs))
        length = (1 + len(tibwer.syllable_segment(reference))) / _SYLLABLES_A_SECOND
        cues.append((now, now + length, reference))
        said.append((now, now + length, prediction))
        syllables = tibwer.syllable_segment(prediction)
        for k, syllable in enumerate(syllables):
            each = length / len(syllables)
            words.append(f"talk 1 {now + k * each:.3f} {each:.3f} {syllable}\n")
        now += length
    groups = [said[k : k + 3] for k in range(0, len(said), 3)]
    regrouped = [(g[0][0], g[-1][1], " ".join(cue[2] for cue in g)) for g in groups]
    for name, side in {"reference.vtt": cues, "prediction.vtt": regrouped}.items():
        blocks = (f"{clock(start)} --> {clock(end)}\n{text}\n" for start, end, text in side)
        (folder / name).write_text("WEBVTT\n\n" + "\n".join(blocks), "utf-8")
    (folder / "prediction.ctm").write_text("".join(words), "utf-8")


def recordings(lengths):
    runs = [
        ("prediction.vtt", "--metric", "ser"),
        ("prediction.vtt", "--metric", "cer"),
        ("prediction.ctm", "--metric", "ser"),
        ("prediction.ctm", "--split", "time"),
    ]
    for hours in lengths:
        print(f"\nThe command on one recording of {hours} hours")
        with tempfile.TemporaryDirectory() as name:
            write_recording(folder := Path(name), hours)
            for file, *flags in runs:
                paths = folder / file, folder / "reference.vtt"
                seconds, peak = run_process(sys.executable, "-m", "tibwer", *paths, *flags)
                print(f"  {file} {' '.join(flags):<16}{seconds:8.2f} s{peak:8.0f} MB", flush=True)


def volumes():
    predictions, references = workloads.pages()
    volume, rng = "\n".join(references), random.Random(0)
    starts = [0]
    for reference in references:
        starts.append(starts[-1] + len(reference) + 1)
    every = range(len(references))
    orders = {
        "in order": every,
        "half of them missing": sorted(rng.sample(every, len(every) // 2)),
        "shuffled": rng.sample(every, len(every)),
    }
    print(f"\nLocating {len(every)} pages: the share that is mostly on its own reference")
    for title, rows in orders.items():
        began = time.perf_counter()
        spans = tibwer.locate([predictions[row] for row in rows], volume)
        took = time.perf_counter() - began
        right = 0
        for row, (start, end) in zip(rows, (span or (0, 0) for span in spans), strict=True):
            shared = min(end, starts[row + 1]) - max(start, starts[row])
            right += 2 * shared > max(end - start, len(references[row]))
        print(f"  {title:<24}{right / len(rows):8.1%}{took:8.2f} s", flush=True)


if __name__ == "__main__":
    volumes()
    recordings([10] if "--quick" in sys.argv else [10, 100])
