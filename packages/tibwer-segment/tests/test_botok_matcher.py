"""The compiled matcher against botok itself."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from types import SimpleNamespace

import pytest
from awkward_texts import awkward_texts, entries
from test_dictionary_entries import assert_as_in_botoks_trie

import tibwer
from tibwer_segment import SegmentationError
from tibwer_segment.lexicon import FOREIGN, INVISIBLE

ENGINES = ["auto", "botok"]


def assert_as_botok(texts, pack):
    # The default differs from the published tokens only in texts with such characters.
    mixed = [text for text in texts if FOREIGN.search(text) or INVISIBLE.search(text)]
    for published, some in [(True, texts), (False, mixed)]:
        settings = {"dictionary": pack, "published": published}
        matcher = tibwer.BotokSegmenter(**settings)
        assert matcher.parallel, "the matcher is not in use"
        expected = tibwer.BotokSegmenter(**settings, engine="botok").segment_many(some)
        for text, ours, theirs in zip(some, matcher.segment_many(some), expected, strict=True):
            assert ours == theirs, text
        units = matcher.encode(some)
        tokens = [token for each in expected for token in each.tokens]
        assert list(map(units.decode, units.ids.tolist())) == tokens
        assert len(set(units.ids.tolist())) == len(set(tokens))
        assert units.fallbacks.tolist() == [each.fallback for each in expected]
    plain = sorted(set(texts) - set(mixed))
    assert tibwer.segment_all(plain, dictionary=pack) == tibwer.segment_all(
        plain, dictionary=pack, published=True
    )


def test_awkward_strings_with_a_small_dictionary(small_pack):
    assert_as_botok(awkward_texts(entries(small_pack), 4000, seed=1), small_pack)


def test_every_short_string_of_the_characters_that_shift_chunks(small_pack):
    assert_as_botok(["".join(text) for text in product("ངག་ ཿ", repeat=5)], small_pack)


def test_words_whose_chunks_overlap_or_leave_gaps(small_pack):
    starts = ["", "་ ", "་་ ", "་་་ ", "ཿ་ ", "ང ང ང ", "ཡིན ང ལ "]
    words = ["ང ག ག", "ང ག ང", "ང ག ངར", "ང ཀ ཀའི", "ང་ངར", "པ་ངར", "ང་པར", "ང ག པས", "ག ཁ"]
    ends = ["", "་", "་པ", "།", "་ཡིན་ཡིན་ཡིན"]
    assert_as_botok(["".join(parts) for parts in product(starts, words, ends)], small_pack)


def test_every_class_of_character(small_pack):
    codes = [*range(0x0F00, 0x1000), *range(0x1FFE, 0x2030), *range(0, 0x10100, 509), 0x10FFFF]
    assert_as_botok([f"ང{chr(code)}་པ་ལ{chr(code)}" for code in codes], small_pack)


def test_a_share_of_real_and_awkward_texts_with_the_real_dictionary(real_pack, data):
    with open(data / "asr" / "garchen.csv", encoding="utf-8", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    with open(data / "ocr" / "pages.jsonl", encoding="utf-8") as file:
        pages = [json.loads(line)["ocr"] for line in file]
    rng = random.Random(2)
    awkward = awkward_texts(entries(real_pack), 1500, seed=2)
    assert_as_botok(rng.sample(cells, 600) + rng.sample(pages, 10) + awkward, real_pack)
    assert_as_in_botoks_trie(real_pack)  # here, where botok has just built that trie


@pytest.mark.parametrize("engine", ENGINES)
def test_a_text_on_which_botok_raises_is_a_counted_fallback(engine):
    result = tibwer.wer(["༢་པ་", "ང", "༢་པ་"], ["༢་བ", "ང", "ང"], engine=engine)
    assert result["num_segmentation_fallbacks"] == 3
    assert result["per_utterance"].tolist() == [0.5, 0, 2]
    assert tibwer.reset_fallback_counts() == {"botok": 3}
    assert tibwer.fallback_counts() == {}
    with pytest.raises(SegmentationError, match=r"༢་པ་.*strict=True"):
        tibwer.wer(["ང", "༢་པ་"], ["ང", "ང"], on_error="raise", engine=engine)


@pytest.mark.filterwarnings("error")
def test_botok_runs_in_threads_without_mixing_texts_or_warning(small_pack):
    texts = [*awkward_texts(entries(small_pack), 300, seed=3), "\u0f43་ང"]
    expected = tibwer.segment_all(texts)
    assert tibwer.segment_all(texts, workers=4, engine="botok") == expected
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: tibwer.segment_all(texts, engine="botok"), range(4))
        assert list(runs) == [expected] * 4


@pytest.mark.parametrize("strict", [False, True])
def test_threads_and_batches_do_not_change_the_result(small_pack, strict):
    texts = awkward_texts(entries(small_pack), 30_000, seed=4)
    options = {"strict": strict, "empty_references": "count"}
    one = tibwer.wer(texts, texts[::-1], cache={}, **options)
    many = tibwer.wer(texts, texts[::-1], workers=4, **options)
    assert many.summary() == one.summary()
    assert list(many["per_sentence"]) == list(one["per_sentence"])


@pytest.mark.parametrize("strict", [False, True])
def test_the_longest_texts(strict):
    assert tibwer.word_segment("ཀ" * 2_000_000, strict=strict)[0].rstrip("་") == "ཀ" * 2_000_000
    assert len(tibwer.word_segment("ངར་" * 600_000, strict=strict)) == 1_200_000


def test_a_dictionary_in_which_most_ragged_chunks_are_words(own_pack):
    syllables = ["".join(letters) for n in (1, 2, 3) for letters in product("ངགར", repeat=n)]
    words = [f"{first}་{last}" for first in syllables for last in ("ང", "ག", "ག་ང")]
    write(own_pack, "dictionary/words/dense.tsv", "\n".join(words[::2]))
    rng = random.Random(7)
    pieces = ["ང", "ག", "ངར", "གར", "པ", " ", " ", "་", "་", "ཿ"]
    starts = ["", "་ ", "་་ ", "་་་ ", "་་་་ "]
    texts = [rng.choice(starts) + "".join(rng.choices(pieces, k=12)) for _ in range(2000)]
    assert_as_botok(texts, own_pack)


def write(pack, name, content):
    (pack / name).parent.mkdir(parents=True, exist_ok=True)
    (pack / name).write_text(content, "utf-8")


def test_a_merge_rule_runs_botok_itself(own_pack):
    write(own_pack, "adjustments/rules/a.tsv", '[text="མི་"] [text="ཆུ་"]\t1\t+\t[pos="NOUN"]\n')
    assert tibwer.word_segment("མི་ཆུ་ལ་", dictionary=own_pack) == ["མི་ཆུ་", "ལ་"]
    assert tibwer.word_segment("མི་ཆུ་ལ་", dictionary=own_pack, strict=True) == ["མི", "ཆུ", "ལ"]


def test_a_relabelling_rule_that_changes_a_token_runs_botok_itself(own_pack):
    write(own_pack, "adjustments/rules/a.tsv", '[text="མི་"]\t1\t=\t[affix_host="True"]\n')
    assert tibwer.word_segment("མི་ལ་", dictionary=own_pack) == ["མི", "ལ་"]


def test_added_and_removed_words_stay_in_the_matcher(own_pack):
    write(own_pack, "adjustments/rules/a.tsv", '[text="མི་"]\t1\t=\t[pos="NOUN"]\n')
    write(own_pack, "adjustments/remove/a.tsv", "སློབ་གྲྭ\nཀ\nཨ་པ\n")
    write(own_pack, "adjustments/words/a.tsv", "མི་ཆུ\n")
    assert tibwer.word_segment("མི་ཆུ་ཨ་པ།", dictionary=own_pack) == ["མི་ཆུ་", "ཨ་པ་", ""]
    assert_as_botok(awkward_texts(entries(own_pack), 1000, seed=5), own_pack)


@pytest.mark.parametrize("token", [dict, SimpleNamespace])
def test_a_stand_in_tokenizer_needs_no_dictionary(token, monkeypatch):
    monkeypatch.setenv("TIBWER_DICTIONARY", "absent")
    tokenizer = SimpleNamespace(tokenize=lambda text: [token(text_cleaned=c) for c in text])
    assert tibwer.word_segment(" ཀཁ ", tokenizer) == ["ཀ", "ཁ"]
    broken = SimpleNamespace(tokenize=lambda text: 1 / 0)
    with pytest.warns(tibwer.ScoringWarning, match="1 of 1 texts.*ZeroDivisionError"):
        assert tibwer.word_segment("ཀ་ཁ།", broken) == ["ཀ", "ཁ"]
    with pytest.raises(ZeroDivisionError):
        tibwer.word_segment("ཀ་ཁ།", broken, "raise")


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_botoks_own_tokenizer_is_signed_with_its_dictionary(own_pack):
    import botok

    (own_pack / "adjustments").mkdir()
    tokenizer = botok.WordTokenizer(config=botok.Config.from_path(own_pack))
    result = tibwer.wer("ང་", "ངའི་", tokenizer=tokenizer)
    assert result.micro == 1
    assert tibwer.wer("ལོ་༡༩", "ལོ་༢༥", tokenizer=tokenizer).micro == 0.5
    assert (
        tibwer.BotokSegmenter(dictionary=own_pack).describe().partition(",")[2] in result.signature
    )
