"""The options of a `Scorer`: as types for editors, and as checked values."""

import os
from collections.abc import Collection, Mapping, MutableMapping
from typing import Any, Literal, NamedTuple, TypedDict

from tibwer.alignment.aligner import Backend
from tibwer.alignment.oracle import Costs
from tibwer.model.errors import check_choice, check_options, check_whole
from tibwer.model.settings import EmptyReferences, Settings, TieBreak
from tibwer.text.alternatives import PARTICLE_CLASSES, Classes, Equivalents, as_classes, digest
from tibwer.text.markup import Markup
from tibwer.text.normalize import KEYS, Normalization, Normalizer

Detail = Literal["full", "rates"]


class ScoringOptions(TypedDict, total=False):
    """The keyword options that every metric's function takes. `Scorer` explains them."""

    markup: Markup | None
    equivalents: Equivalents | None
    costs: Costs
    tie_break: TieBreak
    empty_references: EmptyReferences
    cap: float | None
    workers: int | None


class ExperimentOptions(ScoringOptions, total=False):
    """The options of `Scorer` that an experiment applies to all its metrics."""

    normalize: Normalization
    backend: Backend
    detail: Detail
    dictionary: str | os.PathLike[str] | None
    model: str | os.PathLike[str]
    cache: MutableMapping[Any, Any] | str | os.PathLike[str] | None


class ScorerOptions(ExperimentOptions, total=False):
    """All the keywords of `Scorer`. These last are settings of one word segmenter or another."""

    on_error: Literal["fallback", "raise"]
    strict: bool
    published: bool
    engine: Literal["auto", "botok"]
    tokenizer: Any
    device: Any
    nlp: Any
    max_syllables: int | None
    trust_remote_code: bool
    prompt: str | None
    api_key: str | None
    client: Any
    timeout: float
    max_retries: int
    pause: float
    max_output_tokens: int | None
    max_repetition_ratio: float | None
    repetition_window: int | None
    generation_config: Any


class Options(NamedTuple):
    """The options that are the same for every metric. `checked_options` makes them."""

    normalize: Normalization = False
    markup: Markup | None = None
    equivalents: Classes | None = None
    costs: Costs = "unit"
    backend: Backend = "auto"
    detail: Detail = "full"
    tie_break: TieBreak = "insertion"
    empty_references: EmptyReferences = "skip"
    cap: float | None = None
    workers: int | None = None

    def settings(self, unit: str, metric: str, normalizer: Normalizer | None = None) -> Settings:
        """Those of the options that can change a number."""
        comparing = {
            "markup": self.markup,
            "equivalents": "particles"
            if self.equivalents == PARTICLE_CLASSES
            else self.equivalents and digest(self.equivalents),
            "costs": self.costs != "unit" and self.costs,
        }
        return Settings(
            unit,
            metric,
            normalizer.description if normalizer else "none",
            self.empty_references,
            self.cap,
            self.tie_break,
            comparing=tuple(f"{key}:{value}" for key, value in comparing.items() if value),
            rates_empty=bool(normalizer and normalizer.rates_empty),
        )


def checked_options(given: Mapping[str, Any]) -> Options:
    """Check the options, and copy any that the caller could change later."""
    own = dict(given)
    if own.get("equivalents") is not None:
        own["equivalents"] = as_classes(own["equivalents"])
    if isinstance(own.get("normalize"), Mapping):
        own["normalize"] = dict(own["normalize"])
    options = Options(**own)
    check_choice("backend", options.backend, Backend)
    check_choice("detail", options.detail, Detail)
    check_choice("costs", options.costs, Costs)
    if options.workers is not None:
        check_whole("workers", options.workers, 1)
    if options.markup is not None:
        check_choice("markup", options.markup, Markup)
    return options


def check_keywords(given: Mapping[str, Any], known: Collection[str], of: str) -> None:
    """Raise for a keyword that `of` does not take.

    A step of normalisation is a flag of the command, and so is easily taken for a keyword.
    """
    for name, value in given.items():
        if name in KEYS and name not in known:
            steps = {name: value}
            raise TypeError(f"unknown option {name!r} for {of}; pass normalize={steps!r}")
    check_options(given, dict.fromkeys(known), of)


def split_options(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part the keywords into those of `Options` and the others."""
    own = {key: value for key, value in given.items() if key in Options._fields}
    return own, {key: value for key, value in given.items() if key not in own}
