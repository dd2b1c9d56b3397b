"""The metrics that have a name. All that the rest of tibwer knows of one is in its record."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from tibwer.alignment.sequences import align
from tibwer.model import siblings
from tibwer.model.settings import TITLES, metric_name
from tibwer.scoring.options import Options, check_keywords
from tibwer.text.cache import Cached
from tibwer.text.segmenters import TSEK, Bag, Characters, Segmenter, Stacks, Syllables, Whitespace

_OtherWords = Literal["wer-published", "wer-strict", "tagger", "bert", "gemini"]
Metric = Literal["cer", "stack", "ser", "bag", "whitespace", "wer", _OtherWords]
Level = Literal["char", "stack", "syllable", "whitespace", "botok", _OtherWords]


class MetricRecord(NamedTuple):
    name: str
    title: str
    units: str
    """What it counts, in the plural."""
    segmenter: type[Segmenter] | str
    """A class of core, or the name of one in tibwer-segment. Its `unit` names the result's keys."""
    level: str | None = None
    """Its other name, as a `level=`."""
    fixed: Mapping[str, Any] = {}
    """The settings that the name stands for."""
    shared: tuple[str, ...] = ()
    """The settings that it takes from an `Experiment`, which may hold other metrics too."""
    cuts: tuple[str, ...] = ("clause", "syllable", "delimiter")
    """Where a text can be cut without changing its units, from the safest place on."""
    contextual: bool = False
    """Whether its units change with the text around them, as the words of a dictionary do."""
    scores_gaps: bool = False
    """Whether spaces and tseks are units."""
    indivisible: bool = False
    """Whether a unit has no parts, which could be optional or make it resemble another."""
    sees_fields: bool = False
    """Whether its units are the fields of CTM, STM and trn, which other metrics see joined."""
    arrange: Callable[[str, str], str] | None = None
    """Rewrites each normalised prediction, given its reference."""


def in_reference_order(prediction: str, reference: str) -> str:
    """Put the predicted syllables in the order that has the fewest edits.

    Those are the greater of the missing and the extra syllables, which is the bag rate.

    >>> in_reference_order("ག་ང། ཀ་ཅ", "ཀ་ཁ། ག་ང")
    'ཀ་ཅ་ག་ང'
    """
    units = Bag().segment(reference)
    edits = align(units, Bag().segment(prediction))
    spare = Counter(edit.hyp for edit in edits if edit.op != "D")

    def take(unit: str) -> bool:
        spare[unit] -= (found := spare[unit] > 0)
        return found

    missing = [edit for edit in edits if edit.op != "I" and not take(edit.ref)]
    # A syllable that is misread where it stands stays there, so that the display shows the slip.
    stand_ins = {edit.ref_index: edit.hyp for edit in missing if take(edit.hyp)}
    extra = [edit for edit in edits if edit.ref_index not in stand_ins or edit.op == "I"]
    extra = [edit for edit in extra if take(edit.hyp)][::-1]
    if max(len(missing), len(stand_ins) + len(extra)) == len(edits):
        return prediction
    for edit in missing:
        units[edit.ref_index] = stand_ins.get(edit.ref_index) or (extra.pop().hyp if extra else "")
    for edit in extra:
        units.insert(edit.ref_index, edit.hyp)
    return TSEK.join(filter(None, units))


def _words(name: str, title: str, segmenter: str, *shared: str, **facts: Any) -> MetricRecord:
    shared = (*shared, "cache")
    return MetricRecord(name, title, "words", segmenter, shared=shared, contextual=True, **facts)


_BY_SYLLABLE = ("syllable", "delimiter")

# fmt: off
METRICS = (
    MetricRecord("cer", "CER", "characters", Characters, "char", cuts=_BY_SYLLABLE,
                 scores_gaps=True, indivisible=True),
    MetricRecord("stack", "stack ER", "stacks", Stacks, cuts=_BY_SYLLABLE, scores_gaps=True),
    MetricRecord("ser", "SER", "syllables", Syllables, "syllable", cuts=_BY_SYLLABLE),
    MetricRecord("bag", "bag SER", "syllables", Bag, cuts=_BY_SYLLABLE, arrange=in_reference_order),
    MetricRecord("whitespace", "whitespace WER", "words", Whitespace, cuts=("clause", "space"),
                 sees_fields=True),
    _words("wer", "WER", "BotokSegmenter", "dictionary", level="botok"),
    _words("wer-published", "published WER", "BotokSegmenter", "dictionary",
           fixed={"published": True}),
    _words("wer-strict", "strict WER", "BotokSegmenter", "dictionary", fixed={"strict": True}),
    _words("tagger", "tagger WER", "TaggerSegmenter"),
    _words("bert", "BERT WER", "BertSegmenter", "model"),
    _words("gemini", "Gemini WER", "GeminiSegmenter", "model"),
)
# fmt: on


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
    name = metric_name(segmenter.describe())
    record = _BY_NAME.get(name)
    if record and getattr(record.segmenter, "unit", "wer") == segmenter.unit:
        return record
    return MetricRecord(name, segmenter.unit.upper(), "units", type(segmenter))


def make_segmenter(
    metric: Metric | Level | Segmenter, *, workers: int | None = None, **settings: Any
) -> Segmenter:
    """Build the segmenter of a metric or level with `settings`. A segmenter is returned as is.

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
    build = getattr(siblings.load(siblings.SEGMENT, repr(metric)), record.segmenter)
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
    """Refuse an unknown keyword. No one else took it, so it may be any option misspelt."""
    for name in settings:
        if name not in known:
            others = [other for other in (*known, *Options._fields) if other != name]
            check_keywords({name: settings[name]}, others, of)
