"""The published rate, strict words, and the settings of every segmenter."""

import copy
import csv
import dataclasses
import json
import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer.cli import main
from tibwer.scoring.metrics import METRICS
from tibwer.scoring.options import Options, ScorerOptions

PIECES = [*"ངཔར་་་། -༢a\u200bཿ", "འི", "པོ", "ཀུ་མ", "སློབ་", "གྲྭ", "དགའ", "དག", "ཨ་པ", "བསྒྲུབས"]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=8)


def test_the_published_rates_of_all_systems(
    real_pack, garchen, garchen_expected, garchen_published
):
    assert len(garchen_published) == 18
    moved = []
    for name, published in garchen_published.items():
        result = tibwer.wer(garchen[name], garchen["uni"], dictionary=real_pack, published=True)
        assert result.micro == pytest.approx(float(published["micro_wer"]), abs=1e-12)
        assert result.macro == pytest.approx(float(published["macro_wer"]), abs=1e-12)
        for key in ("substitutions", "insertions", "deletions"):
            assert result[key] == garchen_expected[name]["wer"][key]
        default = tibwer.wer(garchen[name], garchen["uni"], dictionary=real_pack)
        moved.append(default.micro - result.micro)
    assert sorted(moved) == [*[0] * 17, pytest.approx(0.0002, abs=0.00005)]
    assert "metric:wer(botok=1.1.7,dictionary=6e1317f4d927)|" in result.signature


@pytest.mark.parametrize("settings", [{}, {"engine": "botok"}, {"cache": {}}])
@pytest.mark.parametrize(
    ("prediction", "reference", "rate"),
    [
        ("hello", "༡༩༥༩", 1),
        ("ལོ་༡༩", "ལོ་༢༥", 0.5),
        ("ལོ་༡ ༩", "ལོ་༡༩", 0.5),
        ("ལོ་ yes sir", "ལོ་ no sir", 0.5),
        ("ལོ་中", "ལོ་文", 0.5),
        ("ལོ་\u0f43", "ལོ་ༀ", 0.5),
        ("ལོ་།", "ལོ་༢", 0.5),
        ("ལོ་ yes  sir ", "ལོ་yes sir", 0),
        ("ལོ་༢༥་ལ", "ལོ་ ༢༥ ལ", 0),
        ("ལོ། །", "ལོ༔", 0),
    ],
)
@pytest.mark.filterwarnings("error::tibwer.ScoringWarning")
def test_numerals_and_foreign_text_are_compared_unless_the_published_rate_is_asked_for(
    settings, prediction, reference, rate
):
    assert tibwer.wer(prediction, reference, **settings).micro == rate
    assert tibwer.wer(prediction, reference, published=True, **settings).micro == 0
    assert tibwer.score(prediction, reference, "wer-published", **settings).micro == 0


