"""Where the words of each segmenter stand in the text."""

import re
from itertools import pairwise, product
from types import SimpleNamespace

import pytest
from awkward_texts import awkward_texts, entries
from hypothesis import given
from hypothesis import strategies as st
from word_cuts import cuts

import tibwer

SETTINGS = [{}, {"cache": {}}, {"engine": "botok"}, {"engine": "botok", "cache": {}}]
PIECES = ["ང", "ངའི", "ཁྱོད་པའི", "སློབ་གྲྭ", "སློབ་མར", "ཀུ", "པ", "ཡིན", "བསྒྲུབས་ད", "༢༥", "OK", "ཧཱུྃཿ"]
JOINS = ["་", "་", "༌", "་ ", "། ", "། །", "་་", "༔\n"]
tidy_texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(JOINS)), max_size=6).map(
    lambda pairs: " " + "".join(map("".join, pairs)) + "ཡིན"
)


def letters(text):
    return re.sub(r"[\s་༌\u200b\ufeff]", "", text)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" ངའི་སློབ་གྲྭ། །༢༥་ OK", ["ང", "འི་", "སློབ་གྲྭ", "། །", "༢༥", "OK"]),
        ("ཁྱོད་པའི༌་ཡིན ང", ["ཁྱོད་པ", "འི༌", "ཡིན ང"]),
        ("ང་ཀུ་མ", ["ང་", "ཀུ་"]),  # botok loses the last syllable,
        ("་ ད་ཁྱོད་", ["ད་", "ཁྱོད་"]),  # repeats a letter,
        ("༢་པ་", ["༢", "པ"]),  # and raises
        ("་", ["་"]),
        (" ", []),
    ],
)
def test_botoks_words(settings, text, expected):
    assert [cut for _, cut in cuts(tibwer.BotokSegmenter(**settings), [text])] == expected


@pytest.mark.parametrize("cache", [None, {}])
def test_strict_words(cache):
    found = cuts(tibwer.BotokSegmenter(strict=True, cache=cache), ["༄ ངའི་སློབ གྲྭ་། ༢༥", "", "ང"])
    assert [cut for _, cut in found] == ["ང", "འི་", "སློབ གྲྭ", "༢༥", "ང"]


@given(st.lists(tidy_texts, max_size=3))
def test_a_span_holds_its_tokens_letters_whatever_the_engine(texts):
    found = cuts(tibwer.BotokSegmenter(), texts)
    for word, cut in found:
        assert letters(cut) == letters(word) if word else cut and not re.search("[ཀ-ྼ]", cut)
    for settings in SETTINGS[1:]:
        assert cuts(tibwer.BotokSegmenter(**settings), texts) == found


def test_awkward_texts_have_spans_in_order(small_pack):
    texts = awkward_texts(entries(small_pack), 1500, seed=8)
    texts += map("".join, product("ངག་ ཿ", repeat=4))
    for word, cut in cuts(tibwer.BotokSegmenter(strict=True), texts):
        bare = word[1:] if word.endswith("་") else word
        assert "".join(tibwer.syllable_segment(cut)) == bare.replace("་", "")
    found = cuts(tibwer.BotokSegmenter(), texts)
    assert cuts(tibwer.BotokSegmenter(cache={}), texts) == found
    assert len(cuts(tibwer.BotokSegmenter(engine="botok"), texts)) == len(found)
    # Only where botok repeats or drops letters can a span differ from its word.
    assert sum(letters(cut) != letters(word) for word, cut in found if word) < len(found) / 20


def test_a_merge_rule_and_a_stand_in_tokenizer(own_pack):
    (own_pack / "adjustments" / "rules").mkdir(parents=True)
    rule = '[text="མི་"] [text="ཆུ་"]\t1\t+\t[pos="NOUN"]\n'
    (own_pack / "adjustments" / "rules" / "a.tsv").write_text(rule, "utf-8")
    merging = tibwer.BotokSegmenter(dictionary=own_pack)
    assert cuts(merging, ["མི་ཆུ་། ལ"]) == [("མི་ཆུ་", "མི་ཆུ་"), ("", "།"), ("ལ་", "ལ")]
    tokens = [{"text_cleaned": word} for word in ("མི་", "", "ལ་")]
    stand_in = tibwer.BotokSegmenter(tokenizer=SimpleNamespace(tokenize=lambda text: tokens))
    assert [cut for _, cut in cuts(stand_in, ["མི ༢་ལ"])] == ["མི", "", "ལ"]


def test_words_that_the_user_put_in_the_cache():
    with pytest.warns(tibwer.ScoringWarning, match="do not say"):
        found = cuts(tibwer.BotokSegmenter(cache={"ང་ལ་མི": ["ང་ལ་", "མི་"]}), ["ང་ལ་མི"])
    assert [cut for _, cut in found] == ["ང་ལ་", "མི"]


@given(st.text("ཀཁི་། \n#a༢"), st.data())
def test_words_cut_from_the_text_are_found_where_they_were_cut(text, data):
    starts = data.draw(st.sets(st.integers(0, len(text))))
    edges = list(pairwise(sorted({0, len(text), *starts})))

    def nlp(part):
        return [{"start": start, "end": end} for start, end in edges]

    expected = [word for start, end in edges if (word := text[start:end].strip())]
    assert cuts(tibwer.BertSegmenter(nlp=nlp), [text]) == [(word, word) for word in expected]
