"""The `normalize=` argument: steps, and the presets that build on them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from operator import methodcaller
from typing import Any, Literal, NamedTuple, TypeAlias

from tibwer.model import siblings
from tibwer.model.errors import check_choice
from tibwer.model.inputs.texts import as_text, as_texts
from tibwer.model.kept import kept
from tibwer.text.builtin import SYLLABLE_DELIMITERS
from tibwer.text.forms import Form
from tibwer.text.passes import Passes, Replace
from tibwer.text.steps import NO_STEPS, TSEK, Steps

Preset = Literal["speech", "graphical", "bdrc"]
Normalization: TypeAlias = bool | Preset | Mapping[str, Any] | None

KEYS = ("preset", *(field.name for field in fields(Steps)))
"""What a dict of normalisation may hold."""

_PRESET_STEPS = {
    None: Steps(),
    "speech": Steps(drop_invisible=True),
    "graphical": Steps(drop_invisible=True),
    "bdrc": NO_STEPS,
}

_DELIMITER = rf"[\s{SYLLABLE_DELIMITERS}]"
# Most gaps are a single tsek already, and are not matched.
_OTHER_GAP = re.compile(f"{_DELIMITER}(?:{_DELIMITER}+|(?<!{TSEK}))")
_JOIN_SYLLABLES = Passes([Replace(_OTHER_GAP, TSEK), methodcaller("strip", TSEK)])


class Normalizer(NamedTuple):
    """What `normalize=` stands for. The two sides differ only under the "bdrc" preset."""

    prediction: Callable[[str], str]
    reference: Callable[[str], str]
    description: str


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
    """For a metric that scores gaps: its units are split already, and must not gain any."""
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
    """`normalize` for many texts.

    >>> normalize_all(["ཀ་་ཁ"], collapse_tseks=True)
    ['ཀ་ཁ']
    """
    return list(map(_build(**kwargs).prediction, as_texts(texts, "texts")))


@kept
def _build(preset: Preset | None = None, **options: Any) -> Normalizer:
    if preset is not None:
        check_choice("the normalisation preset", preset, Preset)
    if unknown := [key for key in options if key not in KEYS]:
        raise TypeError(f"unknown normalisation key {unknown[0]!r}; choose from {', '.join(KEYS)}")
    base = _PRESET_STEPS[preset]
    steps = replace(base, **options)
    passes = Passes(steps.passes())
    if preset is None:
        return Normalizer(passes, passes, ",".join(steps.describe()) or "none")
    finish = _finishing(preset)
    return Normalizer(
        passes.then(finish.prediction),
        passes.then(finish.reference),
        finish.description + ("" if steps == base else f"[{','.join(steps.describe())}]"),
    )


def _finishing(preset: Preset) -> Normalizer:
    """What a preset does after its steps."""
    if preset == "speech":
        return Normalizer(_JOIN_SYLLABLES, _JOIN_SYLLABLES, preset)
    siblings.require(siblings.SEGMENT, f"the {preset} preset")
    return siblings.segment.botok_preset(preset)
