"""The routes that go around the pipeline give what it gives."""

import pickle
import random
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer.alignment.backends import make_aligner
from tibwer.metrics.batches import count_texts
from tibwer.metrics.options import Options
from tibwer.metrics.shortcut import Shortcut
from tibwer.model.inputs.lines import Lines, OpenFile
from tibwer.text._split import decode_lines

METRICS = ["cer", "ser", "stack", "whitespace"]
LETTERS = "ཀཁྲི་། aéऄ字\0\r\U0001f600"
TEXT = st.text(LETTERS, max_size=12)


@pytest.mark.filterwarnings("ignore:skipped")
@settings(max_examples=40)
@given(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=10),
    st.sampled_from(METRICS),
    st.sampled_from([{}, {"cap": 1}, {"tie_break": "deletion"}, {"empty_references": "count"}]),
)
def test_small_calls_and_rates_equal_those_of_the_plain_table(pairs, metric, options):
    quick = pickle.loads(pickle.dumps(tibwer.Scorer(metric, **options)))
    plain = tibwer.Scorer(metric, backend="python", **options)
    hyps, refs = map(list, zip(*pairs, strict=True))
    assert quick(hyps, refs) == plain(hyps, refs)
    assert [quick.rate(*pair, -1) for pair in pairs] == [plain.rate(*pair, -1) for pair in pairs]


@pytest.mark.parametrize("metric", ["cer", "ser"])
def test_the_shortcut_leaves_bad_input_to_the_pipeline(metric):
    scorer = tibwer.Scorer(metric)
    shortcut = Shortcut.of(scorer.segmenter, Options())
    assert shortcut.rate("ཀ", "ཁ") == shortcut.result(["ཀ"], ("ཁ",), scorer.settings).micro == 1
    for bad in (None, b"a", ["a"], "a" * 2_000_001):
        assert shortcut.rate(bad, "a") is shortcut.rate("a", bad) is None
        assert shortcut.result([bad], ["a"], scorer.settings) is None
        assert shortcut.result(["a"], [bad], scorer.settings) is None
    assert shortcut.result(["a"], ["a", "b"], scorer.settings) is None


def test_other_options_and_subclasses_have_no_shortcut():
    characters = tibwer.make_segmenter("cer")
    assert Shortcut.of(characters, Options(normalize=True)) is None
    assert Shortcut.of(characters, Options(backend="python")) is None
    assert Shortcut.of(type("Own", (type(characters),), {})(), Options()) is None


def test_the_macro_rate_is_numpys_mean_to_the_last_digit():
    rng = random.Random(0)
    refs = ["a" * rng.randrange(1, 60) for _ in range(140)]
    for size in range(1, 140):
        result = tibwer.cer(["aab"] * size, refs[:size])
        assert result.macro == np.mean(result.rates)


def test_strings_that_outgrow_a_chunk_or_claim_to_be_equal():
    class Agreeable(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            return True

    refs = ["ab", "ཀ" * 70_000, Agreeable("ab"), *["abc"] * 1500]
    hyps = ["ab", "ཁ" + "ཀ" * 70_000, Agreeable("ba"), *["ac"] * 1500]
    assert tibwer.cer(hyps, refs, workers=1).counts.edits.tolist() == [0, 1, 2, *[1] * 1500]


def in_file(texts, path):
    lines = [f"{text}\r\n".encode() for text in texts]
    path.write_bytes(b"".join(lines))
    return Lines(OpenFile(str(path)), np.cumsum([0, *map(len, lines)]))


@pytest.mark.parametrize("metric", METRICS)
def test_blocks_of_a_file_count_as_their_strings(metric, tmp_path):
    rng = random.Random(1)
    texts = ["".join(rng.choices(LETTERS, k=rng.randrange(90))) for _ in range(40)] * 200
    hyps, refs, scorer = tuple(texts), tuple(texts[::-1]), tibwer.Scorer(metric)
    how = scorer.segmenter, partial(make_aligner, "fast", "insertion"), 1
    expected = count_texts(hyps, refs, *how).rows
    files = in_file(hyps, tmp_path / "hyps"), in_file(refs, tmp_path / "refs")
    assert np.array_equal(count_texts(*files, *how).rows, expected)


def test_a_block_that_is_cut_short_is_not_read_past_its_end():
    for tail in (b"\xe0", b"\xe0\xbd", b"\xf0\x9f", b"\xff"):
        codes, offsets = decode_lines("ཀ\n".encode() + tail)
        assert (codes.tolist(), offsets.tolist()) == ([0xF40], [0, 1])


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("reference", ["ཀ་ཁ" * 9000, tibwer.any_of(["ཀ་ཁ"], ["ཁ"])[0]], ids=len)
@pytest.mark.parametrize("workers", [1, 2])
def test_systems_scored_side_by_side_count_as_each_alone(reference, workers):
    rng = random.Random(5)

    def texts():  # short, so that many are repeated
        return ["".join(rng.choices("ཀཁ་ ", k=rng.randrange(5))) for _ in range(300)]

    references, systems = texts(), {str(k): texts() for k in range(40)}
    references[7] = reference
    for k, hyps in enumerate(systems.values()):
        hyps[7] = reference[k % 5 :] + "ག"
    experiment = tibwer.Experiment(systems, references, workers=workers)
    first = experiment.result("3", "cer")
    results = experiment.results("cer")
    assert results["3"] is first
    assert results == {name: tibwer.cer(hyps, references) for name, hyps in systems.items()}
