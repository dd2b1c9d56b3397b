"""Real Trainers against decoding each sample on its own."""

import copy
import json
import subprocess
import sys

import pytest

import tibwer_hf

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("accelerate")

import hf_models  # noqa: E402
from hf_manual import run_block  # noqa: E402
from hf_models import TEXTS, figures, ours  # noqa: E402

pytestmark = [
    pytest.mark.filterwarnings("error::tibwer.ScoringWarning"),
    pytest.mark.filterwarnings("ignore:.*pin_memory"),
    pytest.mark.filterwarnings("ignore:the predictions hold <unk>"),  # from random weights
]

MODES = {
    "joined": {},
    "batch by batch": {"batch_eval_metrics": True},
    "lists": {"eval_do_concat_batches": False},
    "offloaded": {"eval_accumulation_steps": 2},
}


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On models this small, more threads only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def whisper():
    processor = hf_models.whisper_processor()
    model = hf_models.whisper_model(processor.tokenizer)
    return processor, model, hf_models.whisper_transcripts(model, processor.tokenizer)


@pytest.fixture
def ctc(tmp_path):
    processor = hf_models.ctc_processor(tmp_path)
    model = hf_models.ctc_model(processor.tokenizer)
    return processor, model, hf_models.ctc_transcripts(model, processor.tokenizer)


def whisper_trainer(whisper, folder, preprocess=None, **arguments):
    processor, model, _ = whisper
    return transformers.Seq2SeqTrainer(
        model=copy.deepcopy(model),
        args=transformers.Seq2SeqTrainingArguments(
            folder, use_cpu=True, per_device_eval_batch_size=3, **arguments
        ),
        eval_dataset=hf_models.whisper_samples(processor.tokenizer),
        data_collator=hf_models.whisper_collate,
        compute_metrics=tibwer_hf.make_compute_metrics(processor),
        preprocess_logits_for_metrics=preprocess,
    )


def ctc_trainer(ctc, folder, preprocess=None, batch_size=3, **arguments):
    processor, model, _ = ctc
    return transformers.Trainer(
        model=model,
        args=transformers.TrainingArguments(
            folder, use_cpu=True, per_device_eval_batch_size=batch_size, **arguments
        ),
        eval_dataset=hf_models.ctc_samples(processor.tokenizer),
        data_collator=hf_models.ctc_collate,
        compute_metrics=tibwer_hf.make_compute_metrics(processor),
        preprocess_logits_for_metrics=preprocess,
    )


@pytest.mark.parametrize("mode", MODES)
def test_whisper_scores_as_its_samples_do_alone(whisper, tmp_path, mode):
    options = {"predict_with_generate": True, "generation_max_length": 60, **MODES[mode]}
    trainer = whisper_trainer(whisper, tmp_path, **options)
    for _ in range(2):
        assert ours(trainer.evaluate()) == figures(whisper[2])
        assert trainer.compute_metrics.predictions == whisper[2]
        assert trainer.compute_metrics.references == TEXTS


def test_the_output_of_predict_is_scored_despite_its_padding(whisper, tmp_path):
    options = {"predict_with_generate": True, "generation_max_length": 60}
    trainer = whisper_trainer(whisper, tmp_path, tibwer_hf.ctc_argmax, **options)
    output = trainer.predict(trainer.eval_dataset)
    assert (output.predictions == -100).any()
    rate = trainer.compute_metrics(output)["tib_micro_cer"]
    assert 0 < rate == figures(whisper[2])["eval_tib_micro_cer"]


@pytest.mark.parametrize("preprocess", [None, tibwer_hf.ctc_argmax])
@pytest.mark.parametrize("mode", MODES)
def test_teacher_forced_logits_are_refused(whisper, tmp_path, mode, preprocess):
    with pytest.raises(ValueError, match="predict_with_generate=True"):
        whisper_trainer(whisper, tmp_path, preprocess, **MODES[mode]).evaluate()


