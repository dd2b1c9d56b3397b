"""Spelling tools from other libraries: botok's normalisers and syllable rules, and Wylie."""

import functools
import re
import reprlib
from typing import Any, Literal, overload

from tibwer.extend import Normalizer, Passes, Replace, check_choice, require, warn
from tibwer_segment.loading import botok_utility, botok_version
from tibwer_segment.segmenter import check_kind

Preset = Literal["graphical", "bdrc"]

_BDRC = Passes(
    [
        Replace(re.compile(r"\s+")),
        Replace(re.compile("(?<=་)་+")),
        Replace(re.compile("[KOBIS]")),  # its placeholders
    ]
)


def botok_preset(name: Preset) -> Normalizer:
    """Build the steps of a normalisation preset that need botok. They run after core's own.

    >>> botok_preset("bdrc").prediction("ཀ༌་ ཁK")
    'ཀ་ཁ'
    """
    check_choice("name", name, Preset)
    description = f"{name}(botok={botok_version()})"
    step = functools.partial(botok_utility, needed_for=f"the preset {name}")
    unicode = step("unicode_normalization", "normalize_unicode")
    graphical = Passes([unicode, step("lenient_normalization", "normalize_graphical")])
    if name == "graphical":
        return Normalizer(graphical, graphical, description)
    spaces = step("corpus_normalization", "normalize_spaces")
    return Normalizer(Passes([spaces, *graphical, *_BDRC]), _BDRC, description)


def is_standard_syllable(text: str) -> bool:
    """Whether one syllable, without its tsek, follows the spelling rules of Standard Tibetan.

    >>> is_standard_syllable("བསྒྲུབས"), is_standard_syllable("ཀཀཀ")
    (True, False)
    """
    check_kind("text", text, isinstance(text, str), "a string")
    is_standard = botok_utility("standard_tibetan", "is_standard_tibetan", "checking the spelling")
    return bool(is_standard(text))


@overload
def from_wylie(text: str) -> str: ...
@overload
def from_wylie(text: list[str]) -> list[str]: ...
def from_wylie(text: str | list[str]) -> str | list[str]:
    """Convert a text, or a list of them, from Wylie to Tibetan script. Needs the `wylie` extra.

    What the converter finds invalid is converted as well as it can be, with one warning. A text
    that is already in Tibetan script stays as it is.
    """
    texts = text if isinstance(text, list) else [text]
    converted, invalid = [], []
    for each in texts:
        check_kind("text", each, isinstance(each, str), "a string")
        if len(re.findall("[\u0f00-\u0fff]", each)) > len(re.findall("[A-Za-z]", each)):
            converted.append(each)  # the converter would turn its spaces into tseks
            continue
        complaints: list[str] = []
        converted.append(str(_converter().toUnicode(each, complaints)))
        if complaints and each.strip():
            invalid.append((each, re.sub(r"^line \d+: ", "", complaints[0])))
    if invalid:
        example, complaint = invalid[0]
        warn(
            f"{len(invalid)} of {len(texts)} text(s) are not valid Wylie, and may be converted "
            f"wrongly; first {reprlib.repr(example)}: {complaint[:99]}"
        )
    return converted if isinstance(text, list) else converted[0]


@functools.cache
def _converter() -> Any:
    return require("pyewts", "reading Wylie", "tibwer-segment[wylie]").pyewts()
