"""The routes that go around the pipeline give what it gives."""

import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer.model.lines import FileLines, OpenFile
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
@pytest.mark.parametrize("bad", [None, b"a", ["a"], "a" * 2_000_001], ids=type)
def test_a_small_call_refuses_what_a_large_one_does(metric, bad):
    scorer = tibwer.Scorer(metric)
    for pair in [(bad, "a"), ("a", bad)]:
        with pytest.raises((TypeError, ValueError), match=r"must be a string|over the limit"):
            scorer.rate(*pair)
        with pytest.raises((TypeError, ValueError), match=r"must be a string|over the limit"):
            scorer(*([text] for text in pair))


def test_a_subclass_of_a_compiled_segmenter_is_asked():
    class Folding(type(tibwer.make_segmenter("cer"))):
        def encode(self, texts):
            return super().encode([text.lower() for text in texts])

    scorer = tibwer.Scorer(Folding())
    assert scorer.rate("A", "a") == scorer(["A"] * 999, ["a"] * 999).micro == 0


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
    return FileLines(OpenFile(str(path)), np.cumsum([0, *map(len, lines)]))


@pytest.mark.parametrize("normalize", [None, "speech"])
@pytest.mark.parametrize("metric", METRICS)
def test_blocks_of_a_file_count_as_their_strings(metric, normalize, tmp_path):
    rng = random.Random(1)
    texts = ["".join(rng.choices(LETTERS, k=rng.randrange(90))) for _ in range(40)] * 200
    hyps, refs, scorer = (
        tuple(texts),
        tuple(texts[::-1]),
        tibwer.Scorer(metric, normalize=normalize, empty_references="count"),
    )
    files = in_file(hyps, tmp_path / "hyps"), in_file(refs, tmp_path / "refs")
    assert scorer(*files) == scorer(files[0], refs) == scorer(hyps, refs)


def test_a_block_that_is_cut_short_is_not_read_past_its_end():
    for tail in (b"\xe0", b"\xe0\xbd", b"\xf0\x9f", b"\xff"):
        codes, offsets = decode_lines("ཀ\n".encode() + tail)
        assert (codes.tolist(), offsets.tolist()) == ([0xF40], [0, 1])


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("reference", ["ཀ་ཁ" * 9000, tibwer.any_of(["ཀ་ཁ"], ["ཁ"])[0]], ids=type)
@pytest.mark.parametrize(("metric", "workers"), [("cer", 1), ("cer", 2), ("ser", 2)])
def test_systems_scored_side_by_side_count_as_each_alone(reference, metric, workers):
    rng = random.Random(5)

    def texts():  # short, so that many are repeated
        return ["".join(rng.choices("ཀཁ་ ", k=rng.randrange(5))) for _ in range(300)]

    references, systems = texts(), {str(k): texts() for k in range(40)}
    references[7] = reference
    for k, hyps in enumerate(systems.values()):
        hyps[7] = str(reference)[k % 5 :] + "ག"
    experiment = tibwer.Experiment(systems, references, workers=workers)
    first = experiment.result("3", metric)
    results = experiment.results(metric)
    assert results["3"] is first
    assert results == {
        name: tibwer.score(hyps, references, metric) for name, hyps in systems.items()
    }