@pytest.mark.parametrize("preprocess", [None, tibwer_hf.ctc_argmax])
@pytest.mark.parametrize("mode", MODES)
def test_ctc_scores_as_its_samples_do_alone(ctc, tmp_path, mode, preprocess):
    tibwer_hf.mask_padded_frames(ctc[1])
    trainer = ctc_trainer(ctc, tmp_path, preprocess, **MODES[mode])
    for _ in range(2):
        assert ours(trainer.evaluate()) == figures(ctc[2])
        assert trainer.compute_metrics.predictions == ctc[2]
        assert trainer.compute_metrics.references == TEXTS


def test_batches_of_one_need_no_mask(ctc, tmp_path):
    assert ours(ctc_trainer(ctc, tmp_path, batch_size=1).evaluate()) == figures(ctc[2])


def test_masking_changes_the_rates_but_not_the_loss_and_can_be_undone(ctc, tmp_path):
    trainer = ctc_trainer(ctc, tmp_path)
    handle = tibwer_hf.mask_padded_frames(ctc[1])
    masked = trainer.evaluate()
    handle.remove()
    plain = trainer.evaluate()
    assert plain["eval_loss"] == masked["eval_loss"]
    assert ours(plain) != ours(masked)


def test_masking_leaves_training_alone(ctc):
    processor, model, _ = ctc
    batch = hf_models.ctc_collate(hf_models.ctc_samples(processor.tokenizer))
    torch.manual_seed(0)
    plain = model.train()(**batch).logits
    tibwer_hf.mask_padded_frames(model)
    torch.manual_seed(0)
    assert torch.equal(model(**batch).logits, plain)


@pytest.mark.parametrize("family", ["Wav2Vec2", "Hubert", "WavLM"])
def test_masking_takes_positional_masks_and_tuples_across_the_family(ctc, family):
    tokenizer = ctc[0].tokenizer
    model = hf_models.ctc_model(tokenizer, family)
    tibwer_hf.mask_padded_frames(model)
    clips, mask, labels = hf_models.ctc_collate(hf_models.ctc_samples(tokenizer)).values()
    _, logits = model(clips, mask, labels=labels, return_dict=False)
    assert tokenizer.batch_decode(logits.argmax(-1)) == hf_models.ctc_transcripts(model, tokenizer)


def test_masking_refuses_a_model_that_is_not_ctc(whisper, ctc):
    for model in whisper[1], ctc[1].wav2vec2:
        with pytest.raises(TypeError, match=f"not {type(model).__name__};"):
            tibwer_hf.mask_padded_frames(model)


def test_the_manuals_whisper_run_ranks_checkpoints_by_lowest_ser(whisper, tmp_path):
    processor, model, _ = whisper
    samples = hf_models.whisper_samples(processor.tokenizer)
    trainer = run_block(
        "Seq2SeqTrainer(",
        model=copy.deepcopy(model),
        processor=processor,
        output_dir=tmp_path,
        train_dataset=samples,
        eval_dataset=samples,
        collator=hf_models.whisper_collate,
    )["trainer"]
    rates = [log["eval_tib_micro_ser"] for log in trainer.state.log_history if ours(log)]
    assert len(rates) == 3
    assert trainer.args.greater_is_better is False
    assert trainer.state.best_metric == min(rates)


def test_the_manuals_ctc_run_is_exact(ctc, tmp_path):
    processor, model, transcripts = ctc
    scores = run_block(
        "mask_padded_frames(",
        model=model,
        processor=processor,
        output_dir=tmp_path,
        eval_dataset=hf_models.ctc_samples(processor.tokenizer),
        collator=hf_models.ctc_collate,
    )["scores"]
    assert ours(scores) == figures(transcripts)


def test_the_example_learns_and_ends_on_its_best_checkpoint(examples, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("PYTHONUTF8", "1")
    command = [sys.executable, examples / "train_ctc.py", tmp_path]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert run.returncode == 0, run.stderr
    history = json.loads((tmp_path / "checkpoint-200/trainer_state.json").read_text())[
        "log_history"
    ]
    rates = {log["step"]: log["eval_tib_micro_ser"] for log in history if ours(log)}
    best = min(rates, key=rates.get)
    assert rates[best] < 0.5
    assert f"best: checkpoint-{best}, SER {rates[best]:.4f}" in run.stdout
