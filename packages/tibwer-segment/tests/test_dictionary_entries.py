"""The dictionary is read as botok reads it, whichever botok is installed."""

import subprocess
import sys
import warnings

import pytest

import tibwer
from tibwer_segment import loading
from tibwer_segment._matcher import Class
from tibwer_segment.dictionary import read_dictionary, reading, shared_tokenizer
from tibwer_segment.lexicon import CODES, class_table, read_forms

ODD_FILES = {
    "dictionary/words/odd.tsv": (
        "\ufeffཀ་ཁ་\tNOUN\r\nག ང\n ཅ༌ཆ།ཇ # ཉ\nཏ་ཐ,NOUN,ད\nཕ,VERB\n"
        "OK\n༢\nཧཱུྃཿཤ\nཿ\u200b\nཀ་ཿ\u200b་ག\n"
        "\u0f43་ཞ\nདགའ\nདགར\nབ་མཐའ\tNOUN\t\t\t5\nཟ་འ"
    ),
    "dictionary/words_skrt/a.tsv": "པདྨ\n",
    "dictionary/words_non_inflected/a.tsv": "ཡ་ར\nཕར\n",
}


def forms_in_trie(node, path=()):
    for syllable, child in node.children.items():
        if child.leaf:
            whole = any(each["affixed"] is False for each in child.data.get("senses", ()))
            length = 0 if whole else child.data.get("affixation", {}).get("len", 0)
            yield "་".join((*path, syllable)), length
        yield from forms_in_trie(child, (*path, syllable))


def assert_as_in_botoks_trie(pack):
    dictionary = read_dictionary(pack)
    with reading(dictionary):
        ours = {form: size for form, size in read_forms(dictionary).items() if size is not None}
    assert ours == dict(forms_in_trie(shared_tokenizer(dictionary).tok.trie.head))


# botok reads the folders of a part in the order of the disk, so each edit has a part to itself.
@pytest.mark.parametrize(
    "edits",
    [
        {"adjustments/remove/a.tsv": "སློབ་མ\nཨ་པ\nཤ་ས\n"},
        {"dictionary/remove/a.tsv": "ཨ་པ\n", "adjustments/words/a.tsv": "ཨ་པ\n"},
    ],
)
def test_odd_entries(own_pack, edits):
    for name, content in (ODD_FILES | edits).items():
        (own_pack / name).parent.mkdir(parents=True, exist_ok=True)
        (own_pack / name).write_bytes(content.encode())
    assert_as_in_botoks_trie(own_pack)


def test_the_class_of_every_character():
    botok = loading.botok_module()
    category_of = loading.botok_module("botok.textunits.charcategories").get_char_category
    renamed = {"SKRT_LONG_VOW": "VISARGA", "TRANSPARENT": "SPACE", "NUMERAL": "DIGIT"}
    renamed |= {"NORMAL_PUNCT": "PUNCTUATION", "SPECIAL_PUNCT": "PUNCTUATION", "NFC": "PRECOMPOSED"}

    def expected(code):
        try:
            name = botok.char_values[category_of(chr(code))]
        except ValueError:
            return Class.UNASSIGNED
        return Class.__members__.get(renamed.get(name, name), Class.LETTER)

    with warnings.catch_warnings(action="ignore"):
        assert class_table().tolist() == list(map(expected, range(CODES)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("dictionary/wrods/a.tsv", "ཀ", "wrods"), ("dictionary/rules/a.tsv", "a\tb", "SyntaxError")],
)
def test_what_botok_would_refuse_is_refused(own_pack, name, content, cause):
    (own_pack / name).parent.mkdir()
    (own_pack / name).write_text(content, "utf-8")
    with pytest.raises(ValueError, match=f"cannot read the dictionary.*{cause}"):
        tibwer.wer("ང", "ང", dictionary=own_pack)


@pytest.mark.parametrize(("installed", "signed"), [("0.9.0", "1.1.7"), ("1.2", "1.2-unverified")])
def test_the_signature_says_when_tokens_may_differ(monkeypatch, installed, signed):
    monkeypatch.setattr(loading, "botok_version", lambda: installed)
    assert tibwer.BotokSegmenter().describe().startswith(f"wer(botok={signed},")


def test_a_preset_that_an_older_botok_lacks_names_the_remedy():
    code = (
        "import botok, sys, tibwer; sys.modules['botok.utils.corpus_normalization'] = None;"
        "tibwer.Scorer(normalize='graphical'); tibwer.Scorer(normalize='bdrc')"
    )
    run = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        errors="replace",
        encoding="utf-8",
        timeout=60,
    )
    assert "bdrc needs normalize_spaces" in run.stderr
    assert run.stderr.endswith("pip install botok==1.1.7\n")
