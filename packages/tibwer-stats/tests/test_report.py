import base64
import gzip
import json
import re
from collections import Counter

import numpy as np
import pytest

import tibwer
from tibwer import write_report

pytestmark = pytest.mark.filterwarnings("ignore:too few")

REFERENCES = ["ཀ་ཁ།", "ག་ང་ཅ", "ཆ"]
PREDICTIONS = ["ཀ་ཁ།", "ག་ཅ", "ཇ"]


@pytest.fixture
def report(tmp_path):
    def write(predictions=PREDICTIONS, references=REFERENCES, **options):
        write_report(tmp_path / "report.html", predictions, references, **options)
        page = (tmp_path / "report.html").read_text("utf-8")
        packed = re.search('<script id="data".*?>(.*?)<', page)[1]
        return " ".join(page.split()), json.loads(gzip.decompress(base64.b64decode(packed)))

    return write


def rows(data, system=0):
    return [sentence[0] for sentence in data["sentences"][0][system]]


def test_the_worst_sentences_are_embedded_and_the_cut_is_stated(report):
    page, data = report(max_sentences=2)
    assert rows(data) == [2, 1]
    assert data["ids"] == {"1": "2", "2": "3"}
    assert "the worst 2 of this system's 3 sentences" in page
    assert "This file holds" not in report()[0]


def test_a_big_corpus_is_cut_by_default(report):
    page, data = report(PREDICTIONS * 400, REFERENCES * 400, metrics="ser", n_iterations=10)
    assert len(rows(data)) == 1000
    assert "the worst 1,000 of this system's 1,200 sentences" in page


def test_signature_and_caveats_are_shown(report):
    systems = {"a": [*PREDICTIONS, ""], "b": [*REFERENCES, ""]}
    page, data = report(systems, [*REFERENCES, ""], cap=1, caveats=["2 predictions missing"])
    assert tibwer.cer("ཀ", "ཀ", cap=1).signature in page
    assert "<li>2 predictions missing</li>" in page
    assert "<li>1 of 4 sentences left out of both rates for an empty reference</li>" in page
    assert "<li>too few sentences" in page
    assert rows(data) == [2, 1, 0]


def test_edits_against_an_empty_reference_appear_only_when_counted(report):
    pair = [*PREDICTIONS, "ཏ་ཐ་ད"], [*REFERENCES, ""]
    page, data = report(*pair, metrics="ser", empty_references="count")
    assert "<h3>5 edits" in page
    assert data["sentences"][0][0][0][:4] == [3, None, 3, 0]
    with pytest.warns(tibwer.ScoringWarning, match="empty reference"):
        assert "<h3>2 edits" in report(*pair, metrics="ser")[0]


def test_the_alignment_shown_is_the_one_scored(report):
    _, data = report("aba༌", "bab་", metrics="cer", normalize=True, tie_break="deletion")
    pieces = data["sentences"][0][0][0][4]
    assert [piece[:3] for piece in pieces] == [["I", "", "a"], "ba", ["D", "b", ""], "་"]


def test_mappings_pair_by_key_and_name_the_sentences(report):
    references, predictions = {"u1": "ཀ", "u2": "ཁ"}, {"u2": "ཁ", "u1": "ག"}
    for given in (predictions, {"system": predictions}):
        _, data = report(given, references, labels={"u2": "y", "u1": "x"})
        assert rows(data) == [0, 1]
        assert (data["ids"], data["labels"]) == ({"0": "u1", "1": "u2"}, {"0": "x", "1": "y"})


def test_iterators_serve_every_system_and_metric(report):
    systems = {"a": iter(PREDICTIONS), "b": iter(REFERENCES)}
    _, data = report(systems, iter(REFERENCES), labels=iter("xxy"), groups=iter("pqq"))
    assert (rows(data, 0), rows(data, 1)) == ([2, 1, 0], [0, 1, 2])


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
    assert rows(data) == [1, 0]
    assert "1 of 3 sentences not scored" in page


def test_an_unwritable_path_is_refused_before_any_scoring(tmp_path):
    class Model(tibwer.Segmenter):
        def segment(self, text):
            pytest.fail("the model was asked")

    with pytest.raises(FileNotFoundError, match=r"report\.html: its folder does not exist"):
        write_report(tmp_path / "absent" / "report.html", PREDICTIONS, REFERENCES, metrics=Model())


def test_intervals_over_few_groups_are_among_the_caveats(report):
    page, _ = report(metrics="ser", labels=[*"xxy"], groups=["p", "q", "q "])
    assert "3 sentences in 2 groups" in page
    assert page.count("<li>too few groups for a reliable interval: there are 2;") == 1
    assert (
        page.count("<li>too few groups for a reliable interval: the label &#39;x&#39; has 2;") == 1
    )


def test_verdicts_and_p_values_read_as_in_a_table(report):
    systems = {"a": ["ཀ"] * 40, "b": ["ཀ"] * 40, "c": ["ཁ"] * 40}
    page, _ = report(systems, ["ཀ"] * 40, metrics="whitespace", n_iterations=70_000)
    cells = re.findall('"verdict optional">(.*?)</td> <td.*?>(.*?)</td>', page)
    assert cells == [("best", ""), ("best", ""), ("worse", "&lt;0.0001")]
    assert "points, p: &lt;0.0001" in page
    assert "macro whitespace WER" in page


def test_ordered_categories_keep_their_order(report):
    pandas = pytest.importorskip("pandas")
    labels = pandas.Categorical(["high", "low", "low"], ["low", "high"], ordered=True)
    page, _ = report(metrics="ser", labels=labels)
    assert re.findall('<td class="name">(\\w+)<', page) == ["low", "high"]


def test_a_confusion_of_two_encodings_shows_their_code_points(report):
    page, _ = report("\u0f43", "\u0f42\u0fb7", metrics="ser")
    assert "U+0F43" in page


def test_the_same_input_gives_the_same_file(report):
    assert report() == report()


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


def test_real_systems_are_embedded_whole_in_half_a_megabyte_each(
    report, tmp_path, garchen, garchen_expected
):
    chosen = dict(list(garchen_expected.items())[::6])
    _, data = report({name: garchen[name] for name in chosen}, garchen["uni"])
    assert (tmp_path / "report.html").stat().st_size < 5e5 * len(chosen)
    for metric, systems in zip(("ser", "cer"), data["sentences"], strict=True):
        for expected, sentences in zip(chosen.values(), systems, strict=True):
            edits, length = (sum(sentence[k] for sentence in sentences) for k in (2, 3))
            assert edits / length == expected[metric]["micro"]
