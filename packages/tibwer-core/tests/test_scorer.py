import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer import Scorer

PREDICTIONS, REFERENCES = [" ཀ༌ཁ་ཅ", "ཀ", "ག", "ཀ"], ["ཀ་ག།", "", "ག་ང", "ཀ"]
OPTIONS = {"normalize": "speech", "cap": 0.75, "empty_references": "count"}


class Picky(tibwer.Segmenter):
    """Fails on "?", and refuses a pair whose prediction has "!"."""

    def __init__(self):
        self.seen = []

    def segment(self, text):
        self.seen.append(text)
        return text.split()

    def segment_many(self, texts):
        return [tibwer.Segmentation(self.segment(text), "?" in text) for text in texts]

    def screen(self, predictions, references):
        return np.array(["!" not in text for text in predictions], bool)


def test_a_scorer_is_score_with_its_options_and_pickles():
    scorer = Scorer("cer", **OPTIONS)
    expected = tibwer.score(PREDICTIONS, REFERENCES, "cer", **OPTIONS)
    for each in (scorer, pickle.loads(pickle.dumps(scorer))):
        assert each(PREDICTIONS, REFERENCES) == expected
        assert each.signature == expected.signature


def test_threads_share_a_scorer():
    scorer = Scorer("ser", **OPTIONS)
    pairs = [("ཀ་ཁ་" * k, "ཀ་ག་" * 20) for k in range(40)]
    with ThreadPoolExecutor(4) as pool:
        rates = list(pool.map(lambda pair: scorer.rate(*pair), pairs))
    assert rates == scorer(*zip(*pairs, strict=True)).rates.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("policy", ["skip", "count", "error"])
def test_the_rate_of_an_empty_reference_is_nan_or_the_callers(policy):
    scorer = Scorer("ser", empty_references=policy)
    assert math.isnan(scorer.rate("ཀ", "།"))
    assert (scorer.rate("ཀ", "", if_empty=1.0), scorer.rate("ཀ", "ཀ", if_empty=1.0)) == (1, 0)


def test_rate_takes_one_pair_of_texts():
    with pytest.raises(TypeError, match="prediction must be a string"):
        Scorer().rate(["ཀ"], "ཀ")


@pytest.mark.parametrize("call", [tibwer.ser, tibwer.score, tibwer.edit_table, tibwer.Experiment])
def test_an_unknown_option_is_named_with_the_nearest_known_one(call):
    with pytest.raises(TypeError, match=r"'tie_brake' for .*; did you mean 'tie_break'\?$"):
        call("ཀ", "ཀ", tie_brake="x")


@pytest.mark.parametrize("call", [tibwer.ser, tibwer.Experiment, tibwer.Experiment.read])
@pytest.mark.parametrize("step", ["ignore", "preset"])
def test_a_flag_of_normalisation_is_directed_to_normalize(call, step):
    with pytest.raises(TypeError, match=f"pass normalize={{'{step}': 'speech'}}$"):
        call("ཀ", "ཀ", **{step: "speech"})


def test_edits_have_their_places_in_the_given_texts():
    edits = Scorer("ser", normalize={"ignore": "<.*?>"}).edits(
        ["<ཁ>ཀ་ཁ་ག", "ང"], ["ཀ་ག", " ང་ཅ་ཆ<x>"]
    )
    assert list(edits) == [
        (0, "I", None, "ཁ", 1, 1, (1, 1), (5, 6)),
        (1, "D", "ཅ", None, 1, 1, (3, 4), (1, 1)),
        (1, "D", "ཆ", None, 2, 1, (5, 6), (1, 1)),
    ]
    assert (edits[-1].ref, edits.of(1), edits.references[1]) == ("ཆ", slice(1, 3), [*"ངཅཆ"])


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("policy", ["skip", "count"])
def test_edits_are_those_behind_the_result(policy):
    scorer = Scorer("cer", empty_references=policy)
    result, edits = scorer(PREDICTIONS, REFERENCES), scorer.edits(PREDICTIONS, REFERENCES)
    totals = [result[key] for key in ("substitutions", "insertions", "deletions")]
    assert (np.bincount(edits.op).tolist(), edits.result) == (totals, result)


def test_edits_have_one_numbering_across_batches():
    texts = [f"{k} a {k % 7} " * 40 for k in range(600)]
    edits = Scorer("whitespace", workers=2).edits(texts[1:], texts[:-1])
    assert len(set(edits.units)) == len(edits.units)
    assert [edits.references[k] for k in (0, 598)] == [texts[0].split(), texts[598].split()]
    assert edits.operations(edits.of(598)) == tibwer.align(texts[598].split(), texts[599].split())


@pytest.mark.parametrize(
    "call",
    [tibwer.edit_table, tibwer.edit_operations, tibwer.aligned_pieces, tibwer.format_alignment],
)
def test_no_view_of_the_edits_segments_a_pair_that_is_screened_out(call):
    picky = Picky()
    call("a !", "a b", picky)
    assert picky.seen == []


def test_a_segmenter_that_rewrites_its_tokens_is_still_placed():
    class Folded(tibwer.Segmenter):
        def segment(self, text):
            return text.lower().split()

    assert Scorer(Folded()).tokens([" Ab  CD e"]).spans.tolist() == [[1, 3], [5, 7], [8, 9]]


@pytest.mark.filterwarnings("ignore:skipped")
@settings(max_examples=40)
@given(st.lists(st.integers(-5, 4), max_size=6))
def test_selecting_equals_scoring_those_rows(rows):
    pairs = ["a?", "b !", "c d", "e", ""], ["a?", "b", "c?", "", "f"]
    whole = tibwer.score(*pairs, Picky())
    expected = tibwer.score(*([side[row] for row in rows] for side in pairs), Picky())
    for source in (
        whole,
        pickle.loads(pickle.dumps(whole)),
        whole.select([0]) + whole.select(slice(1, None)),
    ):
        assert source.select(rows) == expected
    mask = np.isin(range(5), rows)
    assert whole.select(mask) == whole.select(np.flatnonzero(mask))


@pytest.mark.parametrize(
    ("selection", "message"),
    [([True], "1 values for 2"), ([2], "no row 2"), ([0.5], "positions"), ({0}, "no order")],
)
def test_a_bad_selection_is_refused(selection, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        tibwer.ser(["ཀ", "ཁ"], ["ཀ", "ཀ"]).select(selection)
