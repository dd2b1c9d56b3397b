"""Tibetan error rates for the Hugging Face Trainer, evaluate and torchmetrics."""

from typing import TYPE_CHECKING

from tibwer_hf import extras
from tibwer_hf.extras import METRIC_PATH, load_metric
from tibwer_hf.frames import ctc_argmax, mask_padded_frames
from tibwer_hf.trainer import ComputeMetrics, make_compute_metrics
from tibwer_hf.version import __version__

if TYPE_CHECKING:
    from tibwer_hf.torch_metric import TibetanErrorRate
else:
    __getattr__ = extras.export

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


def __dir__() -> list[str]:
    return __all__
