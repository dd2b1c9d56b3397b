"""The `evaluate` module.

`evaluate.load` copies this file elsewhere before it imports it, and takes the first metric class in
it. So imports must be absolute, and must not bring in another such class.
"""

import inspect
from typing import Any

import datasets
import evaluate

import tibwer
from tibwer.extend import pair_texts

_EVALUATE_OPTIONS = inspect.signature(evaluate.EvaluationModule.__init__).parameters

_INPUTS = """
Args:
    predictions, references: the texts.
    metric: "ser" (the default), "cer", or any other metric or segmenter of tibwer.
    Other keywords are those of `tibwer.Scorer`, such as `normalize`.
Returns:
    The result's summary: `micro_ser` and `macro_ser` (or `_cer`, `_stack`, `_wer`), the numbers of
    edits and sentences, and the signature. An undefined rate is None.
"""


class TibetanWer(evaluate.Metric):  # type: ignore[misc]
    """Character, syllable and word error rates for Tibetan."""

    def __init__(self, config_name: str | None = None, **options: Any) -> None:
        # evaluate ignores keywords that it does not know, so `normalize=True` would be lost.
        own = {key: options.pop(key) for key in list(options) if key not in _EVALUATE_OPTIONS}
        self._defaults: dict[str, Any] = {"metric": config_name or "ser", **own}
        tibwer.Scorer(**self._defaults)
        super().__init__(config_name, **options)

    # evaluate would split a bare string into characters, and turn 3 into "3".
    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add predictions and references, in any form that a `tibwer.Scorer` takes."""
        predictions, references = map(list, pair_texts(predictions, references))
        super().add_batch(predictions=predictions, references=references, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one prediction and its reference."""
        # evaluate.combine gives them under the names of the features.
        prediction = kwargs.pop("predictions", prediction)
        reference = kwargs.pop("references", reference)
        pair_texts([prediction], [reference])
        super().add(prediction=prediction, reference=reference, **kwargs)

    def compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> Any:
        """Score what was added, and these."""
        # evaluate discards the added rows even if it fails, so a bad option must fail first.
        tibwer.Scorer(**self._defaults | options)
        return super().compute(predictions=predictions, references=references, **options)

    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=TibetanWer.__doc__,
            citation="Segmented WER: Moore, Li and Lauren (2026), doi:10.1109/ACCESS.2026.3709206",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": text, "references": text}),
        )

    def _compute(
        self, predictions: list[str], references: list[str], **options: Any
    ) -> dict[str, Any]:
        return tibwer.Scorer(**self._defaults | options)(predictions, references).summary()
