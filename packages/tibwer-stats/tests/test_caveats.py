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
def test_an_interval_over_fewer_than_ten_groups_warns_once(call):
    assert warned(call, groups=ROWS % 9) == [
        "too few groups for a reliable interval: there are 9; "
        "with fewer than 10, intervals are rough"
    ]
    assert warned(call, groups=ROWS % 9, interval="percentile")[0].endswith("are too narrow")
    assert warned(call, groups=ROWS % 10) == []


def test_only_groups_with_a_scored_sentence_count():
    (message,) = warned(bootstrap_ci, [None, *A[:9]], groups=range(10))
    assert "there are 9;" in message


def test_fewer_than_ten_sentences_get_the_same_caveat():
    (message,) = warned(bootstrap_ci, A[:9])
    assert message.startswith("too few sentences for a reliable interval: there are 9;")
    assert warned(bootstrap_ci, A[:10]) == []
    assert "the label 'b' has 2;" in warned(breakdown, A[:12], [*"a" * 10, *"bb"])[0]


def test_one_sentence_has_no_interval():
    assert warned(bootstrap_ci, [0.5]) == ["one sentence has no interval"]
    with pytest.warns(tibwer.ScoringWarning):
        (rate, *ends), found = bootstrap_ci([0.5]), compare([0.5], [0.25])
    assert (rate, found["p_bootstrap"]) == (0.5, 1)
    assert np.isnan([*ends, *found["ci"]]).all()


def test_a_test_without_an_interval_needs_no_such_warning():
    assert warned(compare, A, B, method="permutation", groups=ROWS % 9) == []


def test_a_breakdown_has_one_caveat_for_all_its_labels():
    sizes = {"alone": 1, "b": 2, "c": 9, "d": 3, "e": 4, "enough": 10}
    labels = np.repeat(list(sizes), list(sizes.values()))
    message, powerless = warned(breakdown, {"a": A[:29], "b": B[:29]}, labels, groups=range(29))
    assert "at least 6, and the label 'alone' has 1, 'b' has 2, 'd' has 3 and 1 more" in powerless
    assert "the label 'b' has 2, 'c' has 9, 'd' has 3 and 1 more;" in message


def test_a_breakdown_keeps_the_caveat_of_sentences_left_out():
    message, *_ = warned(breakdown, {"a": [None, 0, 1], "b": [1, 0, 1]}, [*"xxx"])
    assert message.startswith("1 sentence(s) that only some systems scored")


def test_a_verdict_that_depends_on_the_seed_says_so_until_iterations_settle_it():
    # A sign test of 13 against 4, whose exact p is 0.04904.
    close = np.repeat([0.75, 0.25], [13, 4])
    systems = {"best": np.full(17, 0.5), "close": close}
    (message,) = warned(rank, systems)
    assert message.startswith("another seed may change the verdict on 'close':")
    assert message.endswith("raise n_iterations=")
    assert warned(rank, systems, n_iterations=1_000_000) == []


def test_the_seeds_margin_grows_with_holms_correction():
    # Against the best, each has an exact p of 1/64, which three pairs make 0.047.
    systems = {
        name: [rate] * 7 + [1] * 3 for name, rate in zip("abc", (0.25, 0.5, 0.75), strict=True)
    }
    (message,) = warned(rank, systems)
    assert "verdict on 'b', 'c':" in message
    assert warned(rank, {name: systems[name] for name in "ab"}) == []


def test_a_p_at_the_floor_does_not_depend_on_the_seed():
    # Holm's correction puts the floor at 0.03, and no seed would draw a difference so large.
    systems = {k: A + k for k in range(3)}
    assert warned(rank, systems, n_iterations=100) == []


def test_a_test_without_power_is_not_also_blamed_on_the_seed():
    *_, last = warned(rank, {"a": [0.25] * 5, "b": [0.5] * 5}, n_iterations=100)
    assert last.startswith("too few sentences for a difference")


@pytest.mark.filterwarnings("ignore:too few")
def test_every_format_but_csv_shows_the_caveats():
    ranking = rank({"a": [0.25] * 3, "b": [0.5] * 3})
    table = breakdown([0.25, 0.5], ["x", "x"], groups=[1, 2])
    for shown in (ranking, table, pickle.loads(pickle.dumps(ranking))):
        caveat = shown.caveats[-1]
        assert shown.render("text").endswith(f"\nCaveat: {caveat}.")
        assert shown.render("markdown").endswith(f"\n\nCaveat: {caveat}.")
        assert shown.render("latex").endswith(f"\n% Caveat: {caveat}.")
        assert f"<p>Caveat: {caveat}.</p>" in shown._repr_html_()
        assert "too few" not in shown.render("csv")


@pytest.mark.filterwarnings("ignore:too few")
def test_a_label_in_a_caveat_stays_text():
    table = breakdown([0.25, 0.5], ["<b>\nx"] * 2, groups=[1, 2])
    assert "<b>" not in table._repr_html_() + table.render("markdown")
    assert table.render("latex").splitlines()[-1].startswith("% Caveat")
