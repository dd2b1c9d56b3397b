"""The normalisation presets that need botok."""

import re
from typing import Literal

import tibwer
from tibwer.extend import Passes, Replace
from tibwer_segment.libraries import botok_module, botok_version

Preset = Literal["graphical", "bdrc"]

_BDRC = Passes(
    [
        Replace(re.compile(r"\s+")),
        Replace(re.compile("(?<=་)་+")),
        Replace(re.compile("[KOBIS]")),  # its placeholders
    ]
)


def botok_preset(name: Preset) -> tibwer.Normalizer:
    """The part of a normalisation preset that follows core's own steps.

    >>> botok_preset("bdrc").prediction("ཀ༌་ ཁK")
    'ཀ་ཁ'
    """
    tibwer.check_choice("name", name, Preset)
    description = f"{name}(botok={botok_version()})"
    botok = botok_module("botok.utils")
    graphical = Passes([botok.normalize_unicode, botok.normalize_graphical])
    if name == "graphical":
        return tibwer.Normalizer(graphical, graphical, description)
    return tibwer.Normalizer(
        Passes([botok.normalize_spaces, *graphical, *_BDRC]), _BDRC, description
    )
