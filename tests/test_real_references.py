"""References with branches: against sclite itself, on a marked volume, and through the command."""

import json
import random
import re
import shutil
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest

import tibwer
from tibwer import Experiment
from tibwer.cli import main

PACK = Path(__file__).parent.parent / "packages/tibwer-segment/tests/fixtures/pack"
needs_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite, from sctk")


def write_trn(path, texts):
    path.write_text("".join(f"{text} (s_{k})\n" for k, text in enumerate(texts)), "utf-8")
    return path


def check_against_sclite(folder, predictions, references):
    hyp, ref = write_trn(folder / "h.trn", predictions), write_trn(folder / "r.trn", references)
    command = ["sctk", "sclite", "-e", "utf-8", "-s", "-D", "-r", ref, "trn", "-h", hyp, "trn"]
    output = subprocess.check_output([*command, "-i", "rm", "-o", "pralign", "stdout"], timeout=300)
    found = re.findall(rb"id: \(s_(\d+)\)\nScores: \(#C #S #D #I\) (\d+) (\d+) (\d+) (\d+)", output)
    _, right, s, d, i = np.array(sorted(tuple(map(int, row)) for row in found)).T
    experiment = Experiment.read(hyp, ref, costs="sclite", empty_references="count")
    counts = experiment.result().counts
    assert np.array_equal(counts, [s, i, d, s + i + d, right + s + d])
    assert experiment.edits().result == experiment.result()


@needs_sclite
def test_the_counts_are_sclites_on_references_with_alternatives(tmp_path):
    rng = random.Random(0)

    def item(depth):
        if depth and rng.random() < 0.25:
            branches = ("@" if rng.random() < 0.25 else text(3, depth - 1) for _ in range(3))
            return f"{{ {' / '.join(list(branches)[: rng.randint(2, 3)])} }}"
        return rng.choice(["ཀ", "ཁ", "ག"] * 5 + ["(ཀ)", "(ཁ)"])

    def text(most, depth):
        return " ".join(item(depth) for _ in range(rng.randint(1, most)))

    references = [text(25, 2) for _ in range(1000)]
    predictions = [" ".join(rng.choices("ཀཁགང", k=rng.randint(0, 30))) for _ in references]
    check_against_sclite(tmp_path, predictions, references)


@needs_sclite
def test_the_counts_are_sclites_on_the_real_utterances(tmp_path, garchen, garchen_expected):
    def syllables(text):
        # sclite's own marks, in a few outputs, are not what is being compared.
        return " ".join(tibwer.syllable_segment(re.sub(r"[(){}/@;*]", "x", text)))

    predictions = [syllables(text) for name in garchen_expected for text in garchen[name]]
    references = list(map(syllables, garchen["uni"])) * len(garchen_expected)
    assert len(predictions) == 16_074
    check_against_sclite(tmp_path, predictions, references)


def test_likeness_moves_edits_but_no_rate(garchen):
    texts = garchen["base_transcript"], garchen["uni"]
    usual, similar = (tibwer.Scorer(tie_break=t).edits(*texts) for t in ("insertion", "similar"))
    assert np.array_equal(usual.result.rates, similar.result.rates)

    def spelling_edits(edits):
        return sum(tibwer.distance(edit.ref or "", edit.hyp or "") for edit in edits.operations())

    assert spelling_edits(similar) < 0.97 * spelling_edits(usual)


@pytest.mark.parametrize("reading", [r"\1", r"\2"])
def test_either_reading_of_the_marked_volume_is_faultless(data, tmp_path, reading):
    marked = data / "text" / "kangyur-081-marked.txt"
    text = re.sub(r"\[\d[^]]*\]|\{D\d+\}|[][]", "", marked.read_text("utf-8"))
    (tmp_path / "p.txt").write_text(re.sub(r"[({](.*?),(.*?)[)}]", reading, text), "utf-8")
    experiment = Experiment.read(tmp_path / "p.txt", marked, whole=True, markup="derge")
    assert [experiment.result(metric=name).micro for name in ("cer", "ser")] == [0, 0]


@pytest.mark.parametrize("metric", ["wer", "wer-strict"])
@pytest.mark.parametrize("copies", [1, 6])
def test_a_choice_inside_a_word_leaves_the_word_whole(metric, copies):
    scorer = tibwer.Scorer(metric, markup="derge", dictionary=PACK)
    prediction = "བཀྲ་ཤིས་བདེ་ལེགས། " * copies
    result = scorer(prediction, "བཀྲ་{ཤེས,ཤིས}་བདེ་ལེགས། " * copies)
    assert result.micro == 0
    assert result.counts.reference_length[0] == len(scorer.tokens(prediction)[0])


def test_equivalents_match_whole_words():
    scorer = tibwer.Scorer("wer-strict", equivalents=[["ཀྱི", "ཀི"], ["ཤིས", "ཤེས"]], dictionary=PACK)
    assert scorer.rate("བོད་ཀི་བཀྲ་ཤིས", "བོད་ཀྱི་བཀྲ་ཤིས") == 0
    assert scorer.rate("བཀྲ་ཤེས", "བཀྲ་ཤིས") > 0


def test_systems_are_compared_each_over_its_own_length(tmp_path):
    references = ["{ ངའི / ང་ཡི } དེབ ཡིན"] * 20
    systems = {"short": ["ངའི་དེབ་རེད"] * 20, "long": ["ང་ཡི་དེབ་རེད"] * 20}
    experiment = Experiment(systems, references, markup="sclite")
    rates = {row["system"]: row["rate"] for row in experiment.rank("ser").records()}
    assert rates == pytest.approx({"long": 1 / 4, "short": 1 / 3})
    experiment.write_report(tmp_path / "report.html")
    assert "{ ངའི" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    def command(prediction, reference, *flags):
        monkeypatch.chdir(tmp_path)
        Path("p.txt").write_text(prediction, "utf-8")
        Path("r.txt").write_text(reference, "utf-8")
        with warnings.catch_warnings():
            status = main(["p.txt", "r.txt", "--json=-", *flags])
        out, err = capsys.readouterr()
        return None if status else json.loads(out)["micro"], err

    return command


@pytest.mark.parametrize(
    ("prediction", "reference", "flags"),
    [
        ("ན་མཿ བུདྡྷཱ", "ན་མཿབུདྡྷཱ", "--split-visarga"),
        ("ང་手 机", "ང་手机", "--split-han"),
    ],
)
def test_the_command_names_the_flag_that_the_references_call_for(
    command, prediction, reference, flags
):
    rate, said = command(prediction, reference)
    assert rate > 0
    assert said.count(flags) == 1
    assert command(prediction, reference, *flags.split()) == (0, "")


def test_the_command_names_the_line_of_bad_markup(command):
    rate, said = command("ཀ\nཁ\n", "ཀ\nཁ { ག\n", "--markup", "sclite")
    assert rate is None
    assert "r.txt, line 2: bad sclite markup: '{' is never closed, at character 3" in said


def test_trn_has_sclites_markup_unless_told_otherwise(command):
    files = "ཀ (u1)\n", ";; note\nཀ (ཁ) (u1)\n", "--input-format", "trn"
    assert (command(*files)[0], command(*files, "--markup", "none")[0]) == (0, 0.5)
