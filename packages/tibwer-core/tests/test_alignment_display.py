import pickle
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer import aligned_pieces, format_alignment

texts = st.text("ཀཁ\u0f72\u0fb2\u0f7f་། \n", max_size=12)


class Given(tibwer.Segmenter):
    """Returns the tokens that it was told to, as a word segmenter that cleans them would."""

    def __init__(self, tokens):
        self.tokens = tokens

    def segment(self, text):
        return self.tokens[text]


@pytest.mark.parametrize(
    ("prediction", "reference", "level", "expected"),
    [
        ("ཀ་ཁ", "༄༅། །ཀ་ཁ།", "syllable", "༄༅། །ཀ་ཁ།"),
        ("ཀ་ག", "ཀ་ཁ།", "syllable", "ཀ་[ཁ→ག]།"),
        ("ང་ཅ་ག", "ཀ་ཁ་ག", "syllable", "[ཀ་ཁ→ང་ཅ]་ག"),
        ("ག", "ཀ་ཁ། ག", "syllable", "[-ཀ་ཁ]། ག"),
        ("ཀ་ཁ།", "ཀ།", "syllable", "ཀ་[+ཁ]།"),
        ("ཀ། ཁ་ག", "ཀ། ག", "syllable", "ཀ། [+ཁ]་ག"),
        ("ཀ་ཁ་ག་ཅ་ང", "ཀ། ག་ང", "syllable", "ཀ་[+ཁ]། ག་[+ཅ]་ང"),
        ("ཀ", "", "syllable", "[+ཀ]"),
        ("", "", "char", ""),
        ("བསྒུབ", "བསྒྲུབ", "char", "བ[སྒྲུ→སྒུ]བ"),
        ("ཧ", "ཧཿ", "stack", "[ཧཿ→ཧ]"),
        ("ཀ ཁ", "ཀ་ཁ", "char", "ཀ[་→␣]ཁ"),
        ("ཀ\u00a0", "ཀ", "char", "ཀ[+<U+00A0>]"),
        ("\u0f72", "", "char", "[+◌\u0f72]"),
        ("ཀ\x00", "ཀ\n", "syllable", r"[ཀ→ཀ<U+0000>]\n"),
        ("a c", "a  b", "whitespace", "a  [b→c]"),
    ],
)
def test_edits_are_marked_in_the_reference(prediction, reference, level, expected):
    assert format_alignment(prediction, reference, level) == expected


@settings(max_examples=200)
@given(texts, texts, st.sampled_from(["char", "stack", "syllable", "whitespace"]))
def test_pieces_hold_both_texts_and_every_edit_and_never_tear_a_stack(prediction, reference, level):
    pieces = aligned_pieces(prediction, reference, level)
    for side, text in ((1, reference), (2, prediction)):
        parts = [piece[side] for piece in pieces if piece[side]]
        assert "".join(parts) == text
        assert not any(unicodedata.category(part[0])[0] == "M" for part in parts[1:])
    edits = [edit for piece in pieces for edit in piece.edits]
    assert edits == tibwer.edit_operations(prediction, reference, level)
    for piece in pieces:
        assert bool(piece.edits) == (piece.op in "SID")
        for edit in piece.edits:
            assert (edit.ref or "") in piece.reference
            assert (edit.hyp or "") in piece.prediction


@given(texts, texts, st.lists(texts, max_size=4), st.lists(texts, max_size=4))
def test_tokens_unrelated_to_the_text_lose_neither_text_nor_edits(one, other, tokens, more):
    segmenter = Given({one: tokens, other: more})
    pieces = aligned_pieces(one, other, segmenter)
    assert "".join(piece.prediction for piece in pieces) == one
    assert "".join(piece.reference for piece in pieces) == other
    edits = [edit for piece in pieces for edit in piece.edits]
    assert edits == tibwer.edit_operations(one, other, segmenter)


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        (("ང་", ["ང་"]), ("ངའི་", ["ང་", "འི་"]), "ང[-འི་]"),
        (("ལོ་", ["ལོ་"]), ("ལོ་༢༥།", ["ལོ་", "", ""]), "ལོ་[-∅∅]༢༥།"),
        (("ཀ། ག", ["ཀ་", "", "ག་"]), ("ཀ། ཁ་ཀ་", ["ཀ་", "", "ཁ་ཀ་"]), "ཀ། [ཁ་ཀ་→ག]"),
        (("ཡིན ང་", ["ཡིནང་"]), ("ཡིན་", ["ཡིན་"]), "[ཡིན་→ཡིན␣ང་]"),
        (("ཀ་ཁ།", ["ཀ་", "ཁ་", ""]), ("ཀ།", ["ཀ་", ""]), "ཀ་[+ཁ]།"),
        (("ཀ", ["ཀ", ""]), ("ཀ་", ["ཀ"]), "ཀ[+∅]་"),
    ],
)
def test_cleaned_tokens_are_shown_as_they_were_written(prediction, reference, expected):
    segmenter = Given(dict([prediction, reference]))
    assert format_alignment(prediction[0], reference[0], segmenter) == expected


def test_options_reach_the_alignment():
    assert format_alignment("ཀ༌ཁ", "ཀ་ཁ", "char", normalize=True) == "ཀ་ཁ"
    assert format_alignment("aba", "bab", "char") == "[-b]ab[+a]"
    assert format_alignment("aba", "bab", "char", tie_break="deletion") == "[+a]ba[-b]"


def test_colour_only_adds_to_the_marks_and_a_text_cannot_bring_its_own():
    pair = "ཀ་ག\x1b[2J", "\x1b]0;x\x07 ཀ་ཁ"
    plain, colored = format_alignment(*pair), format_alignment(*pair, color=True)
    assert plain.isprintable()
    assert colored != plain
    assert re.sub(r"\x1b\[\d+m", "", colored) == plain


def test_collapsed_output_is_folded_and_counted():
    line = format_alignment("ཁ་" * 5000 + "ཀ", "ཀ")
    assert line == "[+" + "ཁ་" * 10 + " … 4990 more]་ཀ"
    line = format_alignment("ཀ" + "ཁོ" * 5000, "ཀ")
    assert line == "[ཀ→ཀ" + "ཁོ" * 20 + " … 9960 more code points]"


def test_a_wrong_argument_is_named():
    with pytest.raises(TypeError, match="reference must be a string"):
        format_alignment("ཀ", ["ཀ"])


def test_notebooks_get_html_in_which_text_stays_text():
    alignment = format_alignment("<b> <script>", "<b> ཀ", color=True)
    page = alignment._repr_html_()
    assert "&lt;b&gt; <span" in page
    assert "[ཀ→&lt;script&gt;]" in page
    assert "\x1b" not in page
    assert type(pickle.loads(pickle.dumps(alignment))) is str

    result = tibwer.score_segments([["a"], []], [["b"], []], unit="<i>")
    page = result._repr_html_()
    assert "<th>micro_&lt;i&gt;</th><td>1.0000</td>" in page
    assert "empty reference" in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("prediction", "shown"),
    [
        ("ས\u0f42\u0fb7", "[ས\u0f43<U+0F43>→ས\u0f42\u0fb7<U+0F42><U+0FB7>]"),
        ("ས\u0f43\ufe0f", "[ས\u0f43→ས\u0f43<U+FE0F>]"),
    ],
)
def test_sides_that_look_alike_are_told_apart(prediction, shown):
    assert tibwer.format_alignment(prediction, "ས\u0f43") == shown
