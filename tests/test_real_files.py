"""Tesseract's own output in each of its formats, and a real table of many systems."""

import json
import shutil
from itertools import product

import pytest

from tibwer import Experiment
from tibwer.cli import main

OUTPUTS = ("page.txt", "page.hocr", "page.tsv", "page.xml")


def counts(*paths, **options):
    experiment = Experiment.read(*paths, **options)
    results = [experiment.result(metric=metric).counts for metric in ("cer", "ser")]
    return [(int(each.edits.sum()), int(each.reference_length.sum())) for each in results]


@pytest.mark.parametrize("output", OUTPUTS)
def test_each_format_has_the_same_errors(data, output):
    folder = data / "ocr" / "tesseract"
    assert counts(folder / output, folder / "page.gt.txt", whole=True) == [(6, 880), (6, 219)]


def test_in_folders_each_format_is_the_same_text(data, tmp_path):
    for name in OUTPUTS:
        (tmp_path / name).mkdir()
        shutil.copy(data / "ocr" / "tesseract" / name, tmp_path / name)
    for left, right in product(OUTPUTS, repeat=2):
        assert counts(tmp_path / left, tmp_path / right)[0][0] == 0


@pytest.mark.parametrize("format", ["lines", "hocr", "tesseract", "xml"])
def test_the_folder_that_holds_them_all(data, format):
    found = counts(data / "ocr" / "tesseract", input_format=format, whole=True)
    assert found == [(6, 880), (6, 219)]


def test_a_star_finds_the_systems_and_no_other_column(data):
    experiment = Experiment.read(data / "asr" / "garchen.csv", ref_column="uni", hyp_column="*")
    assert len(experiment.systems) == 19  # with the one in Wylie
    assert all(
        name.startswith(("base_transcript", "ft_", "whisper")) for name in experiment.systems
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "asr/garchen.csv --ref-column uni --hyp-column *",
        "longform/prediction.ctm longform/reference.stm --metric ser,cer",
        "longform/prediction.ctm longform/reference.stm --split time",
        "longform/prediction-whisper longform/reference-srt --metric ser,cer",
        "longform/prediction-vtt longform/reference.stm",
        "ocr/tesseract --whole --metric cer,ser",
        "ocr/tesseract",
    ],
)
def test_clean_files_get_no_warning(data, monkeypatch, capsys, arguments):
    monkeypatch.chdir(data)
    assert (main(arguments.split()), capsys.readouterr().err) == (0, "")


def test_a_transcript_scores_alike_as_words_in_fields_and_as_subtitles(data):
    files = [data / "longform" / name for name in ("prediction.ctm", "prediction-srt")]
    experiment = Experiment.read(files, data / "longform" / "reference-srt")
    for metric in ("ser", "cer", "wer"):
        words, subtitles = (result.micro for result in experiment.results(metric).values())
        assert words == pytest.approx(subtitles, abs=0.03)


def test_every_case_gets_its_rate_or_its_refusal(data, monkeypatch, capsys):
    cases = json.loads((data / "cases" / "cases.json").read_text("utf-8"))
    for name, case in cases.items():
        monkeypatch.chdir(data / "cases" / name)
        status, (out, err) = main([*case["args"], "--json"]), capsys.readouterr()
        if status:
            assert (status, case.get("refusal", "none is right") in err) == (2, True), name
        else:
            assert json.loads(out)["micro"] == pytest.approx(case["micro"], abs=1e-5), name
            assert not (case.get("quiet") and err), name