def test_the_command_tells_the_published_rate_from_the_default(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("p.txt").write_text("ལོ་༡༩", "utf-8")
    Path("r.txt").write_text("ལོ་༢༥", "utf-8")

    def printed(*flags):
        assert main(["p.txt", "r.txt", "--metric", "wer,wer-published", *flags]) == 0
        return capsys.readouterr().out

    def rates(records):
        return {record["metric"]: float(record["micro"]) for record in records}

    headings = re.findall("(.*) over 1 sentence", printed("--per-sentence", "rows.csv"))
    assert headings == ["WER", "published WER"]
    expected = {"wer": 0.5, "wer-published": 0}
    assert rates(json.loads(printed("--json"))["results"]) == expected
    assert rates(csv.DictReader(printed("--format", "csv").splitlines())) == expected
    rows = csv.DictReader(Path("rows.csv").read_text("utf-8").splitlines())
    assert {row["metric"]: float(row["score"]) for row in rows} == expected


def test_the_keywords_of_a_scorer_are_its_options_and_the_settings_of_these_segmenters():
    classes = [getattr(tibwer, each.segmenter) for each in METRICS if each.contextual]
    settings = {field.name for each in classes for field in dataclasses.fields(each)}
    assert set(ScorerOptions.__annotations__) == settings | set(Options._fields)


def test_the_signature_says_whether_foreign_text_is_compared():
    default, published = (tibwer.wer("ང", "ང", published=each).signature for each in (False, True))
    assert default != published == default.replace(",foreign=text", "")


def test_an_old_caches_empty_tokens_serve_only_the_published_rate():
    for published, rate in [(False, 0.5), (True, 0)]:
        cache = {"ལོ་༡༩": ["ལོ་", ""], "ལོ་༢༥": ["ལོ་", ""]}  # as tibetan-wer leaves it
        with pytest.warns(tibwer.ScoringWarning, match="do not say"):
            assert tibwer.wer(*cache, cache=cache, published=published).micro == rate


@pytest.mark.parametrize("metric", ["wer-strict", "tagger"])
def test_every_delimiter_of_syllables_ends_one_in_a_word(metric):
    text = "ཀ".join(map(chr, range(0x10100)))
    [words] = tibwer.segment_all(text, metric)
    spelled = "".join(word[1:-1] if word.endswith("་") else f"་{word}" for word in words)
    assert spelled.split("་")[1:] == tibwer.syllable_segment(text)


@pytest.mark.parametrize("engine", ["auto", "botok"])
@pytest.mark.parametrize("mark", "\xad\u200b\u200c\u200e\u2060\ufeff")
def test_an_invisible_character_is_a_space_except_in_published_tokens(engine, mark):
    text = f"{mark}ངའི་{mark}སློབ་{mark}གྲྭ་{mark}༢"
    assert tibwer.word_segment(text, engine=engine) == ["ང", "འི་", "སློབ་གྲྭ་", "༢"]
    empty = tibwer.word_segment(text, engine=engine, published=True).count("")
    assert empty == (1 if mark in "\u200b\ufeff" else 5)


@pytest.mark.parametrize(
    ("prediction", "reference", "default", "strict"),
    [("ཡིན ང་", "ཡིན་ང་", 1, 0), ("ང་", "ངའི་", 1, 0.5)],
)
def test_strict_words_mend_botoks_faults(prediction, reference, default, strict):
    assert tibwer.wer(prediction, reference).micro == default
    assert tibwer.wer(prediction, reference, strict=True).micro == strict


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ངའི་སློབ་མར། ༢༥ OK", ["ང", "-འི་", "སློབ་མ", "-ར་", "༢༥", "OK"]),
        ("ང་འི་-འི", ["ང", "འི", "-འི"]),
        ("ཀུ་མ", ["ཀུ", "མ"]),
        ("ཁྱོད་པའི", ["ཁྱོད་པ", "-འི་"]),
        ("ཞོ་པ", ["ཞོ་པ"]),
        ("༢་པ a་པ", ["༢", "པ", "a", "པ"]),
    ],
)
def test_strict_words(text, words):
    assert tibwer.word_segment(text, strict=True) == words


@settings(max_examples=500)
@given(texts)
def test_strict_words_spell_the_syllables(text):
    syllables = []
    for word in tibwer.word_segment(text, strict=True):
        if word.endswith("་"):
            affix, *rest = word[1:-1].split("་")
            syllables[-1:] = [syllables[-1] + affix, *rest]
        else:
            syllables += word.split("་")
    assert syllables == tibwer.syllable_segment(text)


