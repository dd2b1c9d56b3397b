"""Whole recordings and volumes of real data, and sclite as the oracle of splitting by time."""

import json
import random
import re
import shutil
import subprocess
from itertools import accumulate

import numpy as np
import pytest

import tibwer
from tibwer import Experiment
from tibwer.alignment.aligner import make_aligner, trace_long

PREDICTIONS = ["prediction-srt", "prediction-vtt", "prediction-whisper", "prediction.ctm"]
REFERENCES = ["reference-srt", "reference-vtt", "reference.stm"]


def totals(result):
    return int(result.counts.edits.sum()), int(result.counts.reference_length.sum())


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("prediction", PREDICTIONS)
def test_every_pair_of_formats_gives_one_global_alignment(data, prediction, reference):
    paths = data / "longform" / prediction, data / "longform" / reference
    result = Experiment.read(*paths).result()
    assert (totals(result), result["num_sentences"]) == ((1035, 4084), 145)
    assert totals(Experiment.read(*paths, whole=True).result()) == (1035, 4084)


@pytest.mark.parametrize("reference", REFERENCES)
def test_real_words_split_by_time(data, reference):
    paths = data / "longform" / "prediction.ctm", data / "longform" / reference
    assert totals(Experiment.read(*paths, split="time").result()) == (1038, 4084)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite, from Debian's sctk")
def test_words_go_to_the_cues_that_sclite_gives_them_to(tmp_path):
    rng, stm, ctm = random.Random(0), [], []
    for name in "abcd":
        end = 0
        for k in range(60):
            start = end + rng.choice([0, 0, 3, 12])
            end = start + rng.randint(1, 20)
            text = "IGNORE_TIME_SEGMENT_IN_SCORING" if k % 9 == 4 else f"ཀ{name}{k}"
            stm.append(f"{name} 1 x {start / 10} {end / 10} {text}\n")
        # In tenths of a second, many midpoints fall exactly on the end of a cue.
        for k, start in enumerate(sorted(rng.sample(range(end + 20), 400))):
            ctm.append(f"{name} 1 {start / 10} {rng.choice([2, 4, 14]) / 10} ཁ{k}\n")
    paths = tmp_path / "p.ctm", tmp_path / "r.stm"
    for path, lines in zip(paths, (ctm, stm), strict=True):
        path.write_text("".join(lines), "utf-8")
    command = ["sctk", "sclite", "-h", paths[0], "ctm", "-r", paths[1], "stm", "-e", "utf-8", "-s"]
    output = subprocess.check_output([*command, "-o", "pralign", "stdout"], timeout=60).decode()
    expected = [re.findall(r"ཁ\d+", line) for line in re.findall("^HYP:.*", output, re.MULTILINE)]
    assert [
        text.split() for text in Experiment.read(*paths, split="time").predictions()
    ] == expected


@pytest.mark.parametrize("rate", [0, 0.001, 0.3, 1])
@pytest.mark.parametrize("lost", [slice(0), slice(5_000, 11_000)])
def test_windows_find_the_edits_of_one_alignment(rate, lost):
    rng = random.Random(0)
    ref = rng.choices(range(500), k=30_000)
    slips = ([], [7], [8, 9])
    hyp = [unit for old in ref for unit in ([old] if rng.random() >= rate else rng.choice(slips))]
    del hyp[lost]
    for sides in ((hyp, ref), (ref, hyp)):
        pair = make_aligner("auto", "insertion"), *(np.array(side, np.uint32) for side in sides)
        assert len(trace_long(*pair, exact=0, window=4096)) == len(trace_long(*pair))


def test_a_recording_may_be_longer_than_any_one_text():
    rng = random.Random(0)
    references = ["་".join(rng.choices("ཀཁགངཅཆཇཉཏཐདན", k=500)) + "།" for _ in range(2100)]
    pieces = [text[:300] + text[302:] for text in references]
    assert tibwer.split_like("".join(pieces), references) == pieces


@pytest.mark.parametrize("metric", ["wer", "wer-strict"])
def test_a_transcript_has_no_word_errors_against_itself(data, dictionary_if_present, metric):
    path = data / "longform" / "reference.stm"
    assert Experiment.read(path, path).result(None, metric).micro == 0


@pytest.fixture(scope="module")
def ocr(data):
    with open(data / "ocr" / "pages.jsonl", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    return [record["ocr"] for record in records], [record["reference"] for record in records]


@pytest.fixture(scope="module")
def kangyur(data):
    lines = (data / "text" / "kangyur-081.txt").read_text("utf-8").splitlines(keepends=True)
    return [lines[k : k + 7] for k in range(0, len(lines), 7)]


def test_real_pages_are_found_on_their_own_references(ocr):
    pages, references = ocr
    starts = list(accumulate(map(len, references), initial=0))
    right = 0
    for k, span in enumerate(tibwer.locate(pages, "".join(references))):
        start, end = span or (0, 0)
        shared = min(end, starts[k + 1]) - max(start, starts[k])
        right += 2 * shared > max(end - start, len(references[k]))
    assert right >= 0.98 * len(pages)


def test_pages_of_another_volume_are_not_found(ocr, kangyur):
    assert not any(tibwer.locate(map("".join, kangyur), "".join(ocr[1])))


def test_clean_pages_are_faultless_against_the_marked_volume(data, kangyur, tmp_path):
    for k, lines in enumerate(kangyur[100:160]):
        (tmp_path / f"{k}.txt").write_text("".join(lines), "utf-8")
    volume = data / "text" / "kangyur-081-marked.txt"
    experiment = Experiment.read(tmp_path, volume, locate=True, markup="derge")
    assert experiment.result(None, "cer").micro == 0


def test_the_located_rate_is_that_of_the_true_pairs(kangyur):
    rng, pages = random.Random(0), []
    references = ["".join(lines).replace("\n", "") for lines in kangyur]
    for k, lines in enumerate(kangyur):
        text = "".join(lines[: -1 if k % 10 == 9 else None]).replace("\n", "")
        slips = (
            rng.choice(["", (x := rng.choice(text)), c + x]) if rng.random() < 0.1 else c
            for c in text
        )
        pages.append("".join(slips))
    volume = "".join(references)
    located = [volume[start:end] for start, end in tibwer.locate(pages, volume)]
    true = tibwer.cer(pages, references).micro
    assert tibwer.cer(pages, located).micro == pytest.approx(true, abs=0.003)
