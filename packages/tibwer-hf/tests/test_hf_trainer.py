"""Real Trainers against decoding each sample on its own."""

import copy
import json
import os
import re
import subprocess
import sys

import pytest

import tibwer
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


@pytest.mark.parametrize("mode", ["joined", "batch by batch"])
@pytest.mark.parametrize("limit", [{}, {"max_length": 40}, {"max_new_tokens": 40}])
def test_references_longer_than_the_trainer_lets_the_model_generate(whisper, tmp_path, mode, limit):
    trainer = whisper_trainer(whisper, tmp_path, predict_with_generate=True, **MODES[mode])
    message = "2 of 7 references .* 40 tokens" if limit else "3 of 7 references .* 20 tokens"
    with pytest.warns(tibwer.ScoringWarning, match=message):
        trainer.evaluate(**limit)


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
    texts = [text.replace("<unk>", "\ufffd") for text in tokenizer.batch_decode(logits.argmax(-1))]
    assert texts == hf_models.ctc_transcripts(model, tokenizer)


def test_masking_refuses_a_model_that_is_not_ctc(whisper, ctc):
    for model in whisper[1], ctc[1].wav2vec2:
        with pytest.raises(TypeError, match=f"not {type(model).__name__};"):
            tibwer_hf.mask_padded_frames(model)


def test_the_manuals_whisper_run_does_not_keep_a_checkpoint_that_loops_on_tseks(
    whisper, tmp_path, monkeypatch
):
    processor, model, transcripts = whisper
    monkeypatch.chdir(tmp_path)
    samples, model = hf_models.whisper_samples(processor.tokenizer), copy.deepcopy(model)
    epochs = iter([["ཀ"] * 7, transcripts, [text + "་" * 440 for text in TEXTS]])

    def generate(*args, **kwargs):
        ids = processor.tokenizer(next(epochs)).input_ids
        return hf_models.pad(ids, processor.tokenizer.pad_token_id)

    model.generate = generate
    trainer = run_block(
        "Seq2SeqTrainer(",
        model=model,
        processor=processor,
        output_dir=tmp_path,
        train_dataset=samples,
        eval_dataset=samples,
        collator=hf_models.whisper_collate,
    )["trainer"]
    rates = [log["eval_tib_micro_ser"] for log in trainer.state.log_history if ours(log)]
    assert rates[0] > rates[1] > rates[2] == 0
    assert trainer.state.best_global_step == 2
    assert len(list((tmp_path / "runs").glob("step-*.jsonl"))) == 3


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


@pytest.fixture(scope="module")
def example_run(examples, tmp_path_factory):
    """The folder of the example, what it printed, and its micro SER and CER by step."""
    folder = tmp_path_factory.mktemp("example")
    command = [sys.executable, "-X", "utf8", examples / "train_ctc.py", folder]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    run = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, timeout=600
    )
    assert run.returncode == 0, run.stderr
    assert "ScoringWarning" not in run.stderr
    state = json.loads((folder / "checkpoint-200/trainer_state.json").read_text("utf-8"))
    logs = [log for log in state["log_history"] if ours(log)]
    rates = [
        {log["step"]: log[f"eval_tib_micro_{name}"] for log in logs} for name in ("ser", "cer")
    ]
    return folder, run.stdout, *rates


def test_the_example_learns_and_ends_on_its_best_checkpoint(example_run):
    _, printed, ser, cer = example_run
    best = min(cer, key=cer.get)
    assert ser[best] < 0.5
    assert f"best: checkpoint-{best}, SER {ser[best]:.4f}" in printed


def test_a_tiny_real_training_run_is_ranked_by_one_command(example_run):
    pytest.importorskip("tibwer_stats")
    folder, _, ser, _ = example_run
    command = [sys.executable, "-m", "tibwer", folder / "runs"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert run.returncode == 0, run.stderr
    ranked = [ser[int(step)] for step in dict.fromkeys(re.findall(r"step-(\d+)", run.stdout))]
    assert ranked == sorted(ser.values())


def test_the_saved_texts_give_the_rates_that_were_logged(example_run):
    folder, _, ser, _ = example_run
    for step, rate in ser.items():
        files = folder / f"runs/step-{step:06}.jsonl", folder / "runs/references.jsonl"
        run = subprocess.check_output(
            [sys.executable, "-m", "tibwer", *files, "--json"], timeout=120
        )
        assert json.loads(run)["micro"] == rate
