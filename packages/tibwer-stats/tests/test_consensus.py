"""The samples here are model-written; the floors are measured on the real data."""

import json
import random
from itertools import permutations

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import tibwer
from tibwer import consensus
from tibwer_stats import disputed

PAGE = "༄༅། །བཀྲ་ཤིས་བདེ་ལེགས་\nཕུན་སུམ་ཚོགས། །ཨ་མ་\nབག་གྲོ་སྐུ་ཁམས་བཟང་། །"
SLIPS = [PAGE.replace("ཤིས", "ཤས"), PAGE.replace("ཕུན་", ""), PAGE.replace("ཨ་མ", "ཨ་མ་ལ")]
TEXTS = st.lists(st.text("ཀཁ\u0f72\u0fb1་། \n", max_size=12), min_size=3, max_size=5)


def vote(*texts, **options):
    (text,) = consensus([[text] for text in texts], **options)
    return text


@pytest.mark.parametrize("normalize", [False, True, "speech"])
@pytest.mark.parametrize("metric", ["cer", "stack", "ser", "bag", "wer", "wer-strict", "tagger"])
def test_each_systems_own_slip_is_voted_out_and_the_layout_stays(metric, normalize, data):
    if metric in ("wer", "wer-strict", "tagger"):
        pytest.importorskip("tibwer_segment")
    options = {"dictionary": data / "botok-pack" / "general"} if metric[0] == "w" else {}
    assert vote(*SLIPS, metric=metric, normalize=normalize, **options) == PAGE


def test_words_of_another_language_keep_their_spaces():
    assert vote("the cat sad down", "cat sat down", "the cat sat", metric="whitespace") == (
        "the cat sat down"
    )


def test_a_unit_that_moves_from_an_edge_gets_a_separator():
    assert vote("ཀ་ཁ", "ཀ་ག་ང", "ཅ་ཁ་ང") == "ཀ་ཁ་ང"
    assert vote("ཀ་ཁ་ག", "ཁ་ག", "ཁ་ག་ང") == "ཁ་ག"


@pytest.mark.parametrize("metric", ["ser", "cer"])
@pytest.mark.parametrize(
    "failed", [[""], ["།"], ["ཨ་" * 5000], [PAGE + "ཨ་" * 900, "ི" * 900], ["", PAGE + "་ཀ" * 99]]
)
def test_empty_and_looping_outputs_change_nothing(metric, failed):
    assert vote(PAGE, *SLIPS, *failed, metric=metric) == PAGE
    assert vote(PAGE, PAGE, *failed, metric=metric) == PAGE


def test_silence_wins_only_as_a_majority():
    assert (vote("", "", "ཀ་ཁ"), vote("།", "།", "ཀ"), vote("", "", "")) == ("", "།", "")
    assert vote("", "ཀ་ཁ།", "ཀ་ཁ་" + "ག་" * 50).startswith("ཀ་ཁ")
    assert "ག" not in vote("", "ཀ་ཁ།", "ཀ་ཁ་" + "ག་" * 50)
    assert consensus([[], [], []]) == []


def test_a_line_break_needs_two_systems_and_survives_a_unit_that_is_voted_out():
    assert vote("ཀ་\nཁ", "ཀ་ཁ", "ཀ་ཁ") == "ཀ་ཁ"
    assert vote("ཀ་\nག་ཁ", "ཀ་\nཁ", "ཀ་ཁ", "ཀ་ཁ", "ཀ་ཁ") == "ཀ་\nཁ"


def test_a_stack_is_put_together_only_if_some_system_wrote_it():
    parts = ["ཀྱུ", "ཀྲི", "གྱི"]
    assert consensus([[part, "ཀྱི"] for part in parts], "cer") == ["ཀྱི", "ཀྱི"]
    assert vote(*parts, metric="cer") in parts


def test_two_encodings_vote_together_under_normalisation():
    composed, decomposed = "\u0f43ི་ཀ", "\u0f42\u0fb7ི་ཀ"
    for metric in ("ser", "cer"):
        found = vote(composed, decomposed, "ཁུ་ཀ", metric=metric, normalize=True)
        assert found in (composed, decomposed)


