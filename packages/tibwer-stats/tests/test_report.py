import base64
import json
import ntpath
import os
import re
import subprocess
import sys
import zlib
from collections import Counter
from itertools import product

import numpy as np
import pytest

import tibwer
from tibwer import write_report

pytestmark = pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")

REFERENCES = ["ཀ་ཁ།", "ག་ང་ཅ", "ཆ"]
PREDICTIONS = ["ཀ་ཁ།", "ག་ཅ", "ཇ"]


class Written:
    """A report's markup, with every panel, and the data in its blobs."""

    def __init__(self, path):
        page = path.read_text("utf-8")
        self._blobs = dict(re.findall('id="blob-(\\w+)">(.*?)<', page))
        self.contents = self.json("contents")
        self.about = self.json(self.contents["about"])
        self.runs = [run for metric in self.contents["metrics"] for run in metric["runs"]]
        self.page = " ".join(" ".join([page, *(self.json(r["panel"]) for r in self.runs)]).split())

    def _inflate(self, blob):
        return zlib.decompress(base64.b64decode(self._blobs[str(blob)]))

    def json(self, blob):
        return json.loads(self._inflate(blob))

    def column(self, part, name, run=0):
        data = np.frombuffer(self._inflate(self.runs[run][part][name]), np.int8).astype(int)
        return sum(plane << 8 * k for k, plane in enumerate(data[1:].reshape(data[0], -1))).tolist()


@pytest.fixture
def report(tmp_path):
    def write(predictions=PREDICTIONS, references=REFERENCES, **options):
        write_report(tmp_path / "report.html", predictions, references, **options)
        written = Written(tmp_path / "report.html")
        return written.page, written

    return write


def test_the_worst_sentences_are_kept_and_the_cut_is_stated(report):
    page, data = report(max_sentences=2)
    assert data.about["ids"] == ["2", "3"]
    assert "This file holds 2 of the 3 sentences" in page
    assert "This file holds" not in report()[0]
    assert report(max_sentences=0)[1].about["ids"] == []


def test_a_corpus_that_does_not_fit_is_cut_until_it_does(report, tmp_path, monkeypatch):
    report()
    empty = (tmp_path / "report.html").stat().st_size
    monkeypatch.setattr("tibwer_stats.report.contents._MOST_BYTES", 20_000)
    letters = np.random.default_rng(0).choice([*"ཀཁགངཅཆཇ་"], (2, 600, 50))
    page, data = report(*(list(map("".join, side)) for side in letters), n_iterations=10)
    assert f"This file holds {len(data.about['ids'])} of the 600 sentences" in page
    assert 12_000 < (tmp_path / "report.html").stat().st_size - empty < 20_000


def test_the_references_are_stored_once(report):
    _, data = report({"a": PREDICTIONS, "b": ["ཀ"] * 3}, metrics=["ser", "cer", "stack"])
    assert {run["references"] for run in data.runs} == {0}
    assert [text.get("base") for text in data.contents["texts"]] == [None, 0, 0]


def test_signature_and_caveats_are_shown(report):
    systems = {"a": [*PREDICTIONS, ""], "b": [*REFERENCES, ""]}
    page, data = report(systems, [*REFERENCES, ""], cap=1, caveats=["2 predictions missing"])
    assert tibwer.cer("ཀ", "ཀ", cap=1).signature in page
    assert "<li>2 predictions missing</li>" in page
    assert "<li>1 of 4 sentences left out of both rates for an empty reference</li>" in page
    assert "<li>too few sentences" in page
    assert data.column("scores", "errors") == [0, 1, 1, -1]


def test_edits_against_an_empty_reference_appear_only_when_counted(report):
    pair = [*PREDICTIONS, "ཏ་ཐ་ད"], [*REFERENCES, ""]
    page, data = report(*pair, metrics="ser", empty_references="count")
    assert "<h3>5 edits" in page
    assert [data.column("scores", key)[3] for key in ("rate", "errors", "length")] == [-1, 3, 0]
    with pytest.warns(tibwer.ScoringWarning, match="empty reference"):
        assert "<h3>2 edits" in report(*pair, metrics="ser")[0]


def test_the_alignment_shown_is_the_one_scored(report):
    for tie_break, operations in (("deletion", [1, 2]), ("insertion", [2, 1])):
        _, data = report("aba༌", "bab་", metrics="cer", normalize=True, tie_break=tie_break)
        assert data.column("edits", "op") == operations


