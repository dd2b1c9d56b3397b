"""Finding a segmenter by the name of its metric, or of its unit."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from tibwer.model import siblings
from tibwer.model.inputs.texts import as_texts
from tibwer.text.builtin import Characters, Stacks, Syllables, Whitespace
from tibwer.text.cache import Cached
from tibwer.text.segmenter import Segmenter

Metric = Literal["cer", "stack", "ser", "whitespace", "wer", "wer-strict", "bert", "gemini"]
Level = Literal["char", "stack", "syllable", "whitespace", "botok", "wer-strict", "bert", "gemini"]

_METRIC_OF_LEVEL = {"char": "cer", "syllable": "ser", "botok": "wer"}
_BUILT_IN: dict[str, Callable[[], Segmenter]] = {
    "cer": Characters,
    "stack": Stacks,
    "ser": Syllables,
    "whitespace": Whitespace,
}
_FROM_SIBLING: dict[str, tuple[str, dict[str, Any]]] = {
    "wer": ("BotokSegmenter", {}),
    "wer-strict": ("BotokSegmenter", {"strict": True}),
    "bert": ("BertSegmenter", {}),
    "gemini": ("GeminiSegmenter", {}),
}


def make_segmenter(
    metric: Metric | Level | Segmenter, *, workers: int | None = None, **settings: Any
) -> Segmenter:
    """The segmenter of a metric or level, built with `settings`. A segmenter is returned as is.

    `workers` concerns Gemini alone, the one segmenter that waits on a server.

    >>> make_segmenter("stack").segment("བསྒྲུབས")
    ['བ', 'སྒྲུ', 'བ', 'ས']
    """
    if isinstance(metric, Segmenter):
        segmenter = metric
    elif not isinstance(metric, str):
        raise TypeError(f"metric must be a name or an instance of tibwer.Segmenter, not {metric!r}")
    elif (name := _METRIC_OF_LEVEL.get(metric, metric)) in _BUILT_IN:
        segmenter = _BUILT_IN[name]()
        if (cache := settings.pop("cache", None)) is not None:
            segmenter = Cached(segmenter, cache)
    elif name in _FROM_SIBLING:
        class_name, fixed = _FROM_SIBLING[name]
        if name == "gemini" and workers is not None:
            settings["workers"] = workers
        if any(settings.pop(key, value) != value for key, value in fixed.items()):
            raise ValueError(f"{metric!r} means {fixed}; leave that out, or choose another metric")
        build: Callable[..., Segmenter] = siblings.load(class_name, needed_for=repr(metric))
        return build(**settings, **fixed)
    else:
        known = ", ".join([*_BUILT_IN, *_FROM_SIBLING, *_METRIC_OF_LEVEL])
        raise ValueError(f"unknown metric or level {metric!r}; choose from {known}")
    if settings:
        raise TypeError(
            f"unexpected argument for {segmenter.describe()}: {', '.join(settings)}; if it is "
            "a setting of a word segmenter, build that with it, as in BotokSegmenter(strict=True)"
        )
    return segmenter


def segment_all(
    texts: str | Iterable[str],
    method: Metric | Level | Segmenter = "botok",
    cache: Any = None,
    workers: int = 1,
    **kwargs: Any,
) -> list[list[str]]:
    """The tokens of each text. Each distinct text is segmented once, and kept in `cache`.

    >>> segment_all(["བོད་ཡིག", "ཀ"], method="syllable")
    [['བོད', 'ཡིག'], ['ཀ']]
    """
    checked = as_texts(texts, "texts")
    if cache is not None and isinstance(method, Segmenter):
        method = Cached(method, cache)
    elif cache is not None:
        kwargs["cache"] = cache
    segmenter = make_segmenter(method, workers=workers, **kwargs)
    return [list(segmentation.tokens) for segmentation in segmenter.segment_many(checked)]
