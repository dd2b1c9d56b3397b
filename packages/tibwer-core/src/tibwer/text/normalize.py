"""Normalisation: the steps of the `normalize=` argument, and the presets that build on them."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import groupby
from operator import methodcaller
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from tibwer.model import siblings
from tibwer.model.arguments import as_text, as_texts
from tibwer.model.errors import check_choice
from tibwer.text._split import Rewriter
from tibwer.text.segmenters import (
    DELIMITER,
    INVISIBLE,
    STACK_MARKS,
    SYLLABLE_DELIMITERS,
    TSEK,
    characters_of,
)

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]
Spaces = Literal["keep", "collapse", "drop"]
Preset = Literal["speech", "ocr", "graphical", "bdrc"]
Normalization: TypeAlias = bool | Preset | Mapping[str, Any] | None


Pass: TypeAlias = Callable[[str], str]
"""One change to a text. A normalisation is a row of them, so that a unit can be followed back."""


class Replace:
    """A pass that says exactly what it changes: each match becomes `by`, one character or none."""

    def __init__(self, pattern: str | re.Pattern[str], by: str = "") -> None:
        self._pattern, self.by = pattern, by

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._pattern)  # on use, so that the command starts quickly

    def __call__(self, text: str) -> str:
        return self.pattern.sub(self.by, text)


class Passes(tuple[Pass, ...]):
    """Applies each of its passes in turn."""

    def __call__(self, text: str) -> str:
        for each in self:
            text = each(text)
        return text

    def then(self, more: Pass) -> "Passes":
        return Passes((*self, *(more if isinstance(more, Passes) else [more])))


class Behaviour(NamedTuple):
    """What a normalisation does to one character."""

    old: str
    new: str
    """One character, or none."""
    rank: int
    """Its place among the classes of combining marks, or 0."""
    joins_space: bool
    joins_tsek: bool
    joins_itself: bool
    """Whether it merges into that character when it follows it."""
    is_stripped: bool


# Latin, Tibetan, and Western and Chinese punctuation. No two of these compose into one.
_COMMON = "\0-\u017f\u0f00-\u0fda\u1e00-\u1e6f\u2000-\u206f\u3000-\u301f"


class LocalPasses(Passes):
    """Passes whose effect on a character depends only on its neighbour, so that a table holds it.

    The table is found by trying the passes on each common character. It is many times faster, and
    hands back to the passes any text with another character, or with marks out of order.
    """

    @cached_property
    def compiled(self) -> Rewriter:
        return Rewriter(self._behaviours(), Passes(self))

    def _behaviours(self) -> Iterator[Behaviour]:
        @cache
        def within(text: str) -> str:
            return self(f"ཀ{text}ཀ")[1:-1]

        common = characters_of(_COMMON)
        classes = sorted(set(map(unicodedata.combining, common)))
        for old in common:
            if len(new := within(old)) <= 1 and new in common:
                rank = classes.index(unicodedata.combining(new)) if new else 0
                space, tsek = (within(gap + old) == within(gap) for gap in (" ", TSEK))
                itself = rank > 0 and within(old * 2) != new * 2
                yield Behaviour(old, new, rank, space, tsek, itself, not self(old))

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalPasses, (tuple(self),)


def normalized(texts: Sequence[Any], normalize: Pass | None) -> Sequence[str]:
    """The texts after a normalisation, if there is one."""
    if isinstance(normalize, LocalPasses):
        return normalize.compiled.texts(texts)
    return tuple(map(normalize, texts)) if normalize else texts


_FURTHER_TSEKS = "(?<=[\u0f0b\u0f0c])[\u0f0b\u0f0c]+"

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_VARIANT = "\ufe00-\ufe0f\U000e0100-\U000e01ef"  # selects a form of the character before
# Compiled on use, since ranges this wide take milliseconds.
_BESIDE_HAN = rf"(?<=\S)(?=[{HAN}])|(?<=[{HAN}{_VARIANT}])(?=[^\s{_VARIANT}])"
BARE_VISARGA = rf"\u0f7f(?=[^\s\u0f7f{SYLLABLE_DELIMITERS}{STACK_MARKS}])"


@dataclass(frozen=True)
class Steps:
    """The steps of a normalisation, in order. The defaults are those of `normalize=True`."""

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
            yield Replace(f"[{INVISIBLE}]")
        if self.ignore:
            yield Replace(self.ignore)
        if self.form:
            yield partial(normal_form, self.form)
        if self.fold_tsek_bstar:
            yield methodcaller("replace", "\u0f0c", TSEK)
        if self.fold_sbrul_shad:
            yield methodcaller("replace", "\u0f08", "\u0f0d")
        if self.spaces != "keep":
            yield Replace(r"\s+", " " if self.spaces == "collapse" else "")
        if self.collapse_tseks:
            yield Replace(_FURTHER_TSEKS)
        if self.split_visarga:
            yield partial(re.compile(BARE_VISARGA).sub, "\u0f7f" + TSEK)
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


KEYS = ("preset", *(field.name for field in fields(Steps)))
"""What a dict of normalisation may hold."""

_PRESET_STEPS = {
    None: Steps(),
    "speech": Steps(drop_invisible=True),
    "ocr": Steps(drop_invisible=True, fold_sbrul_shad=False, spaces="drop", collapse_tseks=True),
    "graphical": Steps(drop_invisible=True),
    "bdrc": NO_STEPS,
}

# Most gaps are a single tsek already, and are not matched.
_OTHER_GAP = f"{DELIMITER}(?:{DELIMITER}+|(?<!{TSEK}))"
_JOIN_SYLLABLES = Passes([Replace(_OTHER_GAP, TSEK), methodcaller("strip", TSEK)])


# Code points that draw the same glyph as others, besides those that Unicode's own forms fold.
_SAME_GLYPH = {
    "\u0f00": "\u0f68\u0f7c\u0f7e",  # the syllable om
    "\u0f0e": "\u0f0d\u0f0d",  # a double shad
    "\u0f6a": "\u0f62",  # ra in its full form
    "\u0f77": "\u0fb2\u0f71\u0f80",
    "\u0f79": "\u0fb3\u0f71\u0f80",
    "\u0f7a\u0f7a": "\u0f7b",  # a vowel sign typed twice
    "\u0f7c\u0f7c": "\u0f7d",
}
_FOLD_GLYPHS = Passes([methodcaller("replace", *pair) for pair in _SAME_GLYPH.items()])

# What each preset does after its steps. tibwer-segment has those that need botok.
_FINISHING = {None: Passes(), "speech": _JOIN_SYLLABLES, "ocr": _FOLD_GLYPHS}


class Normalizer(NamedTuple):
    """What `normalize=` stands for. The two sides differ only under the "bdrc" preset."""

    prediction: Callable[[str], str]
    reference: Callable[[str], str]
    description: str
    rates_empty: bool = False
    """Whether its recipe gives an empty reference a rate, of 0 or 1."""


def make_normalizer(normalize: Normalization) -> Normalizer | None:
    """Check a `normalize=` argument. Returns None if it changes nothing.

    >>> make_normalizer("speech").reference("བོད་ཡིག། ། ཀ་")
    'བོད་ཡིག་ཀ'
    """
    if normalize is None or normalize is False or normalize == {}:
        return None
    if normalize is True:
        return _build()
    if isinstance(normalize, str):
        return _build(normalize)
    if isinstance(normalize, Mapping):
        return _build(**normalize)
    raise TypeError(f"normalize must be a bool, a preset's name or a dict, not {normalize!r}")


def without_splits(normalize: Normalization) -> Normalization:
    """Turn off the steps that add gaps, for a metric that would score those as units."""
    if not isinstance(normalize, Mapping) or not normalize:
        return normalize
    make_normalizer(normalize)  # which checks the two values
    return {**normalize, "split_visarga": False, "split_han": False}


def normalize(
    text: str,
    form: Form | None = "NFC",
    fold_tsek_bstar: bool = True,
    fold_sbrul_shad: bool = True,
    strip: bool = True,
    **options: Any,
) -> str:
    """Normalise one text as `normalize=True` does. `options` are that argument's further keys.

    With `preset="bdrc"` the text is treated as a prediction.

    >>> normalize(" ཀ༌ཁ<noise>", ignore="<.*?>")
    'ཀ་ཁ'
    """
    given: dict[str, Any] = {
        "form": form,
        "fold_tsek_bstar": fold_tsek_bstar,
        "fold_sbrul_shad": fold_sbrul_shad,
        "strip": strip,
    }
    # Arguments left at their defaults must not override a preset.
    changed = {key: value for key, value in given.items() if value != getattr(Steps, key)}
    return _build(**changed, **options).prediction(as_text(text, "text"))


def normalize_all(texts: str | Iterable[str], **kwargs: Any) -> list[str]:
    """Do as `normalize`, for many texts.

    >>> normalize_all(["ཀ་་ཁ"], collapse_tseks=True)
    ['ཀ་ཁ']
    """
    return list(normalized(as_texts(texts, "texts"), _build(**kwargs).prediction))


def _build(preset: Preset | None = None, **options: Any) -> Normalizer:
    """Build a normaliser, or reuse one, since building takes longer than normalising a line."""
    hashable = all(isinstance(value, Hashable) for value in (preset, *options.values()))
    return (_cached if hashable else _new)(preset, **options)


def _new(preset: Preset | None, **options: Any) -> Normalizer:
    if preset is not None:
        check_choice("the normalisation preset", preset, Preset)
    if unknown := [key for key in options if key not in KEYS]:
        raise TypeError(f"unknown normalisation key {unknown[0]!r}; choose from {', '.join(KEYS)}")
    base = _PRESET_STEPS[preset]
    steps = replace(base, **options)
    passes = Passes(steps.passes())
    words = ",".join(steps.describe())
    description = (words or "none") if preset is None else preset
    changes = "" if preset is None or steps == base else f"[{words}]"
    if preset in _FINISHING:
        passes = passes.then(_FINISHING[preset])
        passes = passes if steps.ignore else LocalPasses(passes)
        return Normalizer(passes, passes, description + changes)
    siblings.load(siblings.SEGMENT, f"the {preset} preset")
    finish = siblings.segment.botok_preset(cast(Literal["graphical", "bdrc"], preset))
    return Normalizer(
        passes.then(finish.prediction),
        passes.then(finish.reference),
        finish.description + changes,
        rates_empty=preset == "bdrc",
    )


_cached = lru_cache(maxsize=64, typed=True)(_new)


# It holds every character that decomposes to combining marks, among others that do no harm.
_MARKS = r"(?:[^\w\s]|[\uff9e\uff9f]){12,}"
_STRIDE = 32


def normal_form(form: Form, text: str) -> str:
    """Do as `unicodedata.normalize`, in linear time.

    Python sorts marks by insertion, which takes minutes on a model's loop of them.
    """
    if len(text) > 12 * _STRIDE and re.search(_MARKS, text[::_STRIDE]):
        decomposed: Form = "NFKD" if "K" in form else "NFD"
        text = re.sub(_MARKS, lambda run: _in_order(decomposed, run[0]), text)
    return unicodedata.normalize(form, text)


def _in_order(form: Form, run: str) -> str:
    parts = "".join(unicodedata.normalize(form, character) for character in run)
    stretches = groupby(parts, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(each, key=unicodedata.combining)) for _, each in stretches)
