"""The whole command, warm, on one thread. Name the sections to run, or none for all.

large_files.py sets a million lines against their scoring, and report.py times `--report`.
"""

import random
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import workloads
from timing import race, run_process, run_sections

import tibwer

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def write_pair(predictions, references, count=1):
    """Two files of `count` lines, which repeat the texts."""
    files = [FOLDER / "predictions.txt", FOLDER / "references.txt"]
    for path, texts in zip(files, (predictions, references), strict=True):
        lines = [text.replace("\n", " ") + "\n" for text in texts]
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(islice(cycle(lines), count))
    return files


def best(*command):
    """The seconds and megabytes of the quicker of two runs."""
    return min(run_process(*command) for _ in range(2))


def ours(*arguments):
    return best(sys.executable, "-m", "tibwer", *arguments, "--workers", "1")


def tell(title, measured, other, seconds):
    print(
        f"{title}: {measured[0]:.2f} s and {measured[1]:.0f} MB, "
        f"{measured[0] / seconds:.2f} times {other} ({seconds:.2f} s)",
        flush=True,
    )


def start():
    files = [workloads.ROOT / "examples" / name for name in ("predictions.txt", "references.txt")]
    commands = [("-m", "tibwer", *files), ("-c", "import numpy")]
    runs = [[run_process(sys.executable, *each) for each in commands] for _ in range(41)]
    measured, bare = sorted(runs, key=lambda run: run[0][0] / run[1][0])[20]  # the median ratio
    tell("24 lines", measured, "importing NumPy", bare[0])


def show():
    reference = (workloads.volume()[1] * 3)[:2_000_000]
    prediction = workloads.corrupt(reference, 0.05, random.Random(5))[:2_000_000]
    files = write_pair([prediction], [reference])
    for metric in ("ser", "cer"):
        score = partial(tibwer.score, prediction, reference, metric)
        alone = race({metric: score}, most=2, seconds=10, clock=time.process_time)[metric]
        measured = ours(*files, "--metric", metric, "--show", "1")
        tell(f"--show 1 on 2,000,000 code points, {metric.upper()}", measured, "scoring", alone)


def per_sentence():
    files = write_pair(*workloads.utterances(), 268_000)
    measured = ours(*files, "--per-sentence", FOLDER / "sentences.csv")
    tell("--per-sentence on 268,000 lines", measured, "the run without it", ours(*files)[0])


def marks():
    def normalized(count):
        text = "ཀ" + "ིུ" * (count // 2)
        return ours(*write_pair([text], [text]), "--normalize")

    tell("--normalize on 1,500,000 marks", normalized(1_500_000), "a tenth", normalized(150_000)[0])


def peer():
    """Minutes, and 14 GB."""
    files = write_pair(*workloads.utterances(), 1_000_000)
    for metric in ("ser", "cer"):
        program = Path(sys.executable).with_name("tibetan-wer")
        theirs = best(program, *files, "--metric", metric, "--detail", "rates")
        seconds, megabytes = ours(*files, "--metric", metric)
        title = f"tibetan-wer on a million lines, {metric.upper()}"
        tell(title, theirs, f"tibwer with its {megabytes:.0f} MB", seconds)


if __name__ == "__main__":
    run_sections(start, show, per_sentence, marks, peer)