def test_mappings_pair_by_key_and_name_the_sentences(report):
    references, predictions = {"u1": "ཀ", "u2": "ཁ"}, {"u2": "ཁ", "u1": "ག"}
    for given in (predictions, {"system": predictions}):
        _, data = report(given, references, labels={"u2": "y", "u1": "x"})
        assert data.column("scores", "errors") == [1, 0]
        assert (data.about["ids"], data.about["labels"]) == (["u1", "u2"], [["x", "y"]])


def test_iterators_serve_every_system_and_metric(report):
    systems = {"a": iter(PREDICTIONS), "b": iter(REFERENCES)}
    _, data = report(systems, iter(REFERENCES), labels=iter("xxy"), groups=iter("pqq"))
    assert [data.column("scores", "errors", run) for run in (0, 1)] == [[0, 1, 1], [0, 0, 0]]


def test_a_model_is_asked_once_and_never_about_a_pair_that_it_screened_out(report):
    asked = Counter()

    class Model(tibwer.Segmenter):
        def segment(self, text):
            asked[text] += 1
            return text.split("་")

        def screen(self, predictions, references):
            return np.array([text != "ཇ" for text in predictions])

    page, data = report(metrics=[Model()])
    assert asked == Counter(["ཀ་ཁ།", "ག་ཅ", "ག་ང་ཅ"])
    assert data.column("scores", "errors") == [0, 1, -1]
    assert "1 of 3 sentences not scored" in page


@pytest.mark.parametrize(
    ("cell", "source"),
    [
        ("clips/a.wav", ["audio", "../clips/a.wav"]),
        (" clips\\a.wav ", ["audio", "../clips/a.wav"]),
        ("beside.PNG", ["image", "beside.PNG"]),
        ("out/pa'i 1%#?.tif", ["link", "pa%27i%201%25%23%3F.tif"]),
        (
            "https://example.invalid/a.mp3?b=c.png",
            ["audio", "https://example.invalid/a.mp3?b=c.png"],
        ),
        ("HTTP://example.invalid/7", ["link", "HTTP://example.invalid/7"]),
        ("JavaScript:alert(1)//a.wav", None),
        ("java\tscript:a.wav", None),
        ("file:///a.wav", None),
        ("//example.invalid/a.wav", None),
        ("\\\\example.invalid\\a.wav", None),
        ("a' onerror='alert(1)", None),
        ('https://example.invalid/"><b>.png', None),
        ("notes.html", None),
        ("", None),
    ],
)
def test_media_become_relative_links_or_stay_text(tmp_path, monkeypatch, cell, source):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "out" / "report.html").parent.mkdir()
    path.with_name("beside.PNG").touch()
    write_report(path, "ཀ", "ཀ", metrics="ser", media=[cell], n_iterations=10)
    assert Written(path).about["media"] == [source or ["text", cell]]


def test_media_on_another_drive_get_an_absolute_address(report, tmp_path, monkeypatch):
    (clip := tmp_path / "a b.wav").touch()
    across = ntpath.relpath
    # Windows' own function, which raises for these two drives.
    monkeypatch.setattr(os.path, "relpath", lambda *_: across("D:\\a b.wav", "C:\\reports"))
    _, data = report("ཀ", "ཀ", media=[str(clip)])
    assert data.about["media"] == [["audio", clip.as_uri()]]


def test_a_template_takes_ids_and_absent_files_are_a_caveat(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "02.wav").touch()
    with pytest.warns(tibwer.ScoringWarning, match="2 of the 3 sources name no file.*'01.wav'"):
        page, data = report(media="{id:02}.wav")
    assert [address for _, address in data.about["media"]] == ["01.wav", "02.wav", "03.wav"]
    assert "<li>2 of the 3 sources" in page
    _, data = report(media="https://example.invalid/{id}.png", ids=["a?b", "c", "d"])
    assert data.about["media"][0] == ["image", "https://example.invalid/a%3Fb.png"]


def test_a_blank_cell_has_no_source_and_digits_are_padded_as_a_number(tmp_path):
    path, pages = tmp_path / "r.html", ["7", "", None, float("nan")]
    experiment = tibwer.Experiment(["ཀ"] * 4, ["ཀ"] * 4, labels={"page": pages})
    for media in (
        "https://example.invalid/{page:03}.png",
        "https://example.invalid/{page:03d}.png",
    ):
        experiment.write_report(path, "ser", media=media, n_iterations=10)
        first, *others = Written(path).about["media"]
        assert (first[1][-8:], others) == ("/007.png", [["text", ""]] * 3)
    with pytest.raises(ValueError, match=r"media=.* cannot format '7' as '\.1f'"):
        experiment.write_report(path, media="{page:.1f}.png")


