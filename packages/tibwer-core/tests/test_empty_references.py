import math
import warnings

import pytest

import tibwer

PREDICTIONS, REFERENCES = ["ཀ", "ཁ་ག་ང"], ["ཀ", ""]


def test_by_default_they_are_skipped_with_a_warning_at_the_callers_line():
    with pytest.warns(tibwer.ScoringWarning, match=r"references\[1\]") as caught:
        result = tibwer.ser(PREDICTIONS, REFERENCES)
    assert [warning.filename for warning in caught] == [__file__]
    assert (result.micro, result.macro, result["insertions"]) == (0, 0, 0)
    assert (result["num_scored"], result["num_skipped"]) == (1, 1)
    assert math.isnan(result["per_utterance"][1])


def test_count_charges_their_insertions_to_the_micro_rate_alone():
    result = tibwer.ser(PREDICTIONS, REFERENCES, empty_references="count")
    assert (result.micro, result.macro, result["insertions"]) == (3, 0, 3)
    assert result["num_scored"] + result["num_skipped"] == 2
    assert result.counted.all()


def test_error_names_the_row_even_if_it_holds_punctuation():
    with pytest.raises(ValueError, match=r"references\['b'\]"):
        tibwer.ser({"a": "ཀ", "b": ""}, {"a": "ཀ", "b": "། །"}, empty_references="error")


def test_an_empty_prediction_for_one_is_no_cause_to_warn():
    with warnings.catch_warnings(action="error"):
        assert tibwer.ser(["ཀ", " "], REFERENCES)["num_skipped"] == 1


def test_with_nothing_else_there_is_no_rate():
    assert math.isnan(tibwer.cer("ཀ", "", empty_references="count").micro)
