import json
import re
from itertools import permutations

import numpy as np
import pytest
import scipy.stats

import tibwer
from tibwer import breakdown, rank
from tibwer_stats.draws import sharing_draws

GROUPS = np.arange(80) // 4
LABELS = ["read", "free"] * 40


@pytest.fixture(scope="module")
def results():
    rng = np.random.default_rng(0)
    lengths = rng.integers(5, 20, 80)
    return {
        name: tibwer.cer(["ཀ" * rng.binomial(n, kept) for n in lengths], ["ཀ" * n for n in lengths])
        for name, kept in {"poor": 0.6, "close": 0.88, "top": 0.9, "fair": 0.8}.items()
    }


@pytest.mark.parametrize("groups", [None, GROUPS])
@pytest.mark.parametrize("statistic", ["macro", "micro"])
def test_a_ranking_has_the_figures_of_bootstrap_ci_and_compare(results, statistic, groups):
    options = {"statistic": statistic, "groups": groups, "n_iterations": 1000, "seed": 7}
    ranking = rank(results, **options)
    for row in ranking.records():
        expected = tibwer.bootstrap_ci(results[row["system"]], **options)
        assert (row["rate"], row["ci_low"], row["ci_high"]) == pytest.approx(expected)
    assert len(ranking.comparisons()) == 6
    for pair in ranking.comparisons():
        expected = tibwer.compare(results[pair["system_a"]], results[pair["system_b"]], **options)
        assert (pair["ci_low"], pair["ci_high"]) == pytest.approx(expected["ci"])
        for key in ("delta", "p_bootstrap", "p_permutation"):
            assert pair[key] == pytest.approx(expected[key])


def test_the_order_and_who_ties_with_the_best(results):
    ranking = rank(results)
    assert [(row["rank"], row["system"], row["tied_with_best"]) for row in ranking.records()] == [
        (1, "top", True),
        (2, "close", True),
        (3, "fair", False),
        (4, "poor", False),
    ]
    assert str(ranking) == ranking.render("text")
    json.dumps([ranking.records(), ranking.comparisons()], allow_nan=False)


def test_holm_steps_down_and_decides():
    noise = np.random.default_rng(1).normal(0, 0.1, (6, 100))
    pairs = rank({k: 0.5 + 0.012 * k + noise[k] for k in range(6)}).comparisons()
    floor = 0
    for place, pair in enumerate(sorted(pairs, key=lambda pair: pair["p_permutation"])):
        floor = max(floor, min(1, (15 - place) * pair["p_permutation"]))
        assert pair["p_holm"] == pytest.approx(floor)
        assert pair["significant"] == (floor < 0.05)
    assert any(pair["p_permutation"] < 0.05 <= pair["p_holm"] for pair in pairs)


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_sharing_the_draws_changes_no_figure(results, groups):
    def rankings():
        cases = [("macro", 1, 300), ("micro", 1, 300), ("micro", 2, 300), ("micro", 1, 301)]
        found = [rank(results, groups, rate, seed=k, n_iterations=n) for rate, k, n in cases]
        return [(ranking.records(), ranking.comparisons()) for ranking in found]

    with sharing_draws():
        shared = rankings()
    assert shared == rankings()


def test_a_baseline_is_the_only_rival(results):
    ranking = rank(results, baseline="fair")
    rows = ranking.records()
    assert [row["verdict"] for row in rows] == ["better", "better", "baseline", "worse"]
    assert rows[0]["delta"] == pytest.approx(results["top"].micro - results["fair"].micro)
    assert min(pair["p_holm"] for pair in ranking.comparisons()) == pytest.approx(3 / 10001)
    assert all("fair" in pair.values() for pair in ranking.comparisons())
    assert "vs baseline" in ranking.headings
    with pytest.raises(ValueError, match="""baseline="fiar" is no system; did you mean 'fair'"""):
        rank(results, baseline="fiar")


def test_equal_systems_share_a_rank_in_the_order_given():
    ranking = rank({"b": [0.1 + 0.2] * 9, "c": [0.9] * 9, "a": [0.3] * 9})
    rows = ranking.records()
    assert [(row["rank"], row["system"]) for row in rows] == [(1, "b"), (1, "a"), (3, "c")]
    assert ranking.comparisons()[0]["p_holm"] == 1


def test_the_order_of_two_best_systems_decides_no_verdict():
    a = np.full(12, 0.25)
    systems = {"a": a, "b": a + [0.25, -0.25] * 6, "c": a + 0.0625}
    found = []
    for order in permutations(systems):
        ranking = rank({name: systems[name] for name in order})
        found.append({row["system"]: row for row in ranking.records()})
        assert [line.split("  ")[-1].strip() for line in str(ranking).splitlines()[2:5]] == [
            "best",
            "best",
            "not separable",
        ]
    assert all(rows == found[0] for rows in found)
    p_holm = {p["system_a"]: p["p_holm"] for p in ranking.comparisons() if p["system_b"] == "c"}
    assert p_holm["a"] < 0.05 < p_holm["b"] == found[0]["c"]["p_holm"]


def test_a_ranking_that_could_never_reject_says_so(results):
    with pytest.warns(tibwer.ScoringWarning, match="too few groups"):
        assert "at least 8, not 4" in rank(results, np.arange(80) % 4).caveats[-1]


