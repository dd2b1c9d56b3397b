import pickle
import warnings

import numpy as np
import pytest

import tibwer
from tibwer import bootstrap_ci, breakdown, compare, rank

A = np.random.default_rng(0).random(90)
B = A + 0.5
ROWS = np.arange(90)


def warned(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        value = call(*arguments, **options)
    assert all(warning.category is tibwer.ScoringWarning for warning in caught)
    messages = [str(warning.message) for warning in caught]
    assert getattr(value, "caveats", messages) == messages
    return messages


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: bootstrap_ci(A, **options),
        lambda **options: compare(A, B, **options),
        lambda **options: compare(A, B, method="bootstrap", **options),
        lambda **options: rank({"a": A, "b": B}, **options),
    ],
)
def test_only_a_bootstrap_over_fewer_than_ten_groups_warns(call):
    assert warned(call, groups=ROWS % 9, interval="percentile") == [
        "too few groups for a bootstrap interval, which is too narrow below 10; "
        'use interval="jackknife"'
    ]
    assert warned(call, groups=ROWS % 9) == []
    assert warned(call, groups=ROWS % 10, interval="percentile") == []


def test_only_groups_with_a_scored_sentence_count():
    assert warned(bootstrap_ci, [None, *A[:9]], groups=range(10), interval="percentile")


def test_tibetan_wers_interval_over_few_sentences_warns_and_a_table_takes_the_jackknife():
    assert warned(bootstrap_ci, A[:9])[0].startswith("too few sentences for a bootstrap interval")
    assert warned(bootstrap_ci, A[:10]) == []
    labels = [*"a" * 10, *"bbb"]
    assert warned(breakdown, A[:13], labels) == []
    table = breakdown(A[:13], labels)
    assert [(row["rate"], row["ci_low"], row["ci_high"]) for row in table.records()] == [
        bootstrap_ci(A[:10]),
        bootstrap_ci(A[10:13], interval="jackknife"),
    ]
    assert "jackknife intervals for fewer than 10 sentences;" in table.note
    assert "; jackknife intervals;" in rank({"a": A[:9]}).note


def test_one_sentence_has_no_interval():
    assert warned(bootstrap_ci, [0.5]) == []
    with pytest.warns(tibwer.ScoringWarning, match="to be significant"):
        (rate, *ends), found = bootstrap_ci([0.5]), compare([0.5], [0.25])
    assert (rate, found["p_bootstrap"]) == (0.5, 1)
    assert np.isnan([*ends, *found["ci"]]).all()


def test_a_test_without_an_interval_needs_no_such_warning():
    assert warned(compare, A, B, method="permutation", groups=ROWS % 9) == []


def test_a_breakdown_warns_only_if_no_slice_can_show_a_difference():
    systems = {"a": A[:15], "b": B[:15]}
    assert warned(breakdown, systems, [*"x" * 10, *"y" * 5]) == []
    (message,) = warned(breakdown, systems, [*"xyz"] * 5)
    assert message.endswith("to be significant: it takes at least 6, not 5")


def test_a_breakdown_keeps_the_caveat_of_sentences_left_out():
    message, *_ = warned(breakdown, {"a": [None, 0, 1], "b": [1, 0, 1]}, [*"xxx"])
    assert message.startswith("1 sentence(s) that only some systems scored")


def test_a_close_call_gets_more_draws_and_then_the_same_verdict_under_every_seed():
    # A sign test of 13 against 4, whose exact p is 0.04904.
    systems = {"best": np.full(17, 0.5), "close": np.repeat([0.75, 0.25], [13, 4])}
    assert {compare(*systems.values(), seed=k)["significant"] for k in range(8)} == {True, False}
    rankings = [rank(systems, seed=k) for k in range(8)]
    assert {ranking.records()[1]["verdict"] for ranking in rankings} == {"worse"}
    (pair,) = rankings[0].comparisons()
    assert pair["p_permutation"] == pytest.approx(0.04904, abs=0.001)
    assert f"Close calls had up to {pair['permutations']} permutations." in rankings[0].note
    assert rank(systems, seed=0).comparisons() == [pair]
    assert warned(rank, systems) == []


def test_the_further_draws_are_bounded():
    # Of 2**20 swaps, 52,430 are as extreme, so that the exact p is 0.050001.
    gaps = np.random.default_rng(0).random(20) * np.repeat([1, -1], [15, 5])
    sums = np.zeros(1)
    for gap in gaps:
        sums = np.concatenate([sums + gap, sums - gap])
    signs = 1 - 2 * (np.argsort(-abs(sums))[52_429] >> np.arange(20) & 1)
    (pair,) = rank({"a": np.ones(20), "b": 1 + gaps * signs}).comparisons()
    assert pair["permutations"] == 1_000_000
    assert pair["p_permutation"] == pytest.approx(0.05, abs=0.001)


def test_holms_correction_decides_what_is_close():
    # Against the best, each has an exact p of 1/64, which three pairs make 0.047.
    systems = {k: [rate] * 7 + [1] * 3 for k, rate in enumerate((0.25, 0.5, 0.75))}
    for seed in range(5):
        assert [row["verdict"] for row in rank(systems, seed=seed).records()[1:]] == ["worse"] * 2
    assert "Close calls" not in rank({k: systems[k] for k in (0, 1)}).note


def test_too_few_iterations_hide_no_difference_from_a_ranking_and_compare_says_so():
    systems = {k: A + k for k in range(3)}
    assert all(pair["significant"] for pair in rank(systems, n_iterations=10).comparisons())
    assert warned(rank, systems, n_iterations=10) == []
    assert warned(compare, A, B, 19) == [
        "too few iterations for a p below 0.05; raise n_iterations="
    ]
    assert warned(compare, A, B, 20) == []


@pytest.mark.filterwarnings("ignore:too few")
def test_every_format_but_csv_shows_the_caveats():
    ranking = rank({"a": [0.25] * 3, "b": [0.5] * 3})
    table = breakdown([0.25, 0.5], ["x", "x"], interval="percentile")
    for shown in (ranking, table, pickle.loads(pickle.dumps(ranking))):
        caveat = shown.caveats[-1]
        assert shown.render("text").endswith(f"\nCaveat: {caveat}.")
        assert shown.render("markdown").endswith(f"\n\nCaveat: {caveat}.")
        assert shown.render("latex").endswith(f"\n% Caveat: {caveat}.")
        assert f"<p>Caveat: {caveat}.</p>" in shown._repr_html_()
        assert "too few" not in shown.render("csv")
