import inspect
import math

import numpy as np
import pytest
import scipy.stats

import tibwer
from tibwer import bootstrap_ci, cis_overlap, significance_matrix

RATES = np.random.default_rng(0).exponential(0.2, 60)


@pytest.mark.parametrize("metric", ["cer", "ser"])
def test_published_intervals_reproduce(garchen, garchen_expected, metric):
    for name, expected in garchen_expected.items():
        result = tibwer.score(garchen[name], garchen["uni"], metric)
        for statistic in ("macro", "micro"):
            wanted = expected[metric][statistic], *expected[metric][f"ci_{statistic}"]
            assert bootstrap_ci(result, statistic=statistic) == pytest.approx(wanted, abs=1e-14)


@pytest.mark.parametrize("chunk_size", [1, 7, 500])
@pytest.mark.parametrize("size", [61, 20_000])
def test_the_stream_is_the_published_one_whatever_the_chunk(size, chunk_size):
    rates, rng = np.arange(size) % 5 / 4, np.random.default_rng(3)
    means = [rates[rng.integers(0, size, size)].mean() for _ in range(50)]
    found = bootstrap_ci(rates, 50, (10, 90), 3, "macro", chunk_size)
    assert found == (rates.mean(), *np.percentile(means, (10, 90)))


@pytest.mark.parametrize("distinct", [7, 30_000])
def test_a_large_corpus_has_the_interval_that_theory_gives(distinct):
    rates = np.random.default_rng(1).integers(0, distinct, 30_000) ** 2 / distinct**2
    point, low, high = bootstrap_ci(rates, 2000)
    half = 1.96 * rates.std() / math.sqrt(len(rates))
    assert (point - low, high - point) == pytest.approx((half, half), rel=0.1)


def test_a_large_corpus_keeps_edits_with_their_lengths():
    result = tibwer.cer(["ཁ", "ཀཀཀཀ", "ཁཁཁཀ"] * 8000, ["ཀ", "ཀཀཀཀ", "ཀཀཀཀ"] * 8000)
    edits, lengths = result.counts.edits, result.counts.reference_length
    half = 1.96 * (edits - result.micro * lengths).std() / lengths.mean() / math.sqrt(len(edits))
    point, low, high = bootstrap_ci(result, statistic="micro")
    assert (point, high - low) == (result.micro, pytest.approx(2 * half, rel=0.04))


def test_groups_are_resampled_whole():
    copied = bootstrap_ci(np.tile(RATES, 5), groups=list(range(60)) * 5, interval="percentile")
    assert copied == pytest.approx(bootstrap_ci(RATES))


@pytest.mark.filterwarnings("ignore:too few")
def test_a_larger_group_weighs_more():
    options = {"percentiles": (40, 60), "groups": [*"aaab"], "interval": "percentile"}
    assert bootstrap_ci([0, 0, 0, 1], **options) == (0.25,) * 3


@pytest.mark.filterwarnings("ignore:too few")
@pytest.mark.parametrize("size", [2, 3, 12, 5000])
@pytest.mark.parametrize("percentiles", [(2.5, 97.5), (0.5, 80)])
def test_equal_groups_get_students_interval_of_their_differences(size, percentiles):
    a, b = np.random.default_rng(size).random((2, size, 3))
    groups, means = np.repeat(range(size), 3), (a - b).mean(axis=1)
    expected = scipy.stats.t.ppf(np.divide(percentiles, 100), size - 1) * scipy.stats.sem(means)
    found = tibwer.compare(a.ravel(), b.ravel(), 50, percentiles=percentiles, groups=groups)
    assert np.subtract(found["ci"], means.mean()) == pytest.approx(expected, rel=1e-5)


@pytest.mark.filterwarnings("ignore:too few")
@pytest.mark.parametrize("size", [2, 4, 10])
def test_intervals_over_few_skewed_groups_of_unequal_size_cover(size):
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        groups = np.repeat(range(size), rng.integers(3, 60, size))
        rates = rng.gamma(3, rng.gamma(9, 0.1 / 9, size)[groups])
        _, low, high = bootstrap_ci(rates, groups=groups)
        assert low >= 0
        covered.append(low <= 0.3 <= high)
    assert 0.93 <= np.mean(covered) < 0.99


