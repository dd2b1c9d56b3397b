import pytest

from tibwer import align_words, score_corpus

CORPUS = [
    ("drops", ("the", "old", "yak", "sleeps"), ("the", "yak", "slept")),
    ("adds", ("tea",), ("tea", "with", "salt")),
    ("exact", ("cold", "wind"), ("cold", "wind")),
]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "operations", "wer"),
    [
        pytest.param("the old yak sleeps", "the yak slept", "MDMS", 0.5, id="mixed"),
        pytest.param("cold wind", "cold wind", "MM", 0, id="identical"),
        pytest.param("cold wind", "cold north wind", "MIM", 0.5, id="insertion"),
        pytest.param("cold north wind", "cold wind", "MDM", 1 / 3, id="deletion"),
        pytest.param("cold wind", "cold rain", "MS", 0.5, id="substitution"),
        pytest.param("cold wind", "", "DD", 1, id="no hypothesis"),
        pytest.param("", "wind", "I", None, id="no reference"),
        pytest.param("", "", "", None, id="nothing"),
        pytest.param("tea", "tea with salt", "MII", 2, id="above one"),
        pytest.param("a b", "b a", "SS", 1, id="the diagonal wins a tie"),
        pytest.param("a b a", "b a b", "IMMD", 2 / 3, id="then a deletion"),
        pytest.param(" a\u200cb\tc ", "ab c,", "SS", 1, id="joiners and punctuation count"),
    ],
)
def test_rows_counts_and_rate(reference, hypothesis, operations, wer):
    reference, hypothesis = reference.split(), hypothesis.split()
    result = align_words(reference, hypothesis)
    rows = result.pop("alignment")
    assert "".join(row["op"] for row in rows) == operations
    assert [row["reference"] for row in rows if row["reference"] is not None] == reference
    assert [row["hypothesis"] for row in rows if row["hypothesis"] is not None] == hypothesis
    assert result == {
        "reference_words": len(reference),
        "hypothesis_words": len(hypothesis),
        "counts": {op: operations.count(op) for op in "MSDI"},
        "errors": len(operations.replace("M", "")),
        "wer": wer,
    }


def test_micro_weighs_words_and_macro_weighs_utterances():
    corpus = score_corpus(iter(CORPUS))
    assert (corpus["total_errors"], corpus["total_reference_words"]) == (4, 7)
    assert corpus["micro_wer"] == 4 / 7
    assert corpus["macro_utterance_wer"] == pytest.approx(5 / 6)
    assert corpus["utterances"][1] == {"utterance_id": "adds", **align_words(*CORPUS[1][1:])}


@pytest.mark.parametrize("words", ["tea", ("",), ("two words",), [1], iter(["tea"]), None])
def test_only_a_list_of_words_is_aligned(words):
    with pytest.raises(ValueError, match="reference"):
        align_words(words, ["tea"])
    with pytest.raises(ValueError, match="hypothesis"):
        align_words(["tea"], words)


@pytest.mark.parametrize("pairs", [(), [*CORPUS, ("silence", (), ("tea",))]])
def test_a_corpus_needs_utterances_with_references(pairs):
    with pytest.raises(ValueError, match="empty"):
        score_corpus(pairs)
