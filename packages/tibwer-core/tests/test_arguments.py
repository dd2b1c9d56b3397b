import itertools

import numpy as np
import pytest

import tibwer

PREDICTIONS, REFERENCES = ["ཀ་ཁ", "ག"], ["ཀ་ག", "ག"]


@pytest.mark.parametrize("kind", [tuple, iter, np.array, lambda texts: np.array(texts, object)])
def test_any_iterable_of_strings(kind):
    assert tibwer.ser(kind(PREDICTIONS), kind(REFERENCES)) == tibwer.ser(PREDICTIONS, REFERENCES)


def test_a_series_is_scored_and_a_frame_refused():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"p": PREDICTIONS, "r": REFERENCES}, index=[7, 3])
    assert tibwer.ser(frame.p, frame.r) == tibwer.ser(PREDICTIONS, REFERENCES)
    with pytest.raises(TypeError, match="predictions is a table"):
        tibwer.ser(frame, frame.r)


def test_mappings_pair_by_key_in_the_order_of_the_references():
    assert tibwer.ser({"u1": "ཀ"}, {"u1": "ཁ"}).micro == 1
    assert tibwer.ser({"b": "ཁ", "a": "ག"}, {"a": "ཀ", "b": "ཁ"}).rates.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        (["a", None], ["a", "b"], r"predictions\[1\].*None"),
        (["a"], [float("nan")], r"references\[0\].*nan"),
        ([b"a"], ["a"], r"predictions\[0\].*bytes"),
        ([["a"]], ["a"], r"predictions\[0\].*list"),
        ({"k": 3}, {"k": "a"}, r"predictions\['k'\].*int"),
        (None, ["a"], "predictions is None"),
        ("a", 5, "references is 5"),
        (b"a", "a", "predictions is bytes"),
        ({"a"}, ["a"], "predictions is a set"),
        (np.array("a"), "a", "predictions is array"),
        (["a"], {"a": "a"}, "references is a mapping"),
        ({"a": "a"}, {"a": "a", "b": "b"}, r"predictions lacks 1 .*'b'"),
        ({"a": "a", "b": "b"}, {"a": "a"}, r"references lacks 1 .*'b'"),
        (["a", "b"], ["a"], "2 and 1"),
    ],
)
def test_what_is_not_paired_text_is_refused_by_name(predictions, references, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tibwer.cer(predictions, references)


def test_the_size_limit_is_exact():
    assert tibwer.cer("ཀ" * 2_000_000, "ཀ")["insertions"] == 1_999_999
    with pytest.raises(ValueError, match=r"references\[0\] has 2,000,001"):
        tibwer.cer("ཀ", "ཀ" * 2_000_001)
    for tokens in (np.zeros(2_000_001), itertools.count()):
        with pytest.raises(ValueError, match="limit of 2,000,000"):
            tibwer.score_segments([tokens], [[1]])


def test_arrays_of_ids_match_by_value():
    ids = np.array([[5, 6, 7], [8, 9, 2**40]])
    assert tibwer.score_segments(ids, ids.copy()).micro == 0
    assert tibwer.score_segments([list(ids[0])], [[5, 6, 0]]).micro == 1 / 3


def test_tensors_of_ids_match_by_value():
    torch = pytest.importorskip("torch")
    ids = torch.tensor([[5, 6, 7]])
    for predictions in (ids.clone(), [ids[0]], [list(ids[0])]):
        assert tibwer.score_segments(predictions, ids, detail="rates").micro == 0


@pytest.mark.parametrize("segments", ["ab", ["ab"], [[["a"]]], [{"a"}], [3], [[None]], [[np.nan]]])
def test_what_is_not_a_list_of_tokens_is_refused(segments):
    with pytest.raises(TypeError, match=r"prediction_segments\[0\]"):
        tibwer.score_segments(segments, [["a"]])
