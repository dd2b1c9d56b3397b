"""Presets, Wylie and well-formed syllables."""

import pytest

import tibwer
import tibwer_segment


def test_the_graphical_preset_folds_what_looks_alike():
    result = tibwer.cer("\ufeff\u0f43\u0f7a\u0f7a༎", "\u0f42\u0fb7\u0f7b།།", normalize="graphical")
    assert result.micro == 0
    assert "graphical(botok=1.1.7)" in result.signature


def test_the_bdrc_preset_normalises_only_the_prediction_graphically():
    preset = tibwer_segment.botok_preset("bdrc")
    assert preset.prediction("ཀ་ ་ཁ༎\nKOBIS") == "ཀ་ཁ།།"
    assert preset.reference("ཀ་ ་ཁ༎\nKOBIS") == "ཀ་ཁ༎"


def test_an_unknown_preset_is_refused():
    with pytest.raises(ValueError, match="speech"):
        tibwer_segment.botok_preset("speech")


def test_standard_syllables():
    syllables = ["བསྒྲུབས", "པའི", "ཀཀཀ", "", "ka"]
    assert list(map(tibwer_segment.is_standard_syllable, syllables)) == [True] * 2 + [False] * 3


def test_tibetan_script_is_not_converted_as_wylie():
    pytest.importorskip("pyewts")
    assert tibwer_segment.from_wylie(["ཀ། ཁ a", "ka kha"]) == ["ཀ། ཁ a", "ཀ་ཁ"]


def test_wylie_is_converted_quietly(capsys):
    pytest.importorskip("pyewts")
    assert tibwer_segment.from_wylie("bkra shis/") == "བཀྲ་ཤིས།"
    assert tibwer_segment.from_wylie("") == ""
    with pytest.warns(tibwer.ScoringWarning, match="1 of 1 text"):
        tibwer_segment.from_wylie("qqq bsgrx [")
    with pytest.warns(tibwer.ScoringWarning, match=r"2 of 3 .* 'gangs ri \?': Unexpected") as seen:
        converted = tibwer_segment.from_wylie(["bod", "gangs ri ?", "? ?"])
    assert (len(seen), converted[:2]) == (1, ["བོད", "གངས་རི་?"])
    assert capsys.readouterr() == ("", "")
    with pytest.raises(TypeError, match="None"):
        tibwer_segment.from_wylie(None)