def test_groups_stay_with_their_sentences_when_some_are_skipped():
    with_gap = bootstrap_ci([None, *RATES], groups=["gone", *np.arange(60) // 6])
    assert with_gap == bootstrap_ci(RATES, groups=np.arange(60) // 6)


def test_bca_agrees_with_scipy():
    rng = np.random.default_rng(42)
    # SciPy renamed this argument in 1.15.
    key = "rng" if "rng" in inspect.signature(scipy.stats.bootstrap).parameters else "random_state"
    found = scipy.stats.bootstrap((RATES,), np.mean, n_resamples=10000, method="BCa", **{key: rng})
    assert bootstrap_ci(RATES, interval="bca")[1:] == pytest.approx(found.confidence_interval)
    assert bootstrap_ci(RATES)[1:] != pytest.approx(found.confidence_interval, abs=1e-3)


@pytest.mark.parametrize("rates", [[0.1] * 12, [0.0] * 12])
@pytest.mark.parametrize("interval", ["bca", "jackknife"])
def test_the_interval_of_equal_rates_is_a_point(rates, interval):
    assert bootstrap_ci(rates, interval=interval) == pytest.approx((rates[0],) * 3)


@pytest.mark.parametrize("form", [lambda result: result, dict])
def test_the_micro_interval_follows_the_policy_for_empty_references(form):
    pair = ["ཀ", "ཁ་ག་ང"] * 10, ["ཀ", ""] * 10
    counted = form(tibwer.ser(*pair, empty_references="count"))
    point, low, high = bootstrap_ci(counted, statistic="micro")
    assert 0 < low < point == 3 < high
    assert bootstrap_ci(counted) == (0.0, 0.0, 0.0)
    with pytest.warns(tibwer.ScoringWarning):
        skipped = form(tibwer.ser(*pair))
    assert bootstrap_ci(skipped, statistic="micro") == (0.0, 0.0, 0.0)


def test_a_cap_limits_the_macro_interval_only():
    result = tibwer.cer(["ཁཁཁ", "ཁཁཁ"], ["ཀ", "ཀ"], cap=1)
    assert bootstrap_ci(result) == (1, 1, 1)
    assert bootstrap_ci(result, statistic="micro") == (3, 3, 3)


@pytest.mark.parametrize("scores", [[], [math.nan], tibwer.ser("", "")])
def test_nothing_scored_gives_nan(scores):
    assert np.isnan(bootstrap_ci(scores)).all()


def test_masked_and_generated_rates_are_read():
    expected = bootstrap_ci([0.1, 0.3])
    assert bootstrap_ci(np.ma.array([0.1, 9, 0.3], mask=[0, 1, 0])) == expected
    assert bootstrap_ci(rate for rate in (0.1, 0.3)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_iterations": 0}, "n_iterations must be"),
        ({"n_iterations": 1e3}, "n_iterations must be"),
        ({"chunk_size": 0}, "chunk_size must be"),
        ({"seed": -1}, "seed must be"),
        ({"percentiles": (97.5, 2.5)}, "percentiles must be"),
        ({"percentiles": (0.025, 0.975)}, "percentiles must be"),
        ({"percentiles": 95}, "percentiles must be"),
        ({"statistic": "mean"}, "statistic must be"),
        ({"statistic": "micro"}, "needs edit counts"),
        ({"interval": "BCa"}, "interval must be"),
        ({"interval": "bca", "percentiles": (0, 100)}, "undefined"),
        ({"groups": [1, 2]}, "2 labels for 3 sentences"),
        ({"groups": [1, None, 2]}, r"groups\[1\] is None"),
        ({"groups": np.array([1, 2, math.nan])}, r"groups\[2\] is nan"),
        ({"groups": ["a", "b", " "]}, r"groups\[2\] is blank"),
        ({"groups": [1, 1, 1]}, "single group"),
        ({"groups": "abc"}, "groups must be a list"),
        ({"groups": {0: 1, 1: 1, 2: 2}}, "groups must be a list"),
        ({"groups": [[1], [2], [3]]}, "groups must hold"),
        ({"scores": [[0.1, 0.2]]}, "one number per sentence"),
        ({"scores": ["0.1"]}, "one number per sentence"),
        ({"scores": 0.1}, "one number per sentence"),
        ({"scores": [0.1, math.inf]}, r"scores\[1\] is infinite"),
        ({"scores": {"micro_ser": 0.1}}, "no 'per_utterance'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bootstrap_ci(**{"scores": [0.1, 0.2, 0.6], **options})


def test_intervals_that_touch_or_are_undefined_overlap():
    assert cis_overlap((0, 1), (1, 2))
    assert cis_overlap((0, 1), (math.nan, math.nan))
    assert not cis_overlap((2, 3), (0, 1))
    assert significance_matrix({"a": (0, 0, 1), "b": (2, 2, 3)}) == {
        "a": {"a": False, "b": True},
        "b": {"a": True, "b": False},
    }


def test_an_interval_of_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match="ci_a must be"):
        cis_overlap((1, 0), (0, 1))
    with pytest.raises(ValueError, match="ci_b must be"):
        cis_overlap((0, 1), (0.5, 0, 1))
    with pytest.raises(ValueError, match=r"system_cis\['a'\] must be \(rate, low, high\)"):
        significance_matrix({"a": (0, 1)})
