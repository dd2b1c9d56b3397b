import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import tibwer

PREDICTIONS, REFERENCES = ["ཀ་ཁ་ཅ", "", "ག", "ཀ"], ["ཀ་ག", "", "ག་ང", "ཀ"]


@pytest.fixture
def result():
    return tibwer.ser(PREDICTIONS, REFERENCES)


def test_keys_and_attributes_agree(result):
    assert isinstance(result, dict)
    assert result.summary() == {
        "micro_ser": 0.6,
        "macro_ser": 0.5,
        "substitutions": 1,
        "insertions": 1,
        "deletions": 1,
        "num_sentences": 4,
        "num_scored": 3,
        "num_skipped": 1,
        "signature": result.signature,
    }
    assert (result.micro, result.macro) == (0.6, 0.5)
    np.testing.assert_array_equal(result["per_utterance"], [1, np.nan, 0.5, 0])
    assert result.counts.edits.tolist() == [2, 0, 1, 0]
    assert result.counts.reference_length.tolist() == [2, 0, 2, 1]


def test_per_sentence_is_a_sequence_of_plain_dicts(result):
    rows = result["per_sentence"]
    assert rows[-2] == {
        "substitutions": 0,
        "insertions": 0,
        "deletions": 1,
        "edits": 1,
        "reference_length": 2,
        "score": 0.5,
    }
    assert rows[1]["score"] is None
    assert rows == json.loads(json.dumps(rows[:]))
    assert len(rows) == 4


def test_pandas_takes_per_sentence_even_with_unscored_lines():
    pandas = pytest.importorskip("pandas")
    result = tibwer.score_segments([None, ["a"]], [["a"], ["b"]])
    assert pandas.DataFrame(result["per_sentence"])["edits"].fillna(-1).tolist() == [-1, 1]


def test_an_undefined_rate_is_null_in_the_summary():
    assert '"micro_cer": null' in json.dumps(tibwer.cer("", "").summary(), allow_nan=False)


def test_repr_stays_short():
    assert len(repr(tibwer.cer(["a"] * 5000, ["b"] * 5000))) < 100


def test_every_setting_changes_the_signature():
    options = [{}, {"metric": "cer"}, {"normalize": True}, {"normalize": "speech"}, {"cap": 1}]
    options += [{"normalize": {"ignore": "a\nb"}}, {"empty_references": "count"}]
    options += [{"tie_break": "deletion"}]
    signatures = {tibwer.score("ཀ", "ཁ", **option).signature for option in options}
    assert len(signatures) == len(options)
    assert all("\n" not in line and tibwer.__version__ in line for line in signatures)


def test_joining_equals_scoring_together(result):
    head, tail = (
        tibwer.ser(PREDICTIONS[:1], REFERENCES[:1]),
        tibwer.ser(PREDICTIONS[1:], REFERENCES[1:]),
    )
    assert head + tail == result
    assert tail + head != result
    assert tibwer.Result.concat(iter([head, tibwer.ser([], []), tail])) == result


def test_different_signatures_refuse_to_join(result):
    with pytest.raises(ValueError, match="different signatures"):
        result + tibwer.ser("ཀ", "ཀ", cap=1)
    with pytest.raises(ValueError, match="empty"):
        tibwer.Result.concat([])


def test_copies_are_whole_with_the_users_own_keys(result):
    result["system"] = "mine"
    for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert twin == result
        assert twin["system"] == "mine"
        assert twin["per_sentence"] == result["per_sentence"]


def test_a_result_stored_in_format_1_opens_whole():
    stored = pickle.loads((Path(__file__).parent / "stored" / "result-1.pickle").read_bytes())
    fresh = tibwer.ser(PREDICTIONS, REFERENCES, "speech", cap=0.75, empty_references="count")
    assert stored.signature == (
        "metric:ser|norm:speech|empty:count|cap:0.75|tie:insertion|tibwer:0.1.0"
    )
    assert stored.summary() == fresh.summary() | {"signature": stored.signature}
    assert stored["per_sentence"] == fresh["per_sentence"]
    assert np.array_equal(stored.reference_checksums, fresh.reference_checksums)


def test_a_result_stored_in_format_2_opens_whole():
    stored = pickle.loads((Path(__file__).parent / "stored" / "result-2.pickle").read_bytes())
    assert stored.signature == (
        "metric:Picky|norm:none|empty:skip|cap:none|tie:insertion|missing:skip|tibwer:0.1.0"
    )
    assert stored.rates.tolist() == [0, 0.5]
    assert [stored.select([row])["num_segmentation_fallbacks"] for row in (0, 1)] == [2, 0]


def test_pickles_keep_naming_the_first_releases_paths(result):
    assert b"tibwer.scoring.result" in pickle.dumps(result)


def test_a_newer_format_is_refused(result):
    restore, (state,), *_ = result.__reduce__()
    with pytest.raises(ValueError, match="upgrade"):
        restore(state | {"format": 99})
