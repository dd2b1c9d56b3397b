"""The normalisation presets that need botok."""

import re
from functools import partial
from typing import Literal

import tibwer
from tibwer.extend import Passes, Replace
from tibwer_segment.libraries import botok_utility, botok_version

Preset = Literal["graphical", "bdrc"]

_BDRC = Passes(
    [
        Replace(re.compile(r"\s+")),
        Replace(re.compile("(?<=་)་+")),
        Replace(re.compile("[KOBIS]")),  # its placeholders
    ]
)


def botok_preset(name: Preset) -> tibwer.extend.Normalizer:
    """The part of a normalisation preset that follows core's own steps.

    >>> botok_preset("bdrc").prediction("ཀ༌་ ཁK")
    'ཀ་ཁ'
    """
    tibwer.extend.check_choice("name", name, Preset)
    description = f"{name}(botok={botok_version()})"
    step = partial(botok_utility, needed_for=f"the preset {name}")
    unicode = step("unicode_normalization", "normalize_unicode")
    graphical = Passes([unicode, step("lenient_normalization", "normalize_graphical")])
    if name == "graphical":
        return tibwer.extend.Normalizer(graphical, graphical, description)
    spaces = step("corpus_normalization", "normalize_spaces")
    return tibwer.extend.Normalizer(Passes([spaces, *graphical, *_BDRC]), _BDRC, description)
