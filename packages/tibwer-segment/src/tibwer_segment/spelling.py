"""Whether a syllable is well formed, by botok's rules."""

from tibwer_segment.arguments import check_kind
from tibwer_segment.libraries import botok_utility


def is_standard_syllable(text: str) -> bool:
    """Whether one syllable, without its tsek, follows the spelling rules of Standard Tibetan.

    >>> is_standard_syllable("བསྒྲུབས"), is_standard_syllable("ཀཀཀ")
    (True, False)
    """
    check_kind("text", text, isinstance(text, str), "a string")
    is_standard = botok_utility("standard_tibetan", "is_standard_tibetan", "checking the spelling")
    return bool(is_standard(text))