@settings(max_examples=500)
@given(texts, st.data())
def test_strict_wer_is_zero_exactly_when_ser_is(text, data):
    # Moving one boundary gives the near misses that two independent texts seldom are.
    at = data.draw(st.integers(0, len(text)))
    other = text[:at] + data.draw(st.sampled_from(["་", " ", "།", "་-", ""])) + text[at:]
    other = data.draw(st.just(other) | texts)
    pair = f"ཀ་{text}", f"ཀ་{other}"
    assert (tibwer.wer(*pair, strict=True).micro == 0) == (tibwer.ser(*pair).micro == 0)


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize("level", ["botok", "wer-published", "wer-strict"])
@given(prediction=texts, reference=texts)
def test_every_entry_point_sees_the_same_words(level, prediction, reference):
    options = {"empty_references": "count"}
    result = tibwer.wer(
        prediction,
        reference,
        strict=level == "wer-strict",
        published=level == "wer-published",
        **options,
    )
    hyps, refs = tibwer.segment_all(prediction, level), tibwer.segment_all(reference, level)
    again = tibwer.score_segments(hyps, refs, **options)
    ops = [edit.op for edit in tibwer.edit_operations(prediction, reference, level)]
    assert ["SID"[op] for op in tibwer.edit_table(prediction, reference, level).op] == ops
    for op, key in zip("SID", ("substitutions", "insertions", "deletions"), strict=True):
        assert result[key] == again[key] == ops.count(op)


def test_the_signature_follows_the_dictionarys_content(own_pack):
    before = tibwer.wer("ང", "ང", dictionary=own_pack).signature
    assert tibwer.wer("ང", "ང", dictionary=own_pack, engine="botok").signature == before
    assert tibwer.wer("ང", "ང", dictionary=own_pack, strict=True).signature != before
    (own_pack / "dictionary" / "words" / "more.tsv").write_text("ང་ང\n", "utf-8")
    assert tibwer.wer("ང", "ང", dictionary=own_pack).signature != before
    assert tibwer.word_segment("ང་ང", dictionary=own_pack) == ["ང་ང་"]


def test_a_loop_reuses_its_scorer_only_while_nothing_can_have_changed(
    own_pack, tmp_path, monkeypatch
):
    first = tibwer.wer("ང", "ང").settings
    assert tibwer.wer("ཀ", "ཁ").settings is first
    assert tibwer.wer("ང", "ང", cap=1).settings.cap == 1
    for spellings, rate in [("ཀ,ག", 1), ("ཀ,ཁ", 0)]:
        (tmp_path / "same.csv").write_text(spellings, "utf-8")
        assert tibwer.wer("ཀ", "ཁ", equivalents=str(tmp_path / "same.csv")).micro == rate
    for word, count in [("ཀ", 2), ("ང་ང", 1)]:
        (own_pack / "dictionary" / "words" / "more.tsv").write_text(word, "utf-8")
        assert len(tibwer.word_segment("ང་ང", dictionary=str(own_pack))) == count
    monkeypatch.setenv("TIBWER_DICTIONARY", str(own_pack))
    assert tibwer.wer("ང", "ང").settings != first


