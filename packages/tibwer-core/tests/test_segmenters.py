import pickle
import random
import re
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tibwer

TEXT = st.text("ཀཁྱིཿ་༌།༄༔ༀ༡࿒ \n\u3000\u3001\u200b\0aZ9é\U0001f600\ud800", max_size=40)
RULES = {
    "ser": re.compile(rf"[^\s{tibwer.SYLLABLE_DELIMITERS}]+").findall,
    "whitespace": str.split,
    "stack": re.compile(r"(?s).[ྱི]*").findall,
    "cer": list,
}


def decoded(segmenter, texts):
    units = segmenter.encode(texts)
    tokens = list(map(units.decode, units.ids.tolist()))
    assert len(set(tokens)) == len(set(units.ids.tolist())), "one id for each distinct unit"
    return [
        tokens[start:stop] for start, stop in zip(units.offsets, units.offsets[1:], strict=False)
    ]


@pytest.mark.parametrize("metric", RULES)
@given(texts=st.lists(TEXT, max_size=5))
def test_strings_and_ids_follow_the_rule(metric, texts):
    expected = list(map(RULES[metric], texts))
    assert tibwer.segment_all(texts, metric) == expected
    assert decoded(tibwer.make_segmenter(metric), texts) == expected


def test_the_delimiters_are_those_of_the_table_and_no_others():
    table = [*range(0xF04, 0xF15), 0xF34, *range(0xF3A, 0xF3E), *range(0xFD0, 0xFD5), 0xFD9, 0xFDA]
    table += [0xAD, 0x61C, 0x180E, *range(0x200B, 0x2010), *range(0x202A, 0x202F), 0xFEFF]
    table += [*range(0x2060, 0x2065), *range(0x2066, 0x206A)]
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    dropped = dict.fromkeys([*table, *map(ord, filter(str.isspace, everything))])
    same = "".join(tibwer.syllable_segment(everything)) == everything.translate(dropped)
    assert same  # a diff of the two would take minutes


@pytest.mark.parametrize(
    ("text", "syllables"),
    [("༄༅། །བོད་ཡིག། ", ["བོད", "ཡིག"]), ("ཧཱུཾཿ  ༀ༌༡༢", ["ཧཱུཾཿ", "ༀ", "༡༢"]), ("་ །", [])],
)
def test_syllables(text, syllables):
    assert tibwer.syllable_segment(text) == syllables


def test_stacks_keep_their_marks_but_not_the_visarga():
    assert tibwer.segment_all("ིབསྒྲུབས་ཧཱུཾཿ", "stack") == [["ི", "བ", "སྒྲུ", "བ", "ས", "་", "ཧཱུཾ", "ཿ"]]


def test_many_long_and_foreign_units_stay_distinct_as_the_table_grows():
    rng = random.Random(0)
    words = ["".join(rng.choices("ཀཁགa字", k=rng.randint(1, 12))) for _ in range(30_000)]
    assert decoded(tibwer.make_segmenter("ser"), ["་".join(words)]) == [words]


def test_syllables_with_equal_hashes_differ():
    # Found by a birthday search: these collide in all 64 bits of `Numbering.hash`.
    assert (
        tibwer.ser("\u5ff2\u7880\u8f53\u6317\U00080000", "\u8526\u4ea4\u51e5\u7cb1\U000d3d64").micro
        == 1
    )


class Halves(tibwer.Segmenter):
    unit = "half"

    def __init__(self):
        self.seen = []

    def segment(self, text):
        self.seen.append(text)
        return [text[: len(text) // 2], text[len(text) // 2 :]]


def test_a_users_segmenter_names_the_keys_and_sees_each_text_once():
    halves = Halves()
    result = tibwer.score(["abcd", "abcd"], ["abcx", "abcd"], metric=halves)
    assert (result["micro_half"], halves.seen) == (0.25, ["abcd", "abcx"])
    assert "Halves" in result.signature
    assert tibwer.edit_operations("abcd", "abcx", halves) == [("S", "cx", "cd", 1, 1)]


def test_fallbacks_and_screened_pairs_are_counted():
    class Picky(Halves):
        def segment_many(self, texts):
            return [tibwer.Segmentation(self.segment(text), "?" in text) for text in texts]

        def screen(self, predictions, references):
            return np.array(["!" not in text for text in predictions])

    picky = Picky()
    result = tibwer.score(["a?", "!!", "ab"], ["a?", "cd", "ax"], metric=picky)
    assert (result["num_segmentation_fallbacks"], result["num_skipped"]) == (2, 1)
    assert (result.micro, len(result.caveats)) == (0.25, 2)
    assert "cd" not in picky.seen


def test_a_segmenter_that_returns_text_is_refused():
    class Spaced(tibwer.Segmenter):
        def segment(self, text):
            return " ".join(text)

    with pytest.raises(TypeError, match=r"Spaced\.segment"):
        tibwer.score("ab", "ac", metric=Spaced())


def test_built_in_segmenters_pickle():
    copy = pickle.loads(pickle.dumps(tibwer.make_segmenter("ser")))
    assert copy.segment("ཀ་ཁ") == ["ཀ", "ཁ"]


def test_repetition():
    assert [tibwer.repetition_ratio(text) for text in ("", "ཀཁ", "ཀཀཀ་")] == [0, 1, 2]
    assert [tibwer.is_degenerate("ཀ" * n) for n in (10, 11)] == [False, True]
    assert tibwer.is_degenerate("ཀཀཀ", threshold=2)
