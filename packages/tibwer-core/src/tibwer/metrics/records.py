"""The metrics that have a name: one record each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tibwer.metrics.bag import Bag, in_reference_order
from tibwer.metrics.options import OPTIONS, check_keywords
from tibwer.model import siblings
from tibwer.model.settings import TITLES
from tibwer.text.builtin import Characters, Stacks, Syllables, Whitespace
from tibwer.text.cache import Cached
from tibwer.text.segmenter import Segmenter

Metric = Literal[
    "cer",
    "stack",
    "ser",
    "bag",
    "whitespace",
    "wer",
    "wer-published",
    "wer-strict",
    "tagger",
    "bert",
    "gemini",
]
Level = Literal[
    "char",
    "stack",
    "syllable",
    "whitespace",
    "botok",
    "wer-published",
    "wer-strict",
    "tagger",
    "bert",
    "gemini",
]


@dataclass(frozen=True)
class MetricRecord:
    name: str
    title: str
    units: str
    """What it counts, in the plural."""
    segmenter: type[Segmenter] | str
    """A class of core, or the name of one in tibwer-segment. Its `unit` names the result's keys."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The settings that the name stands for."""
    shared: tuple[str, ...] = ()
    """The settings that it takes from an `Experiment`, which may hold other metrics too."""
    level: str | None = None
    """Its other name, as a `level=`."""
    arrange: Callable[[str, str], str] | None = None
    """Rewrites each normalised prediction, given its reference."""


_BOTOK, _MODEL = ("dictionary", "cache"), ("model", "cache")

METRICS = (
    MetricRecord("cer", "CER", "characters", Characters, level="char"),
    MetricRecord("stack", "stack ER", "stacks", Stacks),
    MetricRecord("ser", "SER", "syllables", Syllables, level="syllable"),
    MetricRecord("bag", "bag SER", "syllables", Bag, arrange=in_reference_order),
    MetricRecord("whitespace", "whitespace WER", "words", Whitespace),
    MetricRecord("wer", "WER", "words", "BotokSegmenter", shared=_BOTOK, level="botok"),
    MetricRecord(
        "wer-published", "published WER", "words", "BotokSegmenter", {"published": True}, _BOTOK
    ),
    MetricRecord("wer-strict", "strict WER", "words", "BotokSegmenter", {"strict": True}, _BOTOK),
    MetricRecord("tagger", "tagger WER", "words", "TaggerSegmenter", shared=("cache",)),
    MetricRecord("bert", "BERT WER", "words", "BertSegmenter", shared=_MODEL),
    MetricRecord("gemini", "Gemini WER", "words", "GeminiSegmenter", shared=_MODEL),
)

TITLES.update({record.name: record.title for record in METRICS})
_BY_NAME = {name: record for record in METRICS for name in (record.name, record.level) if name}
SHARED_SETTINGS = tuple(dict.fromkeys(key for record in METRICS for key in record.shared))


def named_record(metric: object) -> MetricRecord:
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or an instance of tibwer.Segmenter, not {metric!r}")
    if metric not in _BY_NAME:
        raise ValueError(f"unknown metric or level {metric!r}; choose from {', '.join(_BY_NAME)}")
    return _BY_NAME[metric]


def record_of(segmenter: Segmenter) -> MetricRecord:
    """The record that a segmenter describes itself as, or one made up for a user's own."""
    name = segmenter.describe().partition("(")[0]
    record = _BY_NAME.get(name)
    if record and getattr(record.segmenter, "unit", "wer") == segmenter.unit:
        return record
    return MetricRecord(name, segmenter.unit.upper(), "units", type(segmenter))


def make_segmenter(
    metric: Metric | Level | Segmenter, *, workers: int | None = None, **settings: Any
) -> Segmenter:
    """The segmenter of a metric or level, built with `settings`. A segmenter is returned as is.

    `workers` goes to a segmenter that waits on a server, as Gemini does.

    >>> make_segmenter("stack").segment("བསྒྲུབས")
    ['བ', 'སྒྲུ', 'བ', 'ས']
    """
    if isinstance(metric, Segmenter):
        _check_settings(
            settings, (), f"a segmenter that is already built ({type(metric).__name__})"
        )
        return metric
    record = named_record(metric)
    if not isinstance(record.segmenter, str):
        _check_settings(settings, ("cache",), record.name)
        cache = settings.get("cache")
        return record.segmenter() if cache is None else Cached(record.segmenter(), cache)
    build = getattr(siblings.require(siblings.SEGMENT, repr(metric)), record.segmenter)
    known = tuple(build.__dataclass_fields__)
    _check_settings(settings, known, record.name)
    if any(settings.get(key, value) != value for key, value in record.fixed.items()):
        raise ValueError(
            f"{metric!r} means {record.fixed}; leave that out, or choose another metric"
        )
    if workers is not None and "workers" in known:
        settings["workers"] = workers
    segmenter: Segmenter = build(**{**settings, **record.fixed})
    return segmenter


def _check_settings(settings: Mapping[str, Any], known: tuple[str, ...], of: str) -> None:
    """A keyword gets here when no one else took it, so it may be any option misspelt."""
    for name in settings:
        if name not in known:
            others = [other for other in (*known, *OPTIONS) if other != name]
            check_keywords({name: settings[name]}, others, of)
