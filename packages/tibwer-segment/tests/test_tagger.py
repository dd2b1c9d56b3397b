"""The tagger: the rules of strict words, its spans, its model files and its settings."""

import hashlib
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tibwer
from tibwer_segment import TaggerSegmenter
from tibwer_segment.tagger import SHIPPED

MODEL = SHIPPED / "classical-1.npz"
TAGGER = TaggerSegmenter()

COMMON = ["བླ", "མ", "མའི", "པ", "པས", "པར", "ས", "ར", "འི", "-འི", "རྒྱལ", "པོ", "པོའོ", "ནའང"]
ODD = ["༢༥", "༢༥ར", "ok", "okའི", "😀", "\ud800", "\0", "ི", "ཧཱུྃ", "བསྒྲུབསསྒྲུབས", "\u200b"]
letters = st.text(st.characters(min_codepoint=0x0F35, max_codepoint=0x0FBC), min_size=1, max_size=9)
syllables = st.lists(st.sampled_from(COMMON) | st.sampled_from(ODD) | letters, max_size=12)
gaps = st.sampled_from(["་", "་", " ", "། །", "༌", "\n", "་ ", "༔", "\u3000"])


@st.composite
def texts(draw):
    return "".join(syllable + draw(gaps) for syllable in draw(syllables))[
        : draw(st.integers(0, 99))
    ]


def is_affix(word):
    return word.endswith("་")


@pytest.mark.parametrize(
    "words",
    [
        "རྒྱལ་པོ -ས་ བླ་མ ལ ཕྱག འཚལ ལོ",
        "སངས་རྒྱས ཀྱི བསྟན་པ -འི་ སྙིང་པོ",
        "དེ བདེན་པ -འོ་",
        "ཕྱོགས གང ན -འང་ མེད",
        "ཁྱིམ་བདག གམ བྲམ་ཟེ -འམ་ རྒྱལ་པོ",
        "སེམས་ཅན ཐམས་ཅད བདེ་བ -ར་ གྱུར ཅིག",
        "ལོ ༢༠༢༥ པ ལ OK ཟེར",
    ],
)
def test_words_are_joined_and_affixes_cut(words):
    text = words.replace(" -", "").replace("་ ", " ").removesuffix("་").replace(" ", "་")
    assert TAGGER.segment(text) == words.split()


@given(texts())
def test_the_words_give_back_the_syllables(text):
    """So two texts have the same words only if they have the same syllables."""
    found = []
    for word in TAGGER.segment(text):
        if is_affix(word):
            found[-1] += word[1:-1]
        else:
            found += word.split("་")
    assert found == tibwer.syllable_segment(text)


@given(texts())
def test_punctuation_and_spaces_change_nothing(text):
    assert TAGGER.segment(text) == TAGGER.segment(" ".join(tibwer.syllable_segment(text)))


@given(st.lists(texts(), max_size=5))
def test_a_text_is_cut_the_same_beside_others(batch):
    assert tibwer.segment_all(batch, "tagger") == [TAGGER.segment(text) for text in batch]


def test_a_loop_is_not_charged_as_one_word():
    assert tibwer.tagger_wer("ལ་" + "ཀ་" * 100, "ལ")["insertions"] == 100


@pytest.mark.parametrize(
    ("prediction", "reference", "edits"),
    [
        ("ལོ་༡༩", "ལོ་༢༥", 1),
        ("ཁོ་ yes ཟེར", "ཁོ་ no ཟེར", 1),
        ("བླ་མ་ཞལ", "བླ་མའི་ཞལ", 1),
        ("ང་ -འི་ཕ", "ངའི་ཕ", 1),
        ("༄༅། །བླ མ", "བླ་མ།", 0),
    ],
)
def test_what_counts_as_an_error(prediction, reference, edits):
    result = tibwer.tagger_wer(prediction, reference)
    assert result["substitutions"] + result["insertions"] + result["deletions"] == edits


@pytest.mark.parametrize("cached", [False, True])
@given(batch=st.lists(texts(), max_size=3))
def test_each_span_holds_its_word(cached, batch):
    tagger = TaggerSegmenter(cache={} if cached else None)
    units = tagger.encode(batch)
    spans = tagger.spans(batch, units)
    assert spans.shape == (len(units.ids), 2)
    for text, start, stop in zip(batch, units.offsets, units.offsets[1:], strict=False):
        assert np.all(np.diff(spans[start:stop].ravel()) >= 0)
        for number, (first, last) in zip(units.ids[start:stop], spans[start:stop], strict=True):
            word = units.decode(number)
            held = "་".join(tibwer.syllable_segment(text[first:last]))
            assert held == (word[1:-1] if is_affix(word) else word)
            assert (text[first], text[last - 1]) == (held[0], held[-1])


