"""The way to every optional library. Each takes seconds to import, so none is until it is used."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tibwer
from tibwer.extend import option, require

METRIC_PATH = str(Path(__file__).resolve().with_name("evaluate_module.py"))
"""For `evaluate.load`, which refuses a `Path` and may take a relative one for a name on the Hub."""


def load_metric(metric: tibwer.Metric | tibwer.Segmenter | None = None, **options: Any) -> Any:
    """The `evaluate` module. `metric`, else "ser", and the options of a `Scorer` are defaults.

    The options of `evaluate.Metric`, such as `num_process`, are accepted too.

    >>> load_metric("cer").compute(predictions=["བོད"], references=["བོད་"])["micro_cer"]
    0.25
    """
    require("evaluate", "tibwer_hf.load_metric", "tibwer-hf[evaluate]")
    from tibwer_hf.evaluate_module import TibetanWer

    return TibetanWer(**options) if metric is None else TibetanWer(metric=metric, **options)


def load_from_wylie() -> Callable[[str], str]:
    segment = require("tibwer_segment", option("wylie"), "tibwer-segment[wylie]")
    from_wylie: Callable[[str], str] = segment.from_wylie
    from_wylie("")  # If pyewts is missing, say so now and not after an epoch.
    return from_wylie


def export(name: str) -> Any:
    """The module-level `__getattr__`. As in core, a missing class imports and fails when called."""
    if name != "TibetanErrorRate":
        raise AttributeError(f"module 'tibwer_hf' has no attribute {name!r}")
    if find_spec("torchmetrics") is None:
        return _without_torchmetrics
    from tibwer_hf.torch_metric import TibetanErrorRate

    return TibetanErrorRate


def _without_torchmetrics(*args: object, **kwargs: object) -> None:
    """Needs torchmetrics, which is not installed."""
    require("torchmetrics", "tibwer_hf.TibetanErrorRate", "tibwer-hf[torchmetrics]")
