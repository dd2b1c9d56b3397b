"""Tesseract's own output in each of its formats, and a real table of many systems."""

import shutil
from itertools import product

import pytest

from tibwer import Experiment, ScoringWarning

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
    with pytest.warns(ScoringWarning):
        experiment = Experiment.read(data / "asr" / "garchen.csv", ref_column="uni", hyp_column="*")
    assert len(experiment.systems) == 19  # with the one in Wylie
    assert all(
        name.startswith(("base_transcript", "ft_", "whisper")) for name in experiment.systems
    )


def test_raw_wylie_is_converted_with_one_caveat(data):
    pytest.importorskip("pyewts")
    name = "whisper-small-tibetan-wylie-checkpoint-4000"
    options = {"ref_column": "uni", "hyp_column": name, "wylie": "predictions"}
    with pytest.warns(ScoringWarning, match=rf"column {name}: \d+ of 893 text.* not valid Wylie"):
        experiment = Experiment.read(data / "asr" / "garchen.csv", **options)
    assert len(experiment.corpus.caveats) == 1
    assert "|wylie:predictions" in experiment.result().signature
