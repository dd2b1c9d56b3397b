"""Word segmentation beside tibetan-wer itself."""

import inspect
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

import tibwer

tibetan_wer = pytest.importorskip("tibetan_wer")
pytest.importorskip("tibwer_segment")

FUNCTIONS = "wer botok_wer bert_wer gemini_wer word_segment bert_segment gemini_segment segment_all"
TOTALS = "micro_wer macro_wer substitutions insertions deletions num_scored num_skipped"
PREDICTIONS = ["ཀ་ཁ་ག། ང་ཅ", " ཀ་ཀ ", "", "ཀ་" * 30]
REFERENCES = ["ཀ་ག། ང་ཆ་ཇ", "ཀ་ཁ", "ཀ", "ཀ་ཁ"]


@pytest.mark.parametrize("name", FUNCTIONS.split())
def test_arguments_keep_their_names_order_and_defaults(name):
    def positional(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    closed, current = ("model", "gemini-2.5-flash-lite"), ("model", tibwer.GeminiSegmenter.model)
    expected = [current if each == closed else each for each in positional(tibetan_wer)]
    assert positional(tibwer) == expected


def assert_same(name, **settings):
    ours, theirs = (
        getattr(module, name)(PREDICTIONS, REFERENCES, **settings)
        for module in (tibwer, tibetan_wer)
    )
    for key in [*TOTALS.split(), "num_segmentation_fallbacks"]:
        assert ours[key] == pytest.approx(theirs[key]), key


@pytest.mark.parametrize("max_syllables", [None, 1, 2, 3])
def test_a_stand_in_pipeline(max_syllables):
    def nlp(text):
        return [{"word": text[start : start + 3]} for start in range(0, len(text), 3)]

    assert_same("bert_wer", nlp=nlp, max_syllables=max_syllables)


@pytest.mark.filterwarnings("ignore:the repetition filter")
@pytest.mark.parametrize("mark", ["|", " | ", " ", "\n"])
def test_a_stand_in_client(mark):
    def generate_content(model, contents, config):
        return SimpleNamespace(text=contents.rpartition("Text: ")[2].replace("་", f"་{mark}"))

    client = SimpleNamespace(models=SimpleNamespace(generate_content=generate_content))
    assert_same("gemini_wer", client=client, workers=8)


def test_botok_tokens_and_fallbacks(data, garchen, tmp_path, monkeypatch):
    # tibetan-wer reads the dictionary from the home folder, and downloads it if it is not there.
    pack = tmp_path / "Documents" / "pybo" / "dialect_packs" / "general"
    shutil.copytree(data / "botok-pack" / "general", pack)
    texts = [*garchen["base_transcript"][:200], "༢་པ་", "་ ཀ", "ཀུ་མ", "ཡིན ང ལ ག ཁ", " ", "\u0fff"]
    code = "import json, tibetan_wer as t; print(json.dumps(t.segment_all(json.loads(input()))))"
    output = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", code],
        input=json.dumps(texts).encode(),
        env={**os.environ, "HOME": str(tmp_path), "USERPROFILE": str(tmp_path)},
        timeout=600,
    )
    monkeypatch.setenv("TIBWER_CACHE", str(tmp_path / "cache"))
    assert tibwer.segment_all(texts, dictionary=pack, published=True) == json.loads(output)
