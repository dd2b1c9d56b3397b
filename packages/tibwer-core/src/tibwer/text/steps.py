"""The settings of a normalisation, and what each does to a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial
from operator import methodcaller
from typing import Literal

from tibwer.model.errors import check_choice
from tibwer.text.builtin import STACK_MARKS, SYLLABLE_DELIMITERS
from tibwer.text.forms import Form, normal_form
from tibwer.text.passes import Pass, Replace

Spaces = Literal["keep", "collapse", "drop"]

TSEK = "\u0f0b"
# The soft hyphen, zero-width characters, marks of direction, and the byte order mark.
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]")
_FURTHER_TSEKS = re.compile("(?<=[\u0f0b\u0f0c])[\u0f0b\u0f0c]+")
_SPACE_RUN = re.compile(r"\s+")

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_VARIANT = "\ufe00-\ufe0f\U000e0100-\U000e01ef"  # selects a form of the character before
# Compiled on use, since ranges this wide take milliseconds.
_BESIDE_HAN = rf"(?<=\S)(?=[{HAN}])|(?<=[{HAN}{_VARIANT}])(?=[^\s{_VARIANT}])"
BARE_VISARGA = re.compile(rf"\u0f7f(?=[^\s\u0f7f{SYLLABLE_DELIMITERS}{STACK_MARKS}])")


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
    split_visarga: bool = False
    split_han: bool = False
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

    def passes(self) -> Iterator[Pass]:
        if self.drop_invisible:
            yield Replace(_INVISIBLE)
        if self.ignore:
            yield Replace(re.compile(self.ignore))
        if self.form:
            yield partial(normal_form, self.form)
        if self.fold_tsek_bstar:
            yield methodcaller("replace", "\u0f0c", TSEK)
        if self.fold_sbrul_shad:
            yield methodcaller("replace", "\u0f08", "\u0f0d")
        if self.spaces != "keep":
            yield Replace(_SPACE_RUN, " " if self.spaces == "collapse" else "")
        if self.collapse_tseks:
            yield Replace(_FURTHER_TSEKS)
        if self.split_visarga:
            yield partial(BARE_VISARGA.sub, "\u0f7f" + TSEK)
        if self.split_han:
            yield partial(re.compile(_BESIDE_HAN).sub, " ")
        if self.strip:
            yield str.strip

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
