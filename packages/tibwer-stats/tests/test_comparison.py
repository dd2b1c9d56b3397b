import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import scipy.stats

import tibwer
from tibwer import compare

REFERENCES = ["ཀ་ཁ་ག", "ང་ཅ", "ཆ", "ཇ་ཉ་ཏ་ཐ"] * 2
MANY = 100_000  # iterations, which leave p within 0.006 at four standard errors


def exact_p(differences):
    sums = [
        sum(sign * difference for sign, difference in zip(signs, differences, strict=True))
        for signs in product((1, -1), repeat=len(differences))
    ]
    return sum(abs(total) >= abs(sums[0]) for total in sums) / len(sums)


def two_results(seed, lines):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 7, lines)
    references = ["ཀ" * n for n in lengths]
    return [tibwer.cer(["ཀ" * rng.integers(n + 1) for n in lengths], references) for _ in "ab"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("statistic", ["macro", "micro"])
@pytest.mark.parametrize("per_group", [1, 3])
def test_the_permutation_test_agrees_with_exact_enumeration(seed, statistic, per_group):
    a, b = two_results(seed, 8 * per_group)
    lengths = a.counts.reference_length.tolist() if statistic == "macro" else [1] * 8 * per_group
    differences = list(map(Fraction, (a.counts.edits - b.counts.edits).tolist(), lengths))
    groups = None if per_group == 1 else list(range(8)) * per_group
    found = compare(a, b, MANY, statistic=statistic, method="permutation", groups=groups)
    expected = exact_p([sum(differences[k::8]) for k in range(8)])
    assert found["p_permutation"] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("seed", range(3))
def test_the_permutation_test_agrees_with_scipy(seed):
    a, b = np.random.default_rng(seed).random((2, 12))
    expected = scipy.stats.permutation_test(
        (a, b),
        lambda x, y, axis: (x - y).mean(axis),
        permutation_type="samples",
        vectorized=True,
        n_resamples=np.inf,
    )
    assert compare(a, b, MANY)["p_permutation"] == pytest.approx(expected.pvalue, abs=0.006)


def test_swaps_follow_all_resamples_in_one_stream():
    a, b = np.random.default_rng(0).random((2, 31))
    rng = np.random.default_rng(5)
    deltas = (a - b)[rng.integers(0, 31, (300, 31))].mean(axis=1)
    swapped = np.where(rng.random((300, 31)) < 0.5, b - a, a - b).mean(axis=1)
    found = compare(a, b, 300, 5, chunk_size=7)
    assert found["ci"] == pytest.approx(np.percentile(deltas, (2.5, 97.5)))
    assert found["p_bootstrap"] == 2 * min((deltas <= 0).sum(), (deltas >= 0).sum()) / 300
    assert found["p_permutation"] == ((abs(swapped) >= abs((a - b).mean())).sum() + 1) / 301


def test_on_a_large_corpus_single_edits_make_a_sign_test():
    a = np.repeat([1.0, 0.0, 0.5], [5100, 4950, 15_000])
    found = compare(a, 1 - a, MANY)
    expected = scipy.stats.binomtest(5100, 10_050).pvalue
    assert found["p_permutation"] == pytest.approx(expected, abs=0.006)
    assert found["p_bootstrap"] == pytest.approx(expected, abs=0.01)


@pytest.mark.filterwarnings("ignore:too few")
class TestCorrections:
    @pytest.mark.parametrize("method", ["both", "bootstrap", "permutation"])
    def test_one_sentence_is_never_significant(self, method):
        assert compare([0.1], [0.9], method=method)["significant"] is False

    def test_every_test_that_ran_must_agree(self):
        pair = [0.1, 0.2, 0.3], [0.2, 0.3, 0.5]
        assert compare(*pair, method="bootstrap")["significant"] is True
        assert compare(*pair)["significant"] is False

    def test_rounding_does_not_break_ties(self):
        assert compare([0, 0, 0.3], [0.1, 0.1, 0.2])["p_permutation"] == 1.0
        found = compare([0.1 + 0.2] * 9, [0.3] * 9)
        assert (found["ci"], found["p_bootstrap"], found["significant"]) == ((0, 0), 1, False)


@pytest.mark.filterwarnings("ignore:too few")
def test_a_speaker_effect_is_significant_by_line_but_not_by_speaker():
    a = np.repeat([0.3, 0.1, 0.3, 0.1, 0.3, 0.3, 0.1, 0.3], 30)
    assert compare(a, [0.2] * 240)["significant"]
    assert not compare(a, [0.2] * 240, groups=np.arange(240) // 30)["significant"]


def test_the_level_follows_the_percentiles():
    pair = [0.1] * 7, [0.2] * 7  # the exact p is 1/64
    assert compare(*pair, method="permutation")["significant"] is True
    with pytest.warns(tibwer.ScoringWarning, match="too few sentences.*at least 8, not 7"):
        assert compare(*pair, percentiles=(0.5, 99.5))["significant"] is False


def test_only_sentences_that_both_scored_are_paired():
    found = compare([None, 1.0, *[0.25] * 6], [1.0, math.nan, *[0.5] * 6], method="bootstrap")
    assert found == {
        "rate_a": 0.25,
        "rate_b": 0.5,
        "delta": -0.25,
        "statistic": "macro",
        "n_paired": 6,
        "n_dropped": 2,
        "ci": (-0.25, -0.25),
        "p_bootstrap": 0.0,
        "p_permutation": None,
        "significant": True,
    }


def test_counted_insertions_enter_the_micro_test():
    references = [*REFERENCES, ""]
    a, b = (
        tibwer.ser([*REFERENCES, noise], references, empty_references="count")
        for noise in ("ཀ་ཀ", "")
    )
    assert compare(a, b, statistic="micro")["delta"] == a.micro == 0.1
    assert compare(a, b)["delta"] == 0


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (tibwer.cer(REFERENCES, REFERENCES), "differ in metric: 'ser' and 'cer'"),
        (dict(tibwer.cer(REFERENCES, REFERENCES)), "differ in metric"),
        (tibwer.ser(REFERENCES, REFERENCES, cap=1), "differ in cap"),
        (tibwer.ser(REFERENCES, REFERENCES, normalize=True), "differ in normalization"),
        (tibwer.ser(REFERENCES, [*REFERENCES[:7], "ཀ་ཀ་ཀ་ཀ"]), "different references.*row 7"),
        (dict(tibwer.ser(REFERENCES, REFERENCES[::-1])), "different references.*row 0"),
        (tibwer.ser(REFERENCES, [*REFERENCES[:7], ""], empty_references="count"), "differ in"),
        (dict(tibwer.ser(REFERENCES, REFERENCES, cap=1)), "differ in cap: 1.0 and None"),
        ([0.1], "8 sentences and result_b has 1"),
        ([None] * 8, "no sentence was scored by both"),
    ],
)
def test_what_cannot_be_paired_is_refused(other, message):
    with pytest.raises(ValueError, match=message):
        compare(tibwer.ser(REFERENCES, REFERENCES), other)


