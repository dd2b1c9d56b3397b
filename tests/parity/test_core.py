"""Edits, rates and signatures against tibetan-wer and jiwer."""

import inspect
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer.text.segmenters import INVISIBLE

tibetan_wer = pytest.importorskip("tibetan_wer")

# Invisible characters end a syllable here and not there, so they have tests of their own.
TEXT = st.text("ཀཁི་༌།༈ \n\u0f73a", max_size=25)


@pytest.mark.parametrize("name", tibetan_wer.__all__)
def test_every_call_that_tibetan_wer_accepts_binds_alike(name):
    ours, theirs = getattr(tibwer, name), getattr(tibetan_wer, name)
    if name == "SYLLABLE_DELIMITERS":
        theirs += INVISIBLE
    if not callable(theirs):
        assert name == "__version__" or ours == theirs
        return
    named = [p for p in inspect.signature(theirs).parameters.values() if p.kind != p.VAR_KEYWORD]
    leading = list(inspect.signature(ours).parameters.values())[: len(named)]
    replaced = {"gemini-2.5-flash-lite": "gemini-3.5-flash-lite"}  # new accounts cannot use it
    assert [(p.name, p.kind, p.default) for p in leading] == [
        (p.name, p.kind, replaced.get(p.default, p.default)) for p in named
    ]


@settings(max_examples=500)
@given(st.text("abc", max_size=30), st.text("abc", max_size=30))
def test_the_plain_tables_edits(ref, hyp):
    assert tibwer.align(ref, hyp, "python") == tibetan_wer.align(ref, hyp, "python")


@given(TEXT, st.booleans(), st.booleans(), st.booleans())
def test_text_functions(text, first, second, third):
    for name in ("syllable_segment", "repetition_ratio", "is_degenerate"):
        assert getattr(tibwer, name)(text) == getattr(tibetan_wer, name)(text)
    arguments = text, "NFC", first, second, third
    assert tibwer.normalize(*arguments) == tibetan_wer.normalize(*arguments)


@given(*[st.text("ཀཁ་ \u200b\u2060\ufeff", max_size=25)] * 2)
def test_an_invisible_character_is_a_space_between_syllables_and_itself_in_cer(hyp, ref):
    hyps, refs = [hyp], [f"ཀ{ref}ཀ"]
    spaced = ([re.sub(f"[{INVISIBLE}]", " ", side[0])] for side in (hyps, refs))
    assert tibwer.ser(hyps, refs).micro == tibetan_wer.ser(*spaced)["micro_ser"]
    assert tibwer.cer(hyps, refs).micro == tibetan_wer.cer(hyps, refs)["micro_cer"]


@pytest.mark.parametrize("metric", ["cer", "ser"])
@pytest.mark.parametrize("detail", ["full", "rates"])
@given(pairs=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5), normalize=st.booleans())
def test_every_key_of_a_result(metric, detail, pairs, normalize):
    arguments = [p for p, _ in pairs], [r + "ཀ" for _, r in pairs], normalize, "auto", detail
    ours, theirs = getattr(tibwer, metric)(*arguments), getattr(tibetan_wer, metric)(*arguments)
    assert set(ours) == {*theirs, "signature"}
    np.testing.assert_array_equal(ours["per_utterance"], theirs.pop("per_utterance"))
    assert {key: ours[key] for key in theirs} == theirs


def test_whitespace_words_have_jiwers_rate(garchen):
    jiwer = pytest.importorskip("jiwer")
    texts = garchen["base_transcript"], garchen["uni"]
    hyps, refs = ([" ".join(tibwer.syllable_segment(text)) for text in side] for side in texts)
    assert tibwer.score(hyps, refs, "whitespace").micro == jiwer.wer(refs, hyps)
