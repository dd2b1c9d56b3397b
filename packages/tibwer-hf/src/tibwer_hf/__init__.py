"""Tibetan error rates for the Hugging Face Trainer, evaluate and torchmetrics.

Those libraries take seconds to import, so none is imported until it is used.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tibwer
from tibwer.extend import require
from tibwer_hf.ctc import ctc_argmax, mask_padded_frames
from tibwer_hf.trainer import ComputeMetrics, make_compute_metrics
from tibwer_hf.version import __version__

if TYPE_CHECKING:
    from tibwer_hf.torch_metric import TibetanErrorRate
else:

    def __getattr__(name: str) -> Any:
        if name != "TibetanErrorRate":
            raise AttributeError(f"module 'tibwer_hf' has no attribute {name!r}")
        if find_spec("torchmetrics") is None:  # as in core, the name imports and fails when called
            return lambda *args, **kwargs: require("torchmetrics", name, "tibwer-hf[torchmetrics]")
        from tibwer_hf.torch_metric import TibetanErrorRate

        return TibetanErrorRate


__all__ = [
    "METRIC_PATH",
    "ComputeMetrics",
    "TibetanErrorRate",
    "__version__",
    "ctc_argmax",
    "load_metric",
    "make_compute_metrics",
    "mask_padded_frames",
]

METRIC_PATH = str(Path(__file__).resolve().with_name("evaluate_module.py"))
"""The path of the `evaluate` module, in the form that `evaluate.load` takes."""


def load_metric(metric: tibwer.Metric | tibwer.Segmenter | None = None, **options: Any) -> Any:
    """Load the `evaluate` module, with `metric` and any options of a `Scorer` as its defaults.

    The options of `evaluate.Metric`, such as `num_process`, are accepted too.

    >>> load_metric("cer").compute(predictions=["བོད"], references=["བོད་"])["micro_cer"]
    0.25
    """
    require("evaluate", "tibwer_hf.load_metric", "tibwer-hf[evaluate]")
    from tibwer_hf.evaluate_module import TibetanWer

    return TibetanWer(**options) if metric is None else TibetanWer(metric=metric, **options)


def __dir__() -> list[str]:
    return __all__
