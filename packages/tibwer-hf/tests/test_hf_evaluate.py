import json
import socket

import pytest

import tibwer
import tibwer_hf

evaluate = pytest.importorskip("evaluate")

HYPS, REFS = ["ཀ༌ཁ", "ག", "ངའི་ཁ་ང"], ["ཀ་ག", "ག་ག", "ང་ཁ་ང"]


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    attempts = []

    def refuse(*args):
        attempts.append(args)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    for cache in "HF_METRICS_CACHE", "HF_MODULES_CACHE":
        monkeypatch.setattr(evaluate.config, cache, str(tmp_path_factory.getbasetemp() / cache))
    yield
    assert not attempts


@pytest.fixture(params=["load_metric", "evaluate.load"])
def load(request):
    if request.param == "load_metric":
        return tibwer_hf.load_metric
    return lambda *args, **options: evaluate.load(tibwer_hf.METRIC_PATH, *args, **options)


@pytest.mark.parametrize("options", [{}, {"metric": "ser"}, {"metric": "cer", "normalize": True}])
def test_compute_gives_the_summary_as_json(load, options):
    scores = load().compute(predictions=HYPS, references=REFS, **options)
    assert json.loads(json.dumps(scores)) == tibwer.score(HYPS, REFS, **options).summary()


def test_batches_add_up_and_each_compute_starts_afresh(load):
    metric = load()
    for _ in range(2):
        metric.add_batch(predictions=HYPS[:2], references=REFS[:2])
        metric.add_batch(predictions=[], references=[])
        metric.add(prediction=HYPS[2], reference=REFS[2])
        assert metric.compute() == tibwer.ser(HYPS, REFS).summary()


def test_options_given_on_loading_are_defaults(load):
    metric = load("cer", normalize=True, keep_in_memory=True)
    assert metric.keep_in_memory
    texts = {"predictions": HYPS, "references": REFS}
    assert metric.compute(**texts) == tibwer.cer(HYPS, REFS, normalize=True).summary()
    assert metric.compute(**texts, normalize=False) == tibwer.cer(HYPS, REFS).summary()


def test_a_config_name_chooses_the_metric():
    assert "micro_cer" in tibwer_hf.load_metric(config_name="cer").compute(
        predictions=HYPS, references=REFS
    )


def test_a_bad_option_does_not_cost_the_added_batches(load):
    metric = load()
    metric.add_batch(predictions=HYPS, references=REFS)
    with pytest.raises(ValueError, match="unknown metric"):
        metric.compute(metric="SER")
    assert metric.compute() == tibwer.ser(HYPS, REFS).summary()


def test_a_misspelt_option_is_not_ignored(load):
    with pytest.raises(TypeError, match="normalise"):
        load(normalise=True)


def test_combine_takes_paths_and_objects():
    both = evaluate.combine([tibwer_hf.METRIC_PATH, tibwer_hf.load_metric("cer")])
    both.add_batch(HYPS[:2], REFS[:2])
    both.add(prediction=HYPS[2], reference=REFS[2])
    scores = both.compute()
    assert scores["micro_ser"] == tibwer.ser(HYPS, REFS).micro
    assert scores["micro_cer"] == tibwer.cer(HYPS, REFS).micro


def test_strings_are_sentences_and_mappings_pair_by_key(load):
    assert load().compute(predictions="ཀ་ཁ", references="ཀ་ག")["num_sentences"] == 1
    hyps, refs = {"b": "ཁ", "a": "ག"}, {"a": "ཀ", "b": "ཁ"}
    assert load().compute(predictions=hyps, references=refs)["micro_ser"] == 0.5


@pytest.mark.parametrize("bad", [None, 3, float("nan"), b"a", ["ཀ"]])
def test_what_is_not_text_is_refused(load, bad):
    with pytest.raises(TypeError, match=r"predictions\[1\] must be a string"):
        load().compute(predictions=["ཀ", bad], references=["ཀ", "ཁ"])
    with pytest.raises(TypeError, match="must be a string"):
        load().add(prediction="ཀ", reference=bad)


def test_no_sentences_give_no_rate(load):
    assert load().compute(predictions=[], references=[])["micro_ser"] is None


def test_a_failed_compute_leaves_nothing_behind(load):
    metric = load()
    with pytest.raises(ValueError, match="unknown metric"):
        metric.compute(predictions=HYPS, references=REFS, metric="sre")
    assert metric.compute(predictions=HYPS, references=REFS) == tibwer.ser(HYPS, REFS).summary()
