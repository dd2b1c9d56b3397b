"""The order-free rate."""

import random
from collections import Counter

import tibwer

TEXTS = "ང་ཅ་ཆ། ཀ་ཁ་ག། ཏ་ད་ན", "ཀ་ཁ་ག། ང་ཅ་ཆ། ཏ་ཐ་ན"


def test_errors_are_the_greater_of_missing_and_extra():
    rng = random.Random(0)
    sides = [[rng.choices("ཀཁགང", k=rng.randrange(9)) for _ in range(500)] for _ in range(2)]
    result = tibwer.score(*(map("་".join, side) for side in sides), "bag", empty_references="count")
    for prediction, reference, counts in zip(*sides, result["per_sentence"], strict=True):
        missing = (Counter(reference) - Counter(prediction)).total()
        extra = (Counter(prediction) - Counter(reference)).total()
        both = min(missing, extra)
        found = counts["substitutions"], counts["insertions"], counts["deletions"]
        assert found == (both, extra - both, missing - both)


def test_lines_in_the_wrong_order_cost_nothing():
    assert tibwer.score(*TEXTS, "bag")["micro_bag"] == 1 / 9 < tibwer.ser(*TEXTS).micro


def test_a_slip_is_shown_in_its_place():
    edits = tibwer.Scorer("bag", normalize="speech").edits(*TEXTS)
    (edit,) = edits
    assert (edit.ref, edit.hyp) == ("ཐ", "ད")
    assert edits.predictions.texts[0][slice(*edit.hyp_span)] == "ད"
