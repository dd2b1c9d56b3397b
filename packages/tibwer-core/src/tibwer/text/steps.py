"""The settings of a normalisation, and what each does to a text."""

import re
import unicodedata
from dataclasses import dataclass, fields
from typing import Literal

from tibwer.model.errors import check_choice

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]
Spaces = Literal["keep", "collapse", "drop"]

TSEK = "\u0f0b"
# The soft hyphen, zero-width characters, marks of direction, and the byte order mark.
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]")
_TSEK_RUN = re.compile("([\u0f0b\u0f0c])[\u0f0b\u0f0c]+")
_SPACE_RUN = re.compile(r"\s+")


@dataclass(frozen=True)
class Steps:
    """In the order in which they apply. The defaults are those of `normalize=True`."""

    drop_invisible: bool = False
    ignore: str | re.Pattern[str] | None = None
    form: Form | None = "NFC"
    fold_tsek_bstar: bool = True
    fold_sbrul_shad: bool = True
    spaces: Spaces = "keep"
    collapse_tseks: bool = False
    strip: bool = True

    def __post_init__(self) -> None:
        if self.form:
            check_choice("form", self.form, Form)
        check_choice("spaces", self.spaces, Spaces)
        for field in fields(self):
            if field.type is bool and (value := getattr(self, field.name)) not in (True, False):
                raise TypeError(f"{field.name} must be True or False, not {value!r}")
        try:
            re.compile("" if self.ignore is None else self.ignore)
        except (re.error, TypeError) as error:
            raise ValueError(
                f"ignore must be a regular expression, but {self.ignore!r} is not: {error}"
            ) from None

    def apply(self, text: str) -> str:
        if self.drop_invisible:
            text = _INVISIBLE.sub("", text)
        if self.ignore:
            text = re.sub(self.ignore, "", text)
        if self.form:
            text = unicodedata.normalize(self.form, text)
        if self.fold_tsek_bstar:
            text = text.replace("\u0f0c", TSEK)
        if self.fold_sbrul_shad:
            text = text.replace("\u0f08", "\u0f0d")
        if self.spaces != "keep":
            text = _SPACE_RUN.sub(" " if self.spaces == "collapse" else "", text)
        if self.collapse_tseks:
            text = _TSEK_RUN.sub(r"\1", text)
        return text.strip() if self.strip else text

    def describe(self) -> list[str]:
        """A word for each step that is on."""
        words = []
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name == "ignore" and value:
                words.append(f"ignore={_spell(re.compile(value))}")
            elif value and value != "keep":
                words.append(f"{field.name}={value}" if isinstance(value, str) else field.name)
        return words


NO_STEPS = Steps(form=None, fold_tsek_bstar=False, fold_sbrul_shad=False, strip=False)


def _spell(pattern: re.Pattern[str]) -> str:
    # The repr of a pattern cuts off long ones.
    flags = pattern.flags & ~re.UNICODE
    return repr(pattern.pattern) + (f"/flags={int(flags)}" if flags else "")
