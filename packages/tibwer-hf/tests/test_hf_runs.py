"""`save_to=`, under a real Trainer."""

import json

import pytest

import tibwer
import tibwer_hf

transformers = pytest.importorskip("transformers")
pytest.importorskip("accelerate")

import hf_models  # noqa: E402
from hf_models import TEXTS  # noqa: E402

pytestmark = [
    pytest.mark.filterwarnings("error::tibwer.ScoringWarning"),
    pytest.mark.filterwarnings("ignore:.*pin_memory"),
]

STEPS = ["step-000002", "step-000004", "step-000006"]


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "not yet there" / "runs"


@pytest.fixture
def build(tmp_path, runs):
    """Make a Trainer that evaluates and saves every second step, as a new process would."""
    processor = hf_models.ctc_processor(tmp_path)
    samples = hf_models.ctc_samples(processor.tokenizer)

    def trainer(output="first", sets=lambda samples: samples, wrap=lambda own: own, **arguments):
        settings = {"max_steps": 6, "eval_steps": 2, "save_steps": 2, "learning_rate": 1e-3}
        return transformers.Trainer(
            model=hf_models.ctc_model(processor.tokenizer),
            args=transformers.TrainingArguments(
                tmp_path / output,
                use_cpu=True,
                eval_strategy="steps",
                per_device_eval_batch_size=3,
                **settings | arguments,
            ),
            train_dataset=samples,
            eval_dataset=sets(samples),
            data_collator=hf_models.ctc_collate,
            compute_metrics=wrap(tibwer_hf.make_compute_metrics(processor, save_to=runs)),
        )

    return trainer


def names(folder):
    return sorted(path.stem for path in folder.iterdir())


def contents(folder):
    return {path.stem: path.read_bytes() for path in folder.glob("*.jsonl")}


def texts(path):
    rows = list(map(json.loads, path.read_bytes().splitlines()))
    assert [list(row) for row in rows] == [["id", "text"]] * len(rows)
    return {row["id"]: row["text"] for row in rows}


def assert_as_logged(folder, trainer, key="eval_tib_micro_cer"):
    references = texts(folder / "references.jsonl")
    saved = {
        int(path.stem[5:]): tibwer.cer(texts(path), references).micro
        for path in folder.glob("step-*.jsonl")
    }
    assert saved == {log["step"]: log[key] for log in trainer.state.log_history if key in log}


@pytest.mark.parametrize("arguments", [{}, {"batch_eval_metrics": True}])
def test_each_evaluation_is_saved_under_its_step(build, runs, arguments):
    (trainer := build(eval_on_start=True, **arguments)).train()
    assert names(runs) == ["references", "step-000000", *STEPS]
    assert texts(runs / "references.jsonl") == dict(enumerate(TEXTS))
    assert_as_logged(runs, trainer)


def test_the_step_is_found_through_a_function_of_the_users(build, runs):
    build(wrap=lambda own: lambda given: {"cer": 100 * own(given)["tib_micro_cer"]}).train()
    assert names(runs) == ["references", *STEPS]


def test_out_of_training_no_step_is_claimed(build, runs):
    trainer = build(load_best_model_at_end=True, metric_for_best_model="tib_micro_cer")
    trainer.evaluate()
    trainer.train()
    assert_as_logged(runs, trainer)
    trainer.evaluate()  # of the best checkpoint, though the Trainer logs it under the last step
    trainer.compute_metrics(trainer.predict(trainer.eval_dataset))
    numbered = ["evaluation-001", "evaluation-002", "evaluation-003"]
    assert names(runs) == [*numbered, "references", *STEPS, "test"]
    assert names(runs / "test") == ["evaluation-001", "references"]


def test_each_evaluation_set_has_a_folder(build, runs):
    (trainer := build(sets=lambda samples: {"a": samples[:3], "../b": samples[3:]})).train()
    assert names(runs) == ["---b", "a"]
    assert_as_logged(runs / "a", trainer, "eval_a_tib_micro_cer")
    assert_as_logged(runs / "---b", trainer, "eval_../b_tib_micro_cer")


def test_other_references_under_the_same_name_go_in_a_subfolder(build, runs):
    (trainer := build()).train()
    before = contents(runs)
    for _ in range(2):
        trainer.evaluate(trainer.eval_dataset[::-1])
    [other] = runs.glob("set-*")
    assert names(other) == ["evaluation-001", "evaluation-002", "references"]
    assert contents(runs) == before


def test_a_file_of_the_users_is_left_alone(build, runs):
    runs.mkdir(parents=True)
    (runs / "references.jsonl").write_bytes(b"mine")
    build().train()
    assert contents(runs) == {"references": b"mine"}
    assert names(*runs.glob("set-*")) == ["references", *STEPS]


@pytest.mark.parametrize("sets", [lambda samples: samples, lambda samples: samples[:3]])
def test_a_new_run_moves_the_last_one_aside(build, runs, sets):
    build().train()
    before = contents(runs)
    with pytest.warns(tibwer.ScoringWarning, match="moved 3 .*earlier-1") as caught:
        (trainer := build(sets=sets, max_steps=4, learning_rate=0.1)).train()
    assert [each.category for each in caught].count(tibwer.ScoringWarning) == 1
    assert contents(runs / "earlier-1") == before
    assert names(runs) == ["earlier-1", "references", *STEPS[:2]]
    assert_as_logged(runs, trainer)
    with pytest.warns(tibwer.ScoringWarning, match="moved 2 .*earlier-2"):
        trainer.train()
    assert_as_logged(runs, trainer)


def test_a_resumed_run_goes_on_in_its_folder(build, runs, tmp_path):
    build(max_steps=4).train()
    (trainer := build()).train(tmp_path / "first" / "checkpoint-4")
    assert names(runs) == ["references", *STEPS]
    assert_as_logged(runs, trainer)


def test_a_resumed_run_moves_aside_what_came_after_its_checkpoint(build, runs, tmp_path):
    build().train()
    with pytest.warns(tibwer.ScoringWarning, match="moved 2 "):
        (trainer := build()).train(tmp_path / "first" / "checkpoint-2")
    assert names(runs / "earlier-1") == ["references", *STEPS[1:]]
    assert_as_logged(runs, trainer)


def test_a_resumed_run_does_not_adopt_the_steps_of_another(build, runs, tmp_path):
    build(max_steps=4).train()
    with pytest.warns(tibwer.ScoringWarning, match="earlier-1"):
        build("second", max_steps=4, learning_rate=0.1).train()
    with pytest.warns(tibwer.ScoringWarning, match="moved 2 .*earlier-2"):
        build().train(tmp_path / "first" / "checkpoint-4")
    assert names(runs) == ["earlier-1", "earlier-2", "references", "step-000006"]


def test_a_folder_that_cannot_be_made_fails_before_training(build, runs):
    runs.parent.touch()
    with pytest.raises(OSError, match="not yet there"):
        build()
