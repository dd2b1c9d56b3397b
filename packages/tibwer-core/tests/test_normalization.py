import pickle
import random
import unicodedata
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer.text.normalize import Passes, make_normalizer
from tibwer.text.segmenters import INVISIBLE, WHITESPACE, characters_of

TIBETAN = characters_of("\u0f00-\u0fff")
MARKS = "".join(filter(unicodedata.combining, TIBETAN))
GAPS = characters_of(f"{WHITESPACE}{INVISIBLE}\u0f08-\u0f0e\u0f7f")
SWITCHES = ["drop_invisible", "fold_tsek_bstar", "fold_sbrul_shad", "collapse_tseks", "strip"]
STEPS = st.fixed_dictionaries(
    {"preset": st.sampled_from([None, "speech", "ocr"])},
    optional={
        "form": st.sampled_from([None, "NFC", "NFD", "NFKC", "NFKD"]),
        "spaces": st.sampled_from(["keep", "collapse", "drop"]),
        **dict.fromkeys([*SWITCHES, "split_visarga", "split_han"], st.booleans()),
    },
)


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({}, " ཀ༌ཁ༈ \u0f43\u200b ", "ཀ་ཁ། \u0f42\u0fb7\u200b"),
        ({"form": None, "strip": False}, " \u0f43", " \u0f43"),
        ({"fold_tsek_bstar": False, "fold_sbrul_shad": False}, "ང༌༈", "ང༌༈"),
        ({"drop_invisible": True}, "\ufeff ཀ\u200b\u200dཁ\u2060", "ཀཁ"),
        ({"collapse_tseks": True}, "ཀ་༌་ཁ", "ཀ་ཁ"),
        ({"spaces": "collapse"}, "ཀ \n\u00a0ཁ", "ཀ ཁ"),
        ({"spaces": "drop", "collapse_tseks": True}, "ཀ་ ་ཁ", "ཀ་ཁ"),
        ({"ignore": "<[^>]*>", "spaces": "collapse"}, "<a> ཀ <noise> ཁ", "ཀ ཁ"),
        ({"preset": "speech"}, "༄༅། །ཀ\u200b ཁ༌། ག་", "ཀ་ཁ་ག"),
        ({"preset": "speech", "ignore": r"\[\w+\]"}, "ཀ་[UNK]་ཁ", "ཀ་ཁ"),
    ],
)
def test_each_step_alone_in_bulk_and_while_scoring(options, text, expected):
    assert tibwer.normalize(text, **options) == expected
    assert tibwer.normalize_all([text], **options) == [expected]
    result = tibwer.cer([text, expected], [expected, text], normalize=options or True)
    assert (result.micro, result.counts.reference_length[1]) == (0, len(expected))


@pytest.mark.parametrize("off", [False, None, {}])
def test_it_is_off_by_default(off):
    assert tibwer.cer("ཀ༌", "ཀ་", normalize=off) == tibwer.cer("ཀ༌", "ཀ་")
    assert tibwer.cer("ཀ༌", "ཀ་").micro == 0.5


@pytest.mark.parametrize(
    ("normalize", "message"),
    [
        ("speach", "speech"),
        ({"lower": True}, "lower"),
        ({"spaces": True}, "spaces"),
        ({"form": "nfc"}, "NFC"),
        ({"strip": "no"}, "strip"),
        ({"ignore": "("}, "regular expression"),
        ({"ignore": ["a"]}, "regular expression"),
    ],
)
def test_a_bad_setting_is_named(normalize, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tibwer.cer([], [], normalize=normalize)


def mixed_texts(rng, count):
    """Short texts in which letters, marks and gaps often meet, with some of other scripts."""
    others = characters_of("\0-\u0310\u1e00-\u1e70\u2000-\u2070\u3000-\u3030字\ud800\U0001d15e")
    kinds = ["ཀར་་ ", MARKS, GAPS, TIBETAN, others]
    return [
        "".join(map(rng.choice, rng.choices(kinds, [8, 4, 5, 1, 1], k=rng.randrange(9))))
        for _ in range(count)
    ]


@settings(max_examples=40)
@given(STEPS, st.integers(0, 999), st.lists(st.text(st.characters()), max_size=10))
def test_the_compiled_normaliser_equals_the_plain_one(steps, seed, arbitrary):
    texts = mixed_texts(random.Random(seed), 400) + arbitrary
    plain = list(map(Passes(make_normalizer(steps).reference), texts))
    assert tibwer.normalize_all(texts, **steps) == plain
    for metric in ("cer", "ser"):
        scorer = tibwer.Scorer(metric, normalize=steps, empty_references="count")
        expected = list(map(Passes(scorer._plan.normalize_reference), texts))
        bare = tibwer.Scorer(metric, empty_references="count")
        found = scorer(texts[::-1], texts)["per_sentence"]
        assert found == bare(expected[::-1], expected)["per_sentence"]


@pytest.mark.parametrize("normalize", [True, "speech", "ocr", {"form": "NFKD"}], ids=str)
def test_every_two_marks_or_gaps_are_normalised_as_the_plain_passes_do(normalize):
    passes = make_normalizer(normalize).reference
    texts = [f"ཀ{a}{gap}{b}ཁ" for a, b in product(MARKS + "་༌། ", repeat=2) for gap in ("", " ")]
    texts += [text for c in TIBETAN + GAPS for text in (c, c * 2, f"{c}ཀ{c}", f"ཀ{c}\u0f71")]
    assert list(passes.compiled.texts(texts)) == list(map(Passes(passes), texts))


@pytest.mark.parametrize(("metric", "normalize"), [*product(["cer", "stack"], ["speech", "ocr"])])
def test_spans_are_the_same_under_either_normaliser(metric, normalize):
    texts = mixed_texts(random.Random(2), 150)
    compiled = tibwer.Scorer(metric, normalize=normalize).tokens(texts)
    # A pattern to ignore takes the plain passes, and this one matches nothing.
    plain = tibwer.Scorer(metric, normalize={"preset": normalize, "ignore": "(?!)"}).tokens(texts)
    assert list(compiled) == list(plain)
    assert compiled.spans.tolist() == plain.spans.tolist()


def test_texts_that_grow_do_not_overwrite_those_after_them():
    texts = ["ༀ" * size for size in range(300)] + ["ཀ་ཁ"]
    result = tibwer.cer(texts, tibwer.normalize_all(texts, preset="ocr"), normalize="ocr")
    assert result.micro == 0
    assert result.counts.reference_length.tolist() == [*range(0, 900, 3), 3]


def test_a_scorer_that_has_normalised_still_pickles():
    scorer = tibwer.Scorer("cer", normalize="speech")
    assert scorer.rate("ཀ། ཁ", "ཀ་ཁ") == 0
    assert pickle.loads(pickle.dumps(scorer)).rate("ཀ། ཁ", "ཀ་ཁ") == 0