def test_words_put_in_a_cache_are_found_in_the_text():
    tagger, text = TaggerSegmenter(cache={"བླ་མ": ["བླ", "མ"]}), ["བླ་མ"]
    with pytest.warns(tibwer.ScoringWarning):
        units = tagger.encode(text)
    assert tagger.spans(text, units).tolist() == [[0, 2], [3, 4]]


def test_threads_caches_and_pickles_give_the_same_result(tmp_path):
    references = [f"བླ་མའི་ཞལ་ནས་{k}་གསུངས་སོ་" * 40 for k in range(600)]
    predictions = [text.replace("འི", "", k % 3) for k, text in enumerate(references)]
    result = tibwer.tagger_wer(predictions, references, workers=1)
    assert result["deletions"] == 600
    for other in (
        tibwer.tagger_wer(predictions, references, workers=3),
        tibwer.tagger_wer(predictions, references, cache=tmp_path / "words.sqlite"),
        tibwer.score(predictions, references, pickle.loads(pickle.dumps(TAGGER))),
    ):
        assert other.summary() == result.summary()


def test_the_signature_names_a_model_that_never_changes():
    digits = hashlib.sha256(MODEL.read_bytes()).hexdigest()[:12]
    assert digits == "925112ffe110", "published rates name this file; give a new model a new name"
    assert f"tagger(model=classical-1,sha256={digits})" in tibwer.tagger_wer("ཀ", "ཀ").signature


def test_the_model_is_small_and_ships_with_its_credit():
    assert MODEL.stat().st_size < 2_000_000
    notice = (SHIPPED / "NOTICE").read_text("utf-8")
    assert all(name in notice for name in ("CC BY 4.0", "Garrett", "Faggionato"))


def changed_model(path, **changes):
    with np.load(MODEL) as arrays:
        np.savez(path, **{name: changes.get(name, np.copy)(arrays[name]) for name in arrays})
    return path


def test_a_model_file_is_known_by_its_hash_and_read_again_when_replaced(tmp_path):
    path = changed_model(tmp_path / "own.npz")
    digits = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    assert TaggerSegmenter(model=path).describe() == f"tagger(sha256={digits})"
    assert TaggerSegmenter(model=str(path)).segment("བླ་མ") == ["བླ་མ"]
    changed_model(path, output=np.zeros_like, memory=np.zeros_like)
    assert TaggerSegmenter(model=path).segment("བླ་མ") == ["བླ", "མ"]


@pytest.mark.parametrize("name", ["keys", "rows", "network", "output", "memory"])
def test_arrays_that_do_not_fit_are_refused(name, tmp_path):
    path = changed_model(tmp_path / "own.npz", **{name: lambda array: array[:-1]})
    with pytest.raises(ValueError, match=r"own\.npz is not a model"):
        TaggerSegmenter(model=path).prepare()


@pytest.mark.parametrize("length", [0, 100, -100])
def test_a_file_cut_short_is_refused(length, tmp_path):
    (tmp_path / "own.npz").write_bytes(MODEL.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"own\.npz is not a model"):
        tibwer.tagger_wer("ཀ", "ཀ", model=tmp_path / "own.npz")


def test_an_unknown_model_is_told_the_names():
    with pytest.raises(FileNotFoundError, match=r"'classical'.*takes classical-1"):
        tibwer.tagger_wer("ཀ", "ཀ", model="classical")
    with pytest.raises(TypeError, match="model must be a name"):
        TaggerSegmenter(model=1)


def test_the_command_needs_no_dictionary_network_or_large_library(examples, tmp_path, monkeypatch):
    monkeypatch.delenv("TIBWER_DICTIONARY")
    code = (
        "import runpy, sys;"
        "sys.modules.update(dict.fromkeys(['botok', 'torch', 'pooch']));"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event));"
        "runpy.run_module('tibwer', run_name='__main__')"
    )
    files = [examples / "predictions.txt", examples / "references.txt"]
    command = [sys.executable, "-c", code, *files, "--metric", "tagger"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert "tagger WER" in done.stdout
    assert not any(tmp_path.iterdir())  # which holds the home and the cache
