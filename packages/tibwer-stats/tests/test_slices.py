import json

import numpy as np
import pytest

import tibwer
from tibwer import breakdown

pytestmark = pytest.mark.filterwarnings("ignore:too few")

LENGTHS = np.arange(1, 61)
NOISE = np.random.default_rng(0).normal(0, 0.02, (20, 60))
# Better on the short lines, and so much worse on the long ones that it loses overall.
SYSTEMS = {"base": 0.4 + NOISE[0], "new": np.where(LENGTHS <= 40, 0.35, 0.7) + NOISE[1]}


def sizes(labels, **options):
    rows = breakdown([0.5] * len(labels), labels, n_iterations=1, **options).records()
    return [(row["label"], row["sentences"]) for row in rows]


@pytest.mark.parametrize("form", [int, float, str, " {:.2f} ".format])
def test_a_range_includes_its_upper_edge(form):
    expected = [("up to 9", 9), ("over 9 to 40.5", 31), ("over 40.5", 20)]
    assert sizes(list(map(form, LENGTHS[::-1])), bins=[9, 40.5]) == expected


@pytest.mark.parametrize("blank", ["", None, np.nan])
def test_an_empty_range_is_left_out_and_blanks_stand_apart(blank):
    assert sizes([blank, "1", "30"], bins=[10, 20]) == [("up to 10", 1), ("over 20", 1), ("", 1)]


def test_quantiles_are_equal_shares_that_keep_equal_values_together():
    assert sizes(LENGTHS, quantiles=3) == [("up to 20", 20), ("over 20 to 40", 20), ("over 40", 20)]
    assert sizes([1, 1, 1, 2], quantiles=10**9) == [("up to 1", 3), ("over 1", 1)]
    assert sizes([7, 7], quantiles=2) == [("all", 2)]
    assert sizes(["", ""], quantiles=2) == [("", 2)]


def test_the_note_advises_cutting_measurements():
    assert "use bins= or quantiles=." in breakdown(NOISE[0], LENGTHS / 7).note
    assert "bins" not in breakdown(NOISE[0], LENGTHS % 4).note


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["1", "2,5"], {"bins": [2]}, "bins= cuts numbers.*sentence 2 is '2,5'"),
        (["1", "nan"], {"quantiles": 2}, "quantiles= cuts numbers"),
        ([1, 2], {"bins": [2, 1]}, "rising numbers"),
        ([1, 2], {"bins": []}, "rising numbers"),
        ([1, 2], {"bins": "1,2"}, "rising numbers"),
        ([1, 2], {"bins": 4}, "rising numbers"),
        ([1, 2], {"quantiles": 1}, "at least 2"),
        ([1, 2], {"bins": [1], "quantiles": 2}, "not both"),
    ],
)
def test_a_bad_cut_is_named(labels, options, message):
    with pytest.raises(ValueError, match=message):
        sizes(labels, **options)


def test_a_slice_that_reverses_the_overall_order_is_pointed_out():
    table = breakdown(SYSTEMS, LENGTHS, bins=[40], baseline="base")
    assert [row["verdict"] for row in table.records()] == [
        "baseline",
        "better",
        "baseline",
        "worse",
    ]
    assert table.note.endswith("Reversed: new is behind base overall, but better in 'up to 40'.")
    unanchored = breakdown(SYSTEMS, LENGTHS, bins=[40]).records()
    assert [row["verdict"] for row in unanchored] == ["worse", "best", "best", "worse"]
    json.dumps([table.records(), table.comparisons()], allow_nan=False)


def test_one_correction_covers_all_slices_but_those_too_small_to_test():
    a, b = 0.5 + NOISE[:2]
    table = breakdown({"a": a, "b": b + 0.01}, LENGTHS, bins=[25, 55])
    for pair, rows in zip(table.comparisons(), [slice(25), slice(25, 55)], strict=True):
        assert pair["p_permutation"] == tibwer.compare(a[rows], b[rows] + 0.01)["p_permutation"]
    smallest = min(table.comparisons(), key=lambda pair: pair["p_permutation"])
    assert smallest["p_holm"] == 2 * smallest["p_permutation"]
    assert {row["verdict"] for row in table.records()[-2:]} == {"best", "untested"}


def test_clear_differences_stay_significant_among_more_tests_than_draws():
    systems = {k: 1 + k + noise for k, noise in enumerate(NOISE)}
    pairs = breakdown(systems, LENGTHS, quantiles=2, n_iterations=200).comparisons()
    assert len(pairs) == 380
    # No p is below the exact one, which is that of 30 signs all alike.
    assert all(pair["significant"] and pair["p_permutation"] >= 2 / 2**30 for pair in pairs)


def test_a_slice_that_no_system_scored_has_no_verdict():
    table = breakdown({name: [None, *rates] for name, rates in SYSTEMS.items()}, [*"x", *"y" * 60])
    assert [row["verdict"] for row in table.records()] == [None, None, "best", "worse"]
