import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tibwer
from tibwer import concentration, error_profile, gini

texts = st.text("ཀཁ\u0f72་ ", max_size=10)


def test_gini_counts_zeros_but_concentration_takes_it_over_lines_with_errors():
    assert gini([0, 0, 0, 1]) == 0.75
    assert concentration([0, 0, 1, 3, None]) == {
        "zero_error_share": 0.5,
        "p90": pytest.approx(2.4),
        "worst_decile_share": 0.75,
        "gini": 0.25,
        "num_sentences": 4,
    }


@given(st.lists(st.integers(0, 9), min_size=2).filter(any))
def test_gini_is_half_the_relative_mean_difference(values):
    differences = sum(abs(a - b) for a in values for b in values)
    assert gini(values) == pytest.approx(differences / (2 * len(values) * sum(values)))


@pytest.mark.parametrize("values", [[], [1], [0, 0], [math.nan, 1]])
def test_an_undefined_gini_is_nan(values):
    assert math.isnan(gini(values))


def test_negative_values_are_refused():
    with pytest.raises(ValueError, match=r"values\[1\] is -1"):
        gini([1, -1])


@given(
    st.lists(st.tuples(texts, texts), max_size=5),
    st.sampled_from(["char", "stack", "syllable"]),
    st.sampled_from(["insertion", "deletion"]),
)
def test_a_profile_counts_what_edit_operations_lists(pairs, level, tie_break):
    edits = [e for pair in pairs for e in tibwer.edit_operations(*pair, level, tie_break=tie_break)]
    predictions, references = [p for p, _ in pairs], [r for _, r in pairs]
    profile = error_profile(predictions, references, level, None, 3, tie_break=tie_break)
    assert profile["operations"]["total"] == len(edits)
    for op, key, total in [
        ("S", "confusions", "substitutions"),
        ("I", "inserted", "insertions"),
        ("D", "deleted", "deletions"),
    ]:
        counted = Counter((edit.ref, edit.hyp) for edit in edits if edit.op == op)
        listed = [((r.get("reference"), r.get("hypothesis")), r["count"]) for r in profile[key]]
        assert listed == counted.most_common(3)
        assert profile["operations"][total] == counted.total()
    if level == "char":
        assert profile["boundary_edits"]["count"] == sum("་" in (e.ref, e.hyp) for e in edits)
        assert profile["space_edits"]["count"] == sum(edit.hyp == " " for edit in edits)


@pytest.mark.parametrize(("vocabulary", "size"), [(["ཁ", "ཁ", "ཇ"], 2), ("ཁ".__eq__, None)])
def test_malformed_is_a_share_of_the_wrongly_produced_units(vocabulary, size):
    profile = error_profile("ཀ་ཁ་ག་ཁ་ང", "ཀ་ཅ་ག་ཅ", "syllable", vocabulary)
    expected = {"malformed": 1, "attested": 2, "share": 1 / 3, "vocabulary_size": size}
    assert profile["malformed"] == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("vocabulary", [["ཁ་ག"], ["ཁ་", "ག།"], ["ཁ\n", "ག", ""]])
def test_a_vocabulary_is_read_as_its_syllables(vocabulary):
    found = error_profile("ཁ", "ཀ", "syllable", vocabulary)["malformed"]
    assert (found["share"], found["vocabulary_size"]) == (0, 2)


@given(st.text("ཀ\u0f72\u0f7f་།༡a \n\u200b"))
def test_a_vocabulary_from_syllable_segment_is_taken_as_it_is(text):
    known = {"ཀ", *tibwer.syllable_segment(text)}
    found = error_profile(text, "ཁ", "syllable", known)["malformed"]
    assert (found["malformed"], found["vocabulary_size"]) == (0, len(known))


def test_normalisation_reaches_the_profile():
    assert error_profile("ཀ༌", "ཀ་", normalize=True)["operations"]["total"] == 0


def test_a_vocabulary_that_would_be_ignored_or_misread_is_refused():
    with pytest.raises(ValueError, match='pass level="syllable"'):
        error_profile("ཀ", "ཁ", vocabulary={"ཀ"})
    with pytest.raises(ValueError, match="holds no syllables"):
        error_profile("ཀ", "ཁ", "syllable", ["", "།"])
    for vocabulary in ("syllables.txt", [b"ka"], 3):
        with pytest.raises(TypeError, match="vocabulary must be"):
            error_profile("ཀ", "ཁ", "syllable", vocabulary)
    with pytest.raises(ValueError, match="top_confusions must be"):
        error_profile("ཀ", "ཁ", top_confusions=-1)
