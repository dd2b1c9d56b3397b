"""Layouts, options and refusals, on a tokenizer simple enough to need no transformers."""

import math
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tibwer
from tibwer_hf import ctc_argmax, make_compute_metrics

pytestmark = pytest.mark.filterwarnings("error::tibwer.ScoringWarning")

HYPS, REFS = ["ཀ་ཁ", "ག", "ངའི་ཁ་ང"], ["ཀ་ག", "ག་ག", "ང་ཁ་ང"]


class CodePoints:
    """Each id is a code point, and 1 is the pad token."""

    pad_token_id, unk_token_id, bos_token_id, eos_token_id = 1, None, None, None
    all_special_ids = (1,)

    def get_vocab(self):
        return {chr(id_): id_ for id_ in range(0x1000)}

    def decode(self, ids, **options):
        return "".join(chr(id_) for id_ in ids if id_ != 1)


def encode(texts):
    width = max(map(len, texts))
    return np.array([[*map(ord, text), *[-100] * (width - len(text))] for text in texts], int)


def make(*args, **options):
    return make_compute_metrics(CodePoints(), *args, **options)


def test_the_keys_are_the_manuals():
    cer, ser = tibwer.cer(HYPS, REFS), tibwer.ser(HYPS, REFS)
    assert make()((encode(HYPS), encode(REFS))) == {
        "tib_micro_cer": cer.micro,
        "tib_macro_cer": cer.macro,
        "tib_micro_ser": ser.micro,
        "tib_macro_ser": ser.macro,
    }


@pytest.mark.parametrize(
    "layout",
    [
        lambda ids: ids,
        lambda ids: (ids, "hidden states"),
        lambda ids: [ids[:2], ids[2:]],
        lambda ids: [(ids[:2], None), (ids[2:], None)],
        lambda ids: [row[row >= 0] for row in ids],
        lambda ids: [row[row >= 0].tolist() for row in ids],
    ],
)
def test_every_layout_reads_alike_without_being_written_to(layout):
    predictions, labels = encode(HYPS), encode(REFS)
    predictions.flags.writeable = labels.flags.writeable = False
    compute_metrics = make()
    compute_metrics((layout(predictions), [labels[:1], labels[1:]]))
    assert (compute_metrics.predictions, compute_metrics.references) == (HYPS, REFS)


@given(st.lists(st.text("\1ab", max_size=8), min_size=1, max_size=4), st.booleans())
def test_ctc_merges_runs_then_drops_blanks_and_padding(paths, shrink):
    ids = encode(paths)
    logits = np.where(ids[..., None] == -100, -100.0, np.eye(128)[np.maximum(ids, 0)])
    logits.flags.writeable = False
    compute_metrics = make(decoding="ctc")
    compute_metrics((ctc_argmax(logits) if shrink else logits, encode(["aa"] * len(paths))))
    merged = ["".join(letter for letter, _ in groupby(path)) for path in paths]
    assert compute_metrics.predictions == [text.replace("\1", "") for text in merged]
    assert compute_metrics.references == ["aa"] * len(paths)


def test_batches_add_up_and_earlier_results_are_left_alone():
    compute_metrics = make("ser")
    compute_metrics((encode(REFS), encode(REFS)))
    earlier = compute_metrics.results
    assert compute_metrics((encode(HYPS[:2]), encode(REFS[:2])), compute_result=False) == {}
    assert compute_metrics.results is earlier
    compute_metrics((encode(HYPS[2:]), encode(REFS[2:])), compute_result=True)
    assert compute_metrics.results == {"ser": tibwer.ser(HYPS, REFS)}
    assert earlier == {"ser": tibwer.ser(REFS, REFS)}


@pytest.mark.parametrize("ending", ["bad batch", "bad score", "reset"])
def test_an_unfinished_evaluation_leaves_nothing_behind(ending):
    compute_metrics = make("ser", empty_references="error")
    compute_metrics((encode(HYPS), encode(REFS)), compute_result=False)
    if ending == "reset":
        compute_metrics.reset()
    else:
        with pytest.raises(ValueError, match=r"the id -1|references\[3\] is empty"):
            compute_metrics(([[-1 if ending == "bad batch" else 97]], [[-100]]))
    compute_metrics((encode(HYPS), encode(REFS)))
    assert compute_metrics.references == REFS


def test_options_reach_the_scorer():
    options = {"normalize": "speech", "empty_references": "count", "cap": 1.0}
    hyps, refs = ["ཀ ཁ།", "ག", "ཀ་ཁ་ག"], ["ཀ་ཁ", "", "ང"]
    compute_metrics = make(["cer"], **options)
    compute_metrics((encode(hyps), encode(refs)))
    assert compute_metrics.results["cer"] == tibwer.cer(hyps, refs, **options)


def test_no_reference_gives_nan_and_not_a_perfect_score():
    assert all(map(math.isnan, make()(([[]], [[-100]])).values()))