def test_no_texts():
    assert tibwer.segment_all([]) == []
    assert tibwer.segment_all(["", " "], "wer-strict") == [[], []]
    assert tibwer.wer("", "")["num_skipped"] == 1


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        ("Botok", {"engine": "fast"}),
        ("Botok", {"on_error": "ignore"}),
        ("Botok", {"strict": "no"}),
        ("Botok", {"strict": True, "engine": "botok"}),
        ("Botok", {"strict": True, "published": True}),
        ("Botok", {"published": "no"}),
        ("Botok", {"dictionary": {}}),
        ("Botok", {"tokenizer": "botok"}),
        ("Botok", {"tokenizer": type("WordTokenizer", (), {"tokenize": len})}),
        ("Botok", {"cache": True}),
        ("Botok", {"cache": ""}),
        ("Bert", {"max_syllables": 0}),
        ("Bert", {"model": len}),
        ("Bert", {"nlp": "name"}),
        ("Bert", {"nlp": len, "model": "other"}),
        ("Gemini", {"workers": 0}),
        ("Gemini", {"max_retries": 0}),
        ("Gemini", {"timeout": float("nan")}),
        ("Gemini", {"pause": -1}),
        ("Gemini", {"max_repetition_ratio": "10"}),
        ("Gemini", {"repetition_window": 2.5}),
        ("Gemini", {"client": "key"}),
    ],
)
def test_a_wrong_setting_is_named_at_once(kind, wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        getattr(tibwer, f"{kind}Segmenter")(**wrong)


@pytest.mark.parametrize("function", ["word_segment", "bert_segment", "gemini_segment"])
def test_only_a_string_is_segmented(function):
    with pytest.raises(TypeError, match="must be a string"):
        getattr(tibwer, function)(["ཀ"])


def test_a_used_segmenter_pickles_as_its_settings(small_pack, tmp_path):
    segmenter = tibwer.BotokSegmenter(strict=True, dictionary=small_pack, cache=tmp_path / "c")
    words = segmenter.segment("ངའི")
    pickled = pickle.dumps(segmenter)
    assert len(pickled) < 1000
    loaded = pickle.loads(pickled)
    assert (loaded.segment("ངའི"), loaded.cache) == (words, segmenter.cache)
    assert pickle.loads(pickle.dumps(tibwer.BotokSegmenter(cache={}))).cache is None


@pytest.mark.parametrize(
    ("kind", "name", "own"),
    [
        ("Botok", "tokenizer", SimpleNamespace(tokenize=len)),
        ("Bert", "nlp", len),
        ("Gemini", "client", SimpleNamespace(models=None)),
    ],
)
def test_the_users_object_is_shared_by_copies_and_never_lost_in_a_pickle(kind, name, own):
    segmenter = getattr(tibwer, f"{kind}Segmenter")(cache={}, **{name: own})
    for duplicate in (copy.copy(segmenter), copy.deepcopy(segmenter)):
        assert getattr(duplicate, name) is own
        assert duplicate.cache is segmenter.cache
    with pytest.raises(TypeError, match=f"{name}="):
        pickle.dumps(segmenter)


def test_a_function_that_always_fails_gets_one_warning():
    with pytest.warns(tibwer.ScoringWarning, match='4 of 4 texts.*ཀ་ག.*"word"') as caught:
        result = tibwer.bert_wer(["ཀ་ག", "ཀ"], ["ཀ་ཁ", "ཀ"], nlp=lambda text: text.split("་"))
    assert [warning.filename for warning in caught] == [__file__]
    assert result["num_segmentation_fallbacks"] == 4


@pytest.mark.parametrize("settings", [{}, {"engine": "botok"}, {"cache": {}}])
def test_botoks_own_fallbacks_are_counted_without_a_warning(settings):
    with warnings.catch_warnings(action="error"):
        assert tibwer.wer("། པ", "པ", **settings)["num_segmentation_fallbacks"] == 1


def test_scoring_from_a_cached_lexicon_loads_no_heavy_library():
    code = (
        "import sys, tibwer; tibwer.BertSegmenter(), tibwer.GeminiSegmenter();"
        "tibwer.wer('ང', 'ང');"
        "print(*{'botok', 'torch', 'transformers', 'google.genai', 'pooch'} & set(sys.modules))"
    )
    runs = [
        subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], timeout=120)
        for _ in range(2)
    ]
    assert [run.split() for run in runs] == [[b"botok"], []]


@pytest.mark.parametrize(
    ("module", "call", "extra"),
    [
        ("torch", "bert_segment", "bert"),
        ("google.genai", "gemini_segment", "gemini"),
        ("pyewts", "from_wylie", "wylie"),
    ],
)
def test_a_missing_extra_is_named(module, call, extra):
    code = f"import sys; sys.modules[{module!r}] = None; import tibwer_segment as s; s.{call}('ka')"
    run = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        errors="replace",
        encoding="utf-8",
        timeout=120,
    )
    assert f"tibwer-segment[{extra}]" in run.stderr.splitlines()[-1]


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
def test_the_bdrc_preset_gives_the_leaderboards_figures(data):
    with open(data / "ocr" / "engines.jsonl", encoding="utf-8") as file:
        pages = [json.loads(line) for line in file]
    expected = json.loads((data / "ocr" / "engines-bdrc-expected.json").read_text("utf-8"))
    assert len(expected) == 22
    references = [page["reference"] for page in pages]
    for name, rate in expected.items():
        outputs = [page.get(name) or "" for page in pages]
        result = tibwer.cer(outputs, references, normalize="bdrc", cap=1)
        assert result.macro == pytest.approx(rate, abs=1e-12), name
