"""The normalisation presets that need botok."""

import re
from typing import Literal

import tibwer
from tibwer_segment.libraries import botok_module, botok_version

Preset = Literal["graphical", "bdrc"]

_WHITESPACE = re.compile(r"\s+")
_TSEK_RUN = re.compile("་{2,}")
_PLACEHOLDERS = re.compile("[KOBIS]")


def botok_preset(name: Preset) -> tibwer.Normalizer:
    """The part of a normalisation preset that follows core's own steps.

    >>> botok_preset("bdrc").prediction("ཀ༌་ ཁK")
    'ཀ་ཁ'
    """
    tibwer.check_choice("name", name, Preset)
    description = f"{name}(botok={botok_version()})"
    if name == "graphical":
        return tibwer.Normalizer(_graphical, _graphical, description)
    return tibwer.Normalizer(_bdrc_prediction, _bdrc_both_sides, description)


def _graphical(text: str) -> str:
    botok = botok_module("botok.utils")
    return str(botok.normalize_graphical(botok.normalize_unicode(text)))


def _bdrc_prediction(text: str) -> str:
    return _bdrc_both_sides(_graphical(botok_module("botok.utils").normalize_spaces(text)))


def _bdrc_both_sides(text: str) -> str:
    return _PLACEHOLDERS.sub("", _TSEK_RUN.sub("་", _WHITESPACE.sub("", text)))
