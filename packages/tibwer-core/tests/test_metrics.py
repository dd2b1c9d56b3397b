import math
import random

import numpy as np
import pytest

import tibwer

TOTALS = ("substitutions", "insertions", "deletions")


def totals(result):
    return [result[key] for key in TOTALS]


@pytest.mark.parametrize("metric", ["cer", "ser"])
def test_real_systems_get_tibetan_wers_figures(garchen, garchen_expected, metric):
    assert len(garchen_expected) == 18
    for system, figures in garchen_expected.items():
        result, expected = tibwer.score(garchen[system], garchen["uni"], metric), figures[metric]
        assert result.micro == expected["micro"]
        assert result.macro == pytest.approx(expected["macro"], abs=1e-15)
        assert totals(result) == totals(expected)


def test_splitting_at_tseks_gives_the_published_table(garchen, garchen_published):
    references = [text.split("་") for text in garchen["uni"]]
    assert len(garchen_published) == 18
    for system, row in garchen_published.items():
        predictions = [text.split("་") for text in garchen[system]]
        result = tibwer.score_segments(predictions, references, unit="ser")
        for key in ("micro_ser", "macro_ser", *TOTALS):
            assert result[key] == pytest.approx(float(row[key]), abs=1e-12)


@pytest.mark.parametrize(
    ("metric", "key", "rate"),
    [
        ("cer", "cer", 2 / 11),
        ("stack", "stack", 1 / 7),
        ("ser", "ser", 1 / 2),
        ("whitespace", "wer", 1 / 2),
    ],
)
def test_each_metric_has_its_unit_and_keys(metric, key, rate):
    result = tibwer.score("བསྒབས་ ཀི", "བསྒྲུབས་ ཀི", metric)
    assert result[f"micro_{key}"] == result[f"macro_{key}"] == rate


def test_the_named_functions_are_those_metrics():
    pair = "བསྒབས་ཀི", "བསྒྲུབས་ཀི།"
    for function, metric in [(tibwer.cer, "cer"), (tibwer.stack_er, "stack"), (tibwer.ser, "ser")]:
        assert function(*pair, True, "python", "rates", cap=0.1) == tibwer.score(
            *pair, metric, normalize=True, detail="rates", cap=0.1
        )


@pytest.mark.parametrize("backend", ["auto", *tibwer.available_backends()])
def test_every_backend_splits_a_tie_alike(backend):
    assert totals(tibwer.ser("ཁ་ཀ", "ཀ་ཁ", backend=backend)) == [2, 0, 0]


def test_rates_alone_leave_out_the_operations():
    result = tibwer.cer("ab", "b", detail="rates")
    assert (result.micro, totals(result)) == (1, [None] * 3)
    assert [result["per_sentence"][0][key] for key in ("insertions", "edits")] == [None, 1]


def test_the_cap_limits_each_sentence_and_so_the_macro_rate_alone():
    result = tibwer.cer(["aaaa", "b"], ["a", "b"], cap=1)
    assert (result.rates.tolist(), result.macro, result.micro) == ([1, 0], 0.5, 1.5)
    assert result.signature == tibwer.cer("a", "a", cap=1.0).signature


def test_no_sentences_have_no_rate():
    for result in (tibwer.cer([], []), tibwer.ser([], []), tibwer.score_segments([], [])):
        assert math.isnan(result.micro)
        assert result["num_sentences"] == 0


@pytest.mark.parametrize("metric", ["cer", "ser"])
def test_workers_and_batches_never_change_the_result(metric):
    rng = random.Random(0)
    texts = ["".join(rng.choices("ཀཁག་", k=rng.choice([1, 30, 700]))) + "ང" for _ in range(3000)]
    predictions, references = texts[::2], texts[1::2]
    alone = [tibwer.score(*pair, metric) for pair in zip(predictions, references, strict=True)]
    for workers in (None, 1, 2, 7):
        together = tibwer.score(predictions, references, metric, workers=workers)
        assert together == tibwer.Result.concat(alone)
    table = tibwer.edit_table(predictions, references, metric, workers=3)
    assert np.array_equal(np.bincount(table.sentence, minlength=1500), together.counts.edits)
    last = table.sentence == 1499
    names = [*table.units, None]
    columns = (table.op, table.ref, table.hyp, table.ref_index, table.hyp_index)
    assert tibwer.edit_operations(predictions[-1], references[-1], metric) == [
        ("SID"[op], names[ref], names[hyp], i, j)
        for op, ref, hyp, i, j in zip(*(column[last] for column in columns), strict=True)
    ]


def test_none_leaves_a_line_unscored():
    result = tibwer.score_segments([None, ["a"], ["a"]], [["a"], None, ["b"]])
    assert (result.micro, result["num_scored"], result["num_skipped"]) == (1, 1, 2)
    assert result.counted.tolist() == [False, False, True]
    assert set(result["per_sentence"][0].values()) == {None}


@pytest.mark.parametrize(
    "option",
    [
        {"metric": "wre"}, {"metric": len}, {"backend": "gpu"}, {"detail": "all"},
        {"tie_break": "x"},
        {"empty_references": "drop"}, {"cap": 0}, {"cap": math.nan}, {"cap": "1"}, {"cap": True},
        {"workers": 0}, {"workers": 1.5}, {"normalize": 3}, {"normalise": True},
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_option_is_named(option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        tibwer.score("ཀ", "ཀ", **option)
