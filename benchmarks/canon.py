"""Finding pages in a canon of a hundred volumes: the whole command's time and peak memory.

The canon is made of the clauses of one real volume. `shuffled` puts them in a new order in each
volume. `repetitive` builds each volume of passages that recur throughout the canon, as the
Prajnaparamita volumes do. `volume` scores a whole volume of OCR that is in one file. Unix only.
"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path

import workloads
from timing import run_process, run_sections

VOLUMES, PAGE, LINE = 100, 1500, 215  # the last two in code points
SIZES = (10_000_000, 100_000_000)
MISREAD = 0.15


def clauses():
    path = workloads.DATA / "text" / "kangyur-081.txt"
    if not path.is_file():
        raise SystemExit(f"no {path}; set TIBWER_DATA")
    return re.findall(r"[^།]+[། ]+", path.read_text("utf-8").replace("\n", ""))


def write_canon(folder, parts, size, rng):
    """Write volumes of parts in random order, and return their texts."""
    folder.mkdir()
    count = size // VOLUMES * len(parts) // sum(map(len, parts))
    volumes = ["".join(rng.choices(parts, k=count)) for _ in range(VOLUMES)]
    for k, text in enumerate(volumes):
        (folder / f"{k}.txt").write_text(text, "utf-8")
    return volumes


def misread(page, rng):
    lines = (page[at : at + LINE] for at in range(0, len(page), LINE))
    return "\n".join(workloads.corrupt(line, MISREAD, rng) for line in lines)


def write_pages(folder, volumes, count, rng):
    """Write misread pages, as runs from the start of volumes. Return each one's true place."""
    folder.mkdir()
    chosen = rng.sample(range(VOLUMES), VOLUMES)
    places = [(k, at) for k in chosen for at in range(0, len(volumes[k]) - PAGE, PAGE)][:count]
    for number, (k, at) in enumerate(places):
        page = misread(volumes[k][at : at + PAGE], rng)
        (folder / f"{number:05}.txt").write_text(page, "utf-8")
    return places


def locate(pages, references, rows):
    """Run the command, and return its seconds, its peak megabytes and the rows it scored."""
    command = [sys.executable, "-m", "tibwer", pages, references, "--locate", "--metric", "cer"]
    seconds, megabytes = run_process(*command, "--per-sentence", rows)
    return seconds, megabytes, list(map(json.loads, rows.read_text("utf-8").splitlines()))


def show(title, seconds, megabytes, rows, more=""):
    rate = sum(row["edits"] for row in rows) / sum(row["reference_length"] for row in rows)
    print(f"  {title:<44}{seconds:6.1f} s{megabytes:6.0f} MB  CER {rate:.4f}{more}", flush=True)


def measure(parts):
    rng = random.Random(0)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            canon = Path(name, "canon")
            volumes = write_canon(canon, parts, size, rng)
            for count in (60, 5000):
                places = write_pages(pages := Path(name, str(count)), volumes, count, rng)
                *used, rows = locate(pages, canon, Path(name, "rows.jsonl"))
                right = sum(
                    row["volume"] == str(k) and abs(int(row["volume_start"]) - at) < LINE
                    for row, (k, at) in zip(rows, places, strict=True)
                )
                title = f"{count:,} pages in {size:,} code points"
                show(title, *used, rows, f"  {right / count:.1%} in their own place")


def shuffled():
    print("\nclauses in random order")
    measure(clauses())


def repetitive():
    print("\n300 passages of 1 to 100 clauses, in random order")
    rng, every = random.Random(0), clauses()
    starts = rng.sample(range(len(every) - 100), 300)
    measure(["".join(every[start : start + rng.randint(1, 100)]) for start in starts])


def volume():
    print("\na whole volume of OCR in one file")
    rng, text = random.Random(0), "".join(clauses())
    pages = [misread(text[at : at + PAGE], rng) for at in range(0, len(text), PAGE)]
    with tempfile.TemporaryDirectory() as name:
        ocr, e_text = Path(name, "ocr.txt"), Path(name, "volume.txt")
        e_text.write_text(text, "utf-8")
        for title, between in (("with form feeds", "\f"), ("as one text", "\n")):
            ocr.write_text(between.join(pages), "utf-8")
            show(f"{len(pages)} pages {title}", *locate(ocr, e_text, Path(name, "rows.jsonl")))


if __name__ == "__main__":
    run_sections(shuffled, repetitive, volume)
