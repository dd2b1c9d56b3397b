"""The two commands on a pair of files with a million lines."""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import workloads
from timing import run_process

if __name__ == "__main__":
    programs = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("predictions.txt", "references.txt")]
        for path, texts in zip(files, workloads.utterances(), strict=True):
            lines = [text.replace("\n", " ") + "\n" for text in texts]
            with open(path, "w", encoding="utf-8") as file:
                file.writelines(islice(cycle(lines), 1_000_000))
        for metric in ("ser", "cer"):
            arguments = [*files, "--metric", metric]
            ours = min(run_process(programs / "tibwer", *arguments) for _ in range(2))
            theirs = min(
                run_process(programs / "tibetan-wer", *arguments, "--detail", "rates")
                for _ in range(2)
            )
            print(
                f"a million lines, {metric.upper()}: tibwer {ours[0]:.2f} s and {ours[1]:.0f} MB, "
                f"tibetan-wer {theirs[0]:.2f} s and {theirs[1]:.0f} MB, {theirs[0] / ours[0]:.1f}x"
            )