@given(TEXTS, st.sampled_from(["ser", "cer", "whitespace"]))
def test_the_order_is_irrelevant_and_a_majority_gets_its_units(texts, metric):
    assert len({vote(*order, metric=metric) for order in list(permutations(texts))[::11]}) == 1
    assert vote(*[texts[0]] * 3, metric=metric) == texts[0]
    found = vote(*[texts[0]] * len(texts), *texts[1:], metric="ser")
    assert tibwer.syllable_segment(found) == tibwer.syllable_segment(texts[0])


def test_rows_in_different_batches_keep_their_places(monkeypatch):
    monkeypatch.setattr("tibwer_stats.voting._BATCH", 100)
    texts = ["ཀ་" * k for k in range(40)]
    assert consensus([texts, ["ཁ"] * 40, iter(texts)]) == texts


def test_mappings_pair_by_key():
    systems = {
        "a": {"u1": "ཀ", "u2": "ཁ"},
        "b": {"u2": "ཁ", "u1": "ཀ"},
        "c": {"u2": "ཀ", "u1": "ཁ"},
    }
    assert consensus(systems) == {"u1": "ཀ", "u2": "ཁ"}


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ([["ཀ"], ["ཀ"]], {}, "needs 3 systems or more; there are 2"),
        ({"a": ["ཀ"], "b": ["ཀ"], "c": []}, {}, "system 'c', paired with 'a': .*same length"),
        ([["ཀ"], ["ཀ"], [None]], {}, "system 2"),
        ("ཀཁག", {}, "systems must hold"),
        ([["ཀ"]] * 3, {"normalise": True}, "did you mean 'normalize'"),
        ([["ཀ"]] * 3, {"metric": tibwer.Scorer(), "normalize": True}, "keeps its own options"),
    ],
)
def test_bad_arguments_are_named(systems, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        consensus(systems, **options)


def test_a_unit_is_disputed_if_a_fifth_of_the_systems_lack_it():
    systems = {k: ["ཀ་ཁ་ག", "ང"] for k in range(10)} | {0: ["ཅ་ཅ་ག", "ང"], 1: ["ཀ་ག", "ང"]}
    experiment = tibwer.Experiment(systems, ["ཀ་ཁ་ག", "ང"])
    assert disputed(experiment, experiment.scorer()) == [[(2, 3)], []]


@pytest.fixture(scope="module")
def speech(garchen, garchen_expected):
    systems = {name: garchen[name] for name in garchen_expected}
    return systems, garchen["uni"], consensus(systems)


def test_real_speech_systems_together_beat_each_alone(speech):
    systems, references, voted = speech
    assert tibwer.ser(voted, references).micro <= 0.256
    assert consensus(random.Random(0).sample(list(systems.values()), 18)) == voted
    rates = [[tibwer.ser(t, r).micro for t in systems.values()] for r in (references, voted)]
    assert np.argmin(rates[0]) == np.argmin(rates[1])


def test_real_disputes_hold_most_of_the_errors(speech):
    systems, references, voted = speech
    experiment = tibwer.Experiment(systems, voted)
    spans = disputed(experiment, experiment.scorer())
    edits = experiment.scorer().edits(references, voted)
    held = [edit.ref_span in spans[edit.sentence] for edit in edits if edit.op != "I"]
    assert sum(map(len, spans)) / len(edits.references.ids) <= 0.35
    assert np.mean(held) >= 0.71


def test_real_engines_together_beat_each_alone_with_no_new_stack(data):
    lines = (data / "ocr" / "engines.jsonl").read_text("utf-8").split("\n")
    pages = [json.loads(line) for line in lines if line]
    systems = {k: [page[k] or "" for page in pages] for k in pages[0] if k.startswith("web_")}
    references, voted = [page["reference"] for page in pages], consensus(systems, "cer")
    assert len(systems) == 10
    assert tibwer.cer(voted, references).micro <= 0.160
    stacks = tibwer.Scorer("stack").tokens
    assert set(stacks(voted).units) <= set(stacks(np.ravel(list(systems.values()))).units)
    rates = [[tibwer.cer(t, r).micro for t in systems.values()] for r in (references, voted)]
    assert scipy.stats.spearmanr(*rates)[0] >= 0.9