def test_a_dict_names_the_keys_of_segmenters():
    class Clauses(tibwer.Segmenter):
        def segment(self, text):
            return text.split("།")

    compute_metrics = make({"my-clauses": Clauses(), "spaced": "whitespace"})
    scores = compute_metrics((encode(["ཀ།ཁ"]), encode(["ཀ།ག"])))
    assert (scores["tib_micro_my_clauses"], scores["tib_micro_spaced"]) == (0.5, 1.0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"metrics": []}, ValueError, "at least one metric"),
        ({"metrics": ["ser", "ser"]}, ValueError, "each once"),
        ({"metrics": {"a-b": "ser", "a_b": "cer"}}, ValueError, "each once"),
        ({"metrics": ["sre"]}, ValueError, "unknown metric.*'sre'"),
        ({"metrics": [tibwer.make_segmenter("ser")]}, TypeError, "pass a dict"),
        ({"metrics": None}, TypeError, "metrics holds None"),
        ({"decoding": "beam"}, ValueError, "decoding must be one of.*'beam'"),
        ({"wylie": True}, ValueError, "wylie must be one of.*True"),
        ({"normalize": "spech"}, ValueError, "'spech'"),
        ({"cap": -1}, ValueError, "cap must be"),
        ({"normalise": True}, TypeError, "normalise"),
    ],
)
def test_bad_options_fail_before_training(options, error, message):
    with pytest.raises(error, match=message):
        make(**options)


def test_a_model_that_cannot_load_fails_before_training():
    class Unloadable(tibwer.Segmenter):
        def prepare(self):
            raise OSError("no such model")

        def segment(self, text):
            return [text]

    with pytest.raises(OSError, match="no such model"):
        make({"words": Unloadable()})


def test_ctc_needs_a_blank():
    tokenizer = CodePoints()
    tokenizer.pad_token_id = None
    with pytest.raises(ValueError, match="set its pad_token"):
        make_compute_metrics(tokenizer, decoding="ctc")


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ((np.zeros((1, 2, 9)), [[97]]), ValueError, "predict_with_generate=True"),
        ((np.zeros((1, 2)), [[97]]), TypeError, "predictions must hold.*float64"),
        ((np.array([97]), [[97]]), TypeError, r"predictions must hold.*shape \(1,\)"),
        ((["ཀ"], [[97]]), TypeError, "call tibwer.score"),
        ((None, [[97]]), TypeError, "predictions must hold.*None"),
        (([[97]], [[97], [98]]), ValueError, "1 rows and label_ids has 2"),
        (([[97]], None), ValueError, '"labels" column'),
        (([[97]], ([[97]], [[97]])), TypeError, "label_names"),
        (([[97]], [[97, -1]]), ValueError, "label_ids holds the id -1"),
        (([[97]], [[50257]]), ValueError, "id 50257, which this CodePoints lacks"),
        (3, TypeError, "takes an EvalPrediction"),
    ],
)
def test_bad_input_never_gives_a_number(value, error, message):
    with pytest.raises(error, match=message):
        make()(value)


def test_each_word_metric_has_its_own_keys(data, tmp_path_factory, monkeypatch):
    pytest.importorskip("tibwer_segment")
    monkeypatch.setenv("TIBWER_DICTIONARY", str(data / "botok-pack/general"))
    monkeypatch.setenv("TIBWER_CACHE", str(tmp_path_factory.getbasetemp() / "lexicons"))
    scores = make(["wer", "wer-strict", "whitespace"])((encode(["ང་"]), encode(["ངའི་"])))
    assert len(scores) == 6
    assert (scores["tib_micro_wer"], scores["tib_micro_wer_strict"]) == (1.0, 0.5)


@pytest.mark.parametrize(
    ("wylie", "hyp", "ref"),
    [
        ("both", "bod yig", "bod skad"),
        ("predictions", "bod yig", "བོད་སྐད"),
        ("references", "བོད་ཡིག", "bod skad"),
    ],
)
def test_wylie_is_converted_on_the_side_named(wylie, hyp, ref):
    pytest.importorskip("tibwer_segment")
    pytest.importorskip("pyewts")
    compute_metrics = make(wylie=wylie)
    assert compute_metrics((encode([hyp]), encode([ref])))["tib_micro_ser"] == 0.5
    assert (compute_metrics.predictions, compute_metrics.references) == (["བོད་ཡིག"], ["བོད་སྐད"])


def test_labels_left_in_wylie_are_refused():
    pytest.importorskip("tibwer_segment")
    pytest.importorskip("pyewts")
    with pytest.raises(ValueError, match='wylie="both"'):
        make(wylie="predictions")((encode(["bod"]), encode(["bod"])))


def test_bad_wylie_gets_one_warning_in_labels_and_none_in_predictions():
    pytest.importorskip("tibwer_segment")
    pytest.importorskip("pyewts")
    good, bad = encode(["bod", "yig"]), encode(["bod ?", "yig ?"])
    make(wylie="both")((bad, good))
    compute_metrics = make(wylie="both")
    with pytest.warns(tibwer.ScoringWarning, match="2 of 2") as caught:
        compute_metrics((good, bad))
    assert len(caught) == 1
    compute_metrics((good, bad))


def test_the_results_of_two_evaluations_can_be_compared():
    pytest.importorskip("tibwer_stats")
    compute_metrics = make()
    before = compute_metrics((encode(HYPS * 4), encode(REFS * 4)))["tib_macro_ser"]
    earlier = compute_metrics.results["ser"]
    compute_metrics((encode(REFS * 4), encode(REFS * 4)))
    assert tibwer.compare(compute_metrics.results["ser"], earlier)["delta"] == pytest.approx(
        -before
    )
