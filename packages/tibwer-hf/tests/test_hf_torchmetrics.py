import pickle

import pytest

import tibwer
import tibwer_hf

torchmetrics = pytest.importorskip("torchmetrics")

import torch  # noqa: E402

HYPS, REFS = ["ཀ༌ཁ", "ག", "ཀ་ཀ", "ངའི་ཁ་ང"], ["ཀ་ག", "ག་ག", "", "ང་ཁ་ང"]


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "cer", "normalize": True}, {"empty_references": "count", "workers": 2}],
)
def test_batches_and_their_total_have_cores_rates(options):
    rate = tibwer_hf.TibetanErrorRate(**options)
    for batch in slice(0, 1), slice(1, 4):
        expected = tibwer.score(HYPS[batch], REFS[batch], **options).micro
        assert rate(HYPS[batch], REFS[batch]).item() == pytest.approx(expected)
    assert int(rate.edits) / int(rate.reference_length) == tibwer.score(HYPS, REFS, **options).micro
    assert rate.compute().item() == pytest.approx(tibwer.score(HYPS, REFS, **options).micro)
    rate.reset()
    assert rate.edits == rate.reference_length == 0


def test_counts_stay_exact_beyond_float32_and_in_a_half_precision_model():
    rate = tibwer_hf.TibetanErrorRate()
    torch.nn.ModuleList([rate]).half().to(torch.bfloat16)
    rate.reference_length += 2**24
    rate.update("ཀ", "ཁ")
    assert rate.reference_length.item() == 2**24 + 1


def test_no_reference_unit_gives_nan_as_in_core():
    assert tibwer_hf.TibetanErrorRate(empty_references="count")("ཀ", "").isnan()


def test_a_collection_does_not_merge_metrics_that_agree_on_the_first_batch():
    rates = torchmetrics.MetricCollection(
        {name: tibwer_hf.TibetanErrorRate(name) for name in ("ser", "whitespace")}
    )
    rates.update("ཀ", "ཀ")
    rates.update("ཀ་ཁ་ག", "ཀ་ཁ་ང")
    assert rates.compute() == {"ser": 0.25, "whitespace": 0.5}


def test_it_pickles_and_adds_nothing_to_a_checkpoint():
    rate = tibwer_hf.TibetanErrorRate("cer")
    rate.update("བོད", "བོད་")
    assert pickle.loads(pickle.dumps(rate)).compute() == rate.clone().compute() == 0.25
    assert not rate.state_dict()


def test_bad_options_and_input_are_refused():
    with pytest.raises(ValueError, match="'spech'"):
        tibwer_hf.TibetanErrorRate(normalize="spech")
    with pytest.raises(ValueError, match="normalise"):
        tibwer_hf.TibetanErrorRate(normalise=True)
    with pytest.raises(ValueError, match="same length"):
        tibwer_hf.TibetanErrorRate().update(["ཀ", "ཁ"], ["ཀ"])


def test_lightning_logs_the_rate_of_the_epoch_and_resets_it(tmp_path):
    lightning = pytest.importorskip("pytorch_lightning")

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.rate = tibwer_hf.TibetanErrorRate(empty_references="count")

        def validation_step(self, batch):
            self.rate.update(*batch)
            self.log("ser", self.rate)

    module = Module()
    trainer = lightning.Trainer(accelerator="cpu", logger=False, default_root_dir=tmp_path)
    for hyps in HYPS, REFS:
        batches = torch.utils.data.DataLoader(list(zip(hyps, REFS, strict=True)), batch_size=3)
        expected = tibwer.ser(hyps, REFS, empty_references="count").micro
        assert trainer.validate(module, batches) == [{"ser": pytest.approx(expected)}]