def test_a_system_gains_nothing_by_skipping_a_hard_sentence():
    with pytest.warns(tibwer.ScoringWarning, match="1 sentence.*left out for all"):
        ranking = rank({"skips": [None] + [0.5] * 8, "tries": [9] + [0.25] * 8})
    assert [row["rate"] for row in ranking.records()] == [0.25, 0.5]


def test_one_system_on_one_sentence_has_a_rate_and_no_interval():
    ranking = rank({np.int64(3): [0.5]})
    (row,) = json.loads(json.dumps(ranking.records()))
    assert (row["system"], row["rate"], row["ci_low"]) == (3, 0.5, None)
    assert ranking.comparisons() == []


def test_bad_systems_are_named(results):
    with pytest.raises(TypeError, match="results must map"):
        rank(results["top"])
    with pytest.raises(ValueError, match="results is empty"):
        rank({})
    with pytest.raises(ValueError, match="no sentence was scored"):
        rank({"a": [None]})
    other = tibwer.cer(["ཁ"] * 80, ["ཁ"] * 80)
    with pytest.raises(ValueError, match=r"results\['top'\] and results\['other'\] have different"):
        rank({"top": results["top"], "bare": [0.1] * 80, "other": other})


@pytest.mark.parametrize("grouped", [False, True])
def test_a_breakdown_has_the_interval_of_each_labels_sentences(results, grouped):
    rows = breakdown(results, LABELS, groups=GROUPS if grouped else None).records()
    assert [(row["label"], row["system"]) for row in rows] == [
        (label, name) for label in ("free", "read") for name in results
    ]
    for row in rows:
        chosen = np.array(LABELS) == row["label"]
        part, groups = results[row["system"]].select(chosen), GROUPS[chosen] if grouped else None
        expected = tibwer.bootstrap_ci(part, statistic="micro", groups=groups)
        assert (row["rate"], row["ci_low"], row["ci_high"]) == pytest.approx(expected)
        assert (row["sentences"], row.get("groups")) == (40, 20 if grouped else None)


@pytest.mark.filterwarnings("ignore:too few")
def test_a_label_with_one_cluster_or_no_scored_sentence_has_no_interval():
    result = tibwer.cer(["ཀ", "ཁཁཁ", "ཀ", "ཁ", ""], ["ཀ", "ཀཀཀ", "ཀ", "ཀ", ""])
    table = breakdown(
        result, [10, 10, 9, 9, ""], groups=[*"aabcd"], statistic="micro", interval="percentile"
    )
    assert [tuple(row.values()) for row in table.records()] == [
        (9, 2, 2, 0.5, 0.0, 1.0),
        (10, 2, 1, 0.75, None, None),
        ("", 0, 0, None, None, None),
    ]
    assert "(blank)" in table.render()


def test_whitespace_around_a_label_or_a_group_is_dropped(results):
    labels = [label + " " * (row % 3) for row, label in enumerate(LABELS)]
    groups = ["\t" * (row % 3) + str(group) for row, group in enumerate(GROUPS)]
    expected = breakdown(results, LABELS, groups=GROUPS).records()
    assert breakdown(results, labels, groups=groups).records() == expected


def test_ordered_categories_keep_their_order():
    pandas = pytest.importorskip("pandas")
    values, levels = ["high", "low ", "mid"], ["unused", "low ", "mid", "high"]
    ordered = pandas.Categorical(values, levels, ordered=True)
    for labels in (ordered, pandas.Series(ordered)):
        rows = breakdown([3, 1, 2], labels).records()
        assert [(row["label"], row["rate"]) for row in rows] == [
            ("low", 1),
            ("mid", 2),
            ("high", 3),
        ]
    assert breakdown([3, 1, 2], ordered.as_unordered()).records()[0]["label"] == "high"


def test_bad_labels_are_named(results):
    with pytest.raises(ValueError, match="labels has 79 labels for 80"):
        breakdown(results, LABELS[1:])
    with pytest.raises(ValueError, match=r"labels\[0\] is None"):
        breakdown(results, [None, *LABELS[1:]])


def test_a_tie_says_what_difference_would_have_been_detected():
    noise = np.random.default_rng(3).normal(0, 0.1, (2, 200))
    a, b = 0.5 + noise - noise.mean(axis=1, keepdims=True) + [[0], [0.001]]
    (points,) = re.findall(
        r"detect a difference of (\S+) points between a and b", rank({"a": a, "b": b}).note
    )
    error = scipy.stats.sem(a - b)
    assert float(points) == round(100 * error * scipy.stats.t.ppf([0.8, 0.975], 199).sum(), 1)
    assert f"of {points} points" in tibwer.compare(a, b)._repr_html_()
    assert "detect" not in rank({"a": a, "b": b + 0.1}).note + rank({"a": a, "b": a}).note
    # The test finds a true difference of that size about four times in five.
    shifted = np.random.default_rng(4).normal(float(points) / 100, error * 200**0.5, (300, 200))
    found = [tibwer.compare(row, np.zeros(200), 400)["significant"] for row in shifted]
    assert 0.73 < np.mean(found) < 0.87
