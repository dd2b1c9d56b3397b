"""The whole command on a million lines, against the scoring of those lines alone. One thread."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import workloads

import tibwer

LINES, RUNS = 1_000_000, 4


def command(files, *flags):
    """Its CPU seconds and peak megabytes."""
    arguments = [sys.executable, "-m", "tibwer", *files, *flags, "--workers", "1"]
    # An installed package has its bytecode, which the first run writes here.
    warm = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(files[0].parent)}
    child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, env=warm)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def scoring(corpus):
    start = time.process_time()
    tibwer.ser(*corpus.systems.values(), corpus.references, workers=1)
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("predictions.txt", "references.txt")]
        for path, texts in zip(files, workloads.utterances(), strict=True):
            lines = [text.replace("\n", " ") + "\n" for text in texts]
            with open(path, "w", encoding="utf-8") as file:
                file.writelines(islice(cycle(lines), LINES))
        # First, since a child starts with the peak memory of its parent.
        seconds, megabytes = min(command(files) for _ in range(RUNS))
        speech = min(command(files, "--preset", "speech") for _ in range(RUNS))
        corpus = tibwer.read_corpus(*files)
        alone = min(scoring(corpus) for _ in range(RUNS))
    print(
        f"a million lines, SER: the command {seconds:.2f} s and {megabytes:.0f} MB, "
        f"the scoring alone {alone:.2f} s, {seconds / alone:.1f} times\n"
        f"with --preset speech: {speech[0]:.2f} s and {speech[1]:.0f} MB, "
        f"{speech[0] / seconds:.2f} times the command without it"
    )
