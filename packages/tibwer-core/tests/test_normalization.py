import pytest

import tibwer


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
