"""With alternatives, two systems may have different reference lengths for one sentence."""

from itertools import product

import numpy as np
import pytest

import tibwer
from tibwer import breakdown, compare, rank

pytestmark = pytest.mark.filterwarnings("ignore:too few")

LONGER = [1, 9, 2, 7, 4, 12, 3, 5]
MARKED = [f"{{ ཀ་ཀ / {'ཁ་' * n} }}" for n in LONGER]
SHORT = ["ཀ་ག", "ཀ་ཀ", "ཀ", "ཀ་ཀ་ག", "ཀ་ག", "ཀ་ཀ", "ཀ་ག", "ཀ"]
LONG = ["ཁ་" * n + "ག" * (n % 2) for n in LONGER]
MICRO = {"statistic": "micro"}


@pytest.fixture(params=["markup", "any_of"])
def pair(request):
    if request.param == "markup":
        return [tibwer.ser(texts, MARKED, markup="sclite") for texts in (SHORT, LONG)]
    references = tibwer.any_of(["ཀ་ཀ"] * 8, ["ཁ་" * n for n in LONGER])
    return [tibwer.ser(texts, references) for texts in (SHORT, LONG)]


def counts(results):
    return np.array([[r.counts.edits, r.counts.reference_length] for r in results])


def difference(table):
    a, b = table[:, 0].sum(axis=-1) / table[:, 1].sum(axis=-1)
    return a - b


@pytest.mark.parametrize("form", [lambda result: result, dict])
def test_every_figure_keeps_each_systems_own_denominator(pair, form):
    a, b = map(form, pair)
    rates = pair[0].micro, pair[1].micro
    assert pair[0].counts.reference_length.sum() != pair[1].counts.reference_length.sum()
    found = compare(a, b, **MICRO)
    assert (found["rate_a"], found["rate_b"]) == rates
    for table in (rank({0: a, 1: b}, **MICRO), breakdown({0: a, 1: b}, ["x"] * 8, **MICRO)):
        for row in table.records():
            alone = tibwer.bootstrap_ci(pair[row["system"]], interval="jackknife", **MICRO)
            assert (row["rate"], row["ci_low"], row["ci_high"]) == pytest.approx(alone)
        assert table.comparisons()[0]["p_permutation"] == found["p_permutation"]


def test_a_resample_and_a_swap_take_the_lengths_along(pair):
    table, found = counts(pair), compare(*pair, 100_000, **MICRO)
    drawn = np.random.default_rng(42).integers(0, 8, (100_000, 8))
    assert found["ci"] == pytest.approx(np.percentile(difference(table[..., drawn]), (2.5, 97.5)))
    swaps = [difference(np.where(s, table[::-1], table)) for s in product((0, 1), repeat=8)]
    exact = np.mean(np.abs(swaps) >= abs(swaps[0]) - 1e-12)
    assert found["p_permutation"] == pytest.approx(exact, abs=0.006)


@pytest.mark.parametrize("statistic", ["macro", "micro"])
def test_an_empty_branch_does_not_excuse_the_other_system(statistic):
    references = ["{ @ / ཨ་ཨ }", "ཀ་ཁ"] * 5
    a, b = (tibwer.ser([text, "ཀ་ཁ"] * 5, references, markup="sclite") for text in ("", "ཨ་ཨ་ག"))
    found = compare(a, b, statistic=statistic)
    assert (found["rate_a"], found["rate_b"], found["n_dropped"]) == (0, 0.25, 0)


def test_other_references_or_options_are_still_refused():
    a = tibwer.ser(SHORT, MARKED, markup="sclite")
    with pytest.raises(ValueError, match="different references, first at row 7"):
        compare(a, tibwer.ser(SHORT, [*MARKED[:7], "{ ཀ་ཀ / ང }"], markup="sclite"), **MICRO)
    for form in (lambda result: result, dict):
        with pytest.raises(ValueError, match="differ in comparing"):
            compare(form(a), form(tibwer.ser(SHORT, MARKED)))
