"""The statistics against tibetan-wer itself, on the example files and on real systems."""

import csv
import inspect
import itertools

import numpy as np
import pytest

import tibwer

tibetan_wer = pytest.importorskip("tibetan_wer")
pytest.importorskip("tibwer_stats")

NAMES = [
    "bootstrap_ci",
    "compare",
    "cis_overlap",
    "significance_matrix",
    "error_profile",
    "concentration",
    "gini",
]


@pytest.fixture(scope="module")
def real(garchen, garchen_expected):
    return garchen["uni"], [garchen[name] for name in garchen_expected]


@pytest.fixture(scope="module", params=["examples", "real"])
def corpus(request, examples):
    if request.param == "real":
        return request.getfixturevalue("real")
    with open(examples / "experiment.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    names = ("baseline", "tuned-small", "tuned-large")
    return [row["reference"] for row in rows], [[row[name] for row in rows] for name in names]


def assert_same(ours, theirs):
    """Everything of theirs is in ours, but for rounding."""
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert_same(ours[key], value)
    elif isinstance(theirs, float | tuple):
        assert ours == pytest.approx(theirs, abs=1e-13, nan_ok=True)
    else:
        assert ours == theirs


@pytest.mark.parametrize("name", NAMES)
def test_arguments_have_the_same_order_names_and_defaults(name):
    def positional(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]

    assert positional(tibwer) == positional(tibetan_wer)


@pytest.mark.parametrize("statistic", ["macro", "micro"])
def test_intervals_are_the_same_from_either_result(corpus, statistic):
    references, systems = corpus
    theirs = tibetan_wer.ser(systems[0], references, detail="rates")
    options = 999, (5, 95), 7, statistic, 33
    expected = tibetan_wer.bootstrap_ci(theirs, *options)
    assert tibwer.bootstrap_ci(theirs, *options) == expected
    assert tibwer.bootstrap_ci(tibwer.ser(systems[0], references), *options) == expected


@pytest.mark.parametrize("statistic", ["macro", "micro"])
@pytest.mark.parametrize("method", ["both", "bootstrap", "permutation"])
def test_comparisons_of_real_systems_are_the_same(real, statistic, method):
    references, systems = real
    theirs = [tibetan_wer.ser(texts, references, detail="rates") for texts in systems]
    ours = [tibwer.ser(texts, references) for texts in systems]
    options = {"n_iterations": 1000, "statistic": statistic, "method": method}
    for a, b in itertools.pairwise(range(len(systems))):
        expected = tibetan_wer.compare(theirs[a], theirs[b], **options)
        found = tibwer.compare(ours[a], ours[b], **options)
        assert list(found) == list(expected)
        assert tibwer.compare(theirs[a], theirs[b], **options) == found
        # The correction: every test that ran must agree.
        interval_agrees = expected.pop("significant") is not False
        assert found["significant"] == (interval_agrees and (found["p_permutation"] or 0) < 0.05)
        assert_same(found, expected)


@pytest.mark.parametrize("level", ["char", "syllable"])
def test_profiles_are_the_same(corpus, level):
    references, systems = corpus
    known = {unit for text in references for unit in tibwer.syllable_segment(text)}
    options = level, known if level == "syllable" else None, 50
    for texts in systems[::9]:
        pair = [*texts[:300], "ཀ་ཁ"], [*references[:300], ""]
        assert_same(
            tibwer.error_profile(*pair, *options), tibetan_wer.error_profile(*pair, *options)
        )


@pytest.mark.parametrize("size", [0, 1, 2, 5, 15, 25, 35, 104])
def test_concentration_is_the_same(size):
    rates = np.random.default_rng(size).choice([0, 0.1, 0.25, 0.7, 2, np.nan], size)
    assert_same(tibwer.concentration(rates), tibetan_wer.concentration(rates))
    assert_same(tibwer.gini(rates + 1), tibetan_wer.gini(rates + 1))
