"""The torchmetrics metric."""

import zlib
from typing import Any

import torch
import torchmetrics

import tibwer
from tibwer.extend import split_options


class TibetanErrorRate(torchmetrics.Metric):
    """Adds up the micro rate of the texts that every process has seen.

    It takes the metric and the options of a `tibwer.Scorer`. Other keywords go to
    `torchmetrics.Metric`.

    >>> rate = TibetanErrorRate("ser")
    >>> rate.update(["བཀྲ་ཤིས་བདེ་ལེག"], ["བཀྲ་ཤིས་བདེ་ལེགས།"])
    >>> rate.compute(), rate.edits, rate.reference_length
    (tensor(0.2500), tensor(1), tensor(4))
    """

    is_differentiable = False
    higher_is_better = False
    full_state_update = False
    plot_lower_bound = 0.0

    edits: torch.Tensor
    reference_length: torch.Tensor

    def __init__(
        self,
        metric: tibwer.Metric | tibwer.Segmenter = "ser",
        *,
        normalize: tibwer.Normalization = False,
        empty_references: tibwer.EmptyReferences = "skip",
        **kwargs: Any,
    ) -> None:
        options, kwargs = split_options(kwargs)
        super().__init__(**kwargs)
        self._scorer = tibwer.Scorer(
            metric, normalize=normalize, empty_references=empty_references, **options
        )
        self._scorer.segmenter.prepare()
        # Integers, since float32 stops counting exactly at 2**24.
        self.add_state("edits", torch.tensor(0), dist_reduce_fx="sum")
        self.add_state("reference_length", torch.tensor(0), dist_reduce_fx="sum")
        # A MetricCollection merges, for good, metrics whose states agree after the first batch.
        checksum = torch.tensor(zlib.crc32(self._scorer.signature.encode()))
        self.add_state("signature_checksum", checksum, dist_reduce_fx="max")

    def update(self, preds: tibwer.Texts, target: tibwer.Texts) -> None:
        """Add predictions and their references."""
        result = self._scorer(preds, target)
        self.edits += int(result.counts.edits[result.counted].sum())
        self.reference_length += int(result.counts.reference_length[result.counted].sum())

    def compute(self) -> torch.Tensor:
        """Divide the edits by the reference units, or give nan if there are none."""
        return torch.where(self.reference_length > 0, self.edits / self.reference_length, torch.nan)
