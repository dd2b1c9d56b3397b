"""From what a Trainer collects, in any of its layouts, to one list of ids for each sample."""

import reprlib
from typing import Any

import numpy as np

from tibwer.extend import option
from tibwer_hf.frames import PADDING, ctc_argmax


def prediction_rows(predictions: Any, ctc: bool) -> list[list[int]]:
    """The predicted ids without padding. Under CTC there is one for each frame."""
    rows = []
    for batch in _batches(predictions):
        if isinstance(batch, tuple):  # the logits, then hidden states and the like
            batch = batch[0]
        if getattr(batch, "ndim", None) == 3:
            if not ctc:
                raise ValueError(
                    "predictions are logits, not generated ids. A decoder's logits are "
                    "teacher-forced, so they spell no transcript: use Seq2SeqTrainer with "
                    "predict_with_generate=True, or for a CTC model pass "
                    f"{option('decoding', 'ctc')}"
                )
            batch = ctc_argmax(batch)[..., 0]
        rows += _rows(batch, "predictions")
    return rows


def label_rows(label_ids: Any) -> list[list[int]]:
    """The labels' ids without padding."""
    rows = []
    for batch in _batches(label_ids):
        if isinstance(batch, tuple):
            raise TypeError(
                f"label_ids is a tuple of {len(batch)} kinds of label; "
                'set label_names=["labels"] in the training arguments'
            )
        rows += _rows(batch, "label_ids")
    return rows


def _batches(value: Any) -> list[Any]:
    """A list holds batches under `eval_do_concat_batches=False`, but it may also hold rows."""
    if not isinstance(value, list):
        return [value]
    return [item if isinstance(item, tuple) or _depth(item) > 1 else [item] for item in value]


def _depth(value: Any) -> int:
    return int(value.ndim if hasattr(value, "ndim") else np.ndim(value))


def _rows(batch: Any, name: str) -> list[list[int]]:
    # NumPy cannot read a tensor that is on a GPU, but a list will do from anywhere.
    ids = np.asarray(batch.tolist() if hasattr(batch, "cpu") else batch)
    if ids.shape == (0,):
        return []
    if ids.ndim != 2 or (ids.size and ids.dtype.kind not in "iu"):
        raise TypeError(
            f"{name} must hold a row of integer ids for each sample, not {reprlib.repr(batch)} "
            f"(shape {ids.shape}, {ids.dtype}); to score texts, call tibwer.score"
        )
    if len(stray := ids[(ids < 0) & (ids != PADDING)]):
        raise ValueError(f"{name} holds the id {stray[0]}; pad with {PADDING} or the pad token")
    return [row[row != PADDING].tolist() for row in ids]