def test_the_command_reads_the_columns_that_media_names(tmp_path):
    (tmp_path / "a.csv").write_text("id,reference,prediction,clip\nu1,ཀ,ཁ,x.wav\n", "utf-8")

    def run(*flags):
        command = [sys.executable, "-m", "tibwer", "a.csv", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    for media, address in (("clip", "x.wav"), ("{id}/{clip}", "u1/x.wav")):
        assert run("--report", "r.html", "--media", media).returncode == 0
        assert Written(tmp_path / "r.html").about["media"] == [["audio", address]]
    assert "--media needs --report" in run("--media", "clip").stderr


def test_an_unwritable_path_is_refused_before_any_scoring(tmp_path):
    class Model(tibwer.Segmenter):
        def segment(self, text):
            pytest.fail("the model was asked")

    with pytest.raises(FileNotFoundError, match=r"report\.html: its folder does not exist"):
        write_report(tmp_path / "absent" / "report.html", PREDICTIONS, REFERENCES, metrics=Model())


def test_a_caveat_of_the_ranking_and_the_breakdown_is_shown_once(report):
    systems = {"a": PREDICTIONS, "b": REFERENCES}
    page, _ = report(systems, metrics="ser", labels=[*"xxy"], groups=["p", "q", "q "])
    assert "3 sentences in 2 groups" in page
    assert page.count("<li>too few groups for a difference to be significant") == 1


def test_verdicts_and_p_values_read_as_in_a_table(report):
    systems = {"a": ["ཀ"] * 40, "b": ["ཀ"] * 40, "c": ["ཁ"] * 40}
    page, _ = report(systems, ["ཀ"] * 40, metrics="whitespace", n_iterations=70_000)
    cells = re.findall('<td class="verdict">(.*?)</td> <td.*?>(.*?)</td>', page)
    assert cells == [("best", ""), ("best", ""), ("worse", "&lt;0.0001")]
    assert "points, p: &lt;0.0001" in page
    assert "micro whitespace WER" in page


def test_ordered_categories_keep_their_order(report):
    pandas = pytest.importorskip("pandas")
    labels = pandas.Categorical(["high", "low", "low"], ["low", "high"], ordered=True)
    page, _ = report(metrics="ser", labels=labels)
    assert re.findall('data-rows=".*?">(\\w+)<', page) == ["low", "high"]


def test_a_confusion_of_two_encodings_shows_their_code_points(report):
    page, _ = report("\u0f43", "\u0f42\u0fb7", metrics="ser")
    assert "U+0F43" in page


def test_the_same_input_gives_the_same_file(report):
    assert report()[0] == report()[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictions": {}}, "predictions is empty"),
        ({"predictions": {"short": ["ཀ"]}}, "system 'short': .*same length"),
        ({"predictions": {1: PREDICTIONS, "1": PREDICTIONS}}, "two systems"),
        ({"references": [""] * 3, "predictions": [""] * 3}, "no sentence was scored"),
        ({"predictions": ["ཀ"]}, "^(?!system).*same length"),
        ({"predictions": {"mine": ["ཀ"]}, "references": {"u1": "ཀ"}}, "^system 'mine': "),
        ({"metric": "cer"}, "write metrics='cer'"),
        ({"metrics": ["ser", "wer"], "strict": True}, "unknown option 'strict' for ser"),
        ({"n_iterations": 0}, "n_iterations must be"),
        ({"ids": [1]}, "ids has 1 labels for 3"),
        ({"groups": [1, 1, 1]}, "single group"),
        ({"metrics": []}, "metrics is empty"),
        ({"metrics": ["sr"]}, "unknown metric"),
        ({"max_sentences": -1}, "max_sentences must be"),
        ({"normalise": True}, "'normalise' for ser; did you mean 'normalize'"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(report, tmp_path, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        report(**options)
    assert not list(tmp_path.iterdir())


def test_real_systems_are_held_whole_in_a_tenth_of_a_megabyte_each(
    report, tmp_path, garchen, garchen_expected
):
    chosen = dict(list(garchen_expected.items())[::6])
    _, data = report({name: garchen[name] for name in chosen}, garchen["uni"])
    assert (tmp_path / "report.html").stat().st_size < 1e5 * (len(chosen) + 1)
    for run, (metric, expected) in enumerate(product(("ser", "cer"), chosen.values())):
        edits, length = (
            sum(data.column("edits", "counts", run)),
            data.column("scores", "length", run),
        )
        assert edits / sum(length) == expected[metric]["micro"]