@pytest.mark.parametrize(
    "options", [{"cap": 1}, {"normalize": {"ignore": "<a>|\n"}}, {"empty_references": "count"}]
)
def test_the_signature_of_a_plain_dict_is_checked(options):
    changed = tibwer.ser(REFERENCES, REFERENCES, **options)
    assert compare(changed, dict(changed))["delta"] == 0
    with pytest.raises(ValueError, match="differ in"):
        compare(dict(changed), dict(tibwer.ser(REFERENCES, REFERENCES)))


def test_labels_in_the_place_of_n_iterations_are_not_printed_whole():
    with pytest.raises(ValueError, match=r"^n_iterations must be .{,150}$"):
        compare([0.1], [0.2], ["speaker"] * 1000)


def test_a_reference_that_is_empty_on_one_side_only_is_a_different_reference():
    emptied = [*REFERENCES[:7], ""]
    with pytest.raises(ValueError, match=r"different references.*row 7"):
        compare(tibwer.ser(REFERENCES, REFERENCES), tibwer.ser(emptied, emptied))


def test_a_line_without_segments_is_dropped_rather_than_refused():
    tokens = [text.split("་") for text in REFERENCES]
    a = tibwer.score_segments(tokens, tokens)
    b = tibwer.score_segments(tokens, [None, *tokens[1:]])
    assert compare(a, b)["n_dropped"] == 1


def test_settings_that_change_no_rate_do_not_matter():
    other = tibwer.ser(REFERENCES, REFERENCES, tie_break="deletion", detail="rates")
    assert compare(tibwer.ser(REFERENCES, REFERENCES), other, statistic="micro")["delta"] == 0


def test_references_that_a_model_cut_differently_have_no_micro_test():
    class Unsteady(tibwer.Segmenter):
        def __init__(self, separator):
            self.separator = separator

        def segment(self, text):
            return text.split(self.separator)

    a, b = (tibwer.score(REFERENCES, REFERENCES, Unsteady(mark)) for mark in "་།")
    assert compare(a, b)["delta"] == 0
    with pytest.raises(ValueError, match="segment the references differently"):
        compare(a, b, statistic="micro")
