"""`compute_metrics` for `Trainer` and `Seq2SeqTrainer`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, Unpack

import tibwer
from tibwer.extend import check_choice, option, require, warn
from tibwer_hf.ctc import TIBETAN
from tibwer_hf.decoding import Decoder, Decoding

Metrics: TypeAlias = (
    tibwer.Metric | Iterable[tibwer.Metric] | Mapping[str, tibwer.Metric | tibwer.Segmenter]
)
WylieSide = Literal["predictions", "references", "both", None]


class ComputeMetrics:
    """Scores a Trainer's evaluations and keeps the last. Build it with `make_compute_metrics`."""

    results: dict[str, tibwer.Result]
    """The last finished evaluation, by metric. Each evaluation makes a new dict."""
    predictions: list[str]
    """Its texts, after any conversion from Wylie and before normalisation."""
    references: list[str]
    _pending: tuple[list[str], list[str]]

    def __init__(
        self,
        decoder: Decoder,
        segmenters: Mapping[str, tibwer.Metric | tibwer.Segmenter],
        wylie: WylieSide,
        options: dict[str, Any],
    ) -> None:
        self._decoder, self._wylie = decoder, wylie
        self._scorers = {name: tibwer.Scorer(each, **options) for name, each in segmenters.items()}
        # A bad model or key, or a missing library, should fail now and not after an epoch.
        if wylie:
            _from_wylie("")
        for scorer in self._scorers.values():
            scorer.segmenter.prepare()
        self.results, self.predictions, self.references = {}, [], []
        self.reset()

    def __call__(self, eval_prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """Score an evaluation. While `compute_result` is false, only add a batch to it."""
        # Taken out first, so that an error leaves nothing behind for the next evaluation.
        predictions, references = self._pending
        self.reset()
        texts = self._decoder.read(*_unpack(eval_prediction))
        predictions += self._convert(texts[0], "predictions")
        references += self._convert(texts[1], "references")
        if not compute_result:
            self._pending = predictions, references
            return {}
        if self._wylie == "predictions" and not any(map(TIBETAN.search, references)):
            remedy = option("wylie", "both")
            warn(f"the references hold no Tibetan; if they are Wylie too, pass {remedy}")
        self.results = {
            name: scorer(predictions, references) for name, scorer in self._scorers.items()
        }
        self.predictions, self.references = predictions, references
        return {
            f"tib_{statistic}_{_key(name)}": rate
            for name, result in self.results.items()
            for statistic, rate in (("micro", result.micro), ("macro", result.macro))
        }

    def reset(self) -> None:
        """Forget the batches of an evaluation that was interrupted under `batch_eval_metrics`."""
        self._pending = [], []

    def _convert(self, texts: list[str], side: WylieSide) -> Iterable[str]:
        return map(_from_wylie, texts) if self._wylie in (side, "both") else texts


def make_compute_metrics(
    tokenizer_or_processor: Any,
    metrics: Metrics = ("cer", "ser"),
    decoding: Decoding = "auto",
    normalize: tibwer.Normalization = False,
    *,
    wylie: WylieSide = None,
    blank: Any = None,
    **options: Unpack[tibwer.ScoringOptions],
) -> ComputeMetrics:
    """Build a `compute_metrics` that gives `tib_micro_NAME` and `tib_macro_NAME` for each metric.

    `metrics` lists names, or maps names of your own to metrics or segmenters. `decoding` says
    whether predictions are generated ids or CTC frames; "auto" goes by the tokenizer. `blank` is
    the blank of CTC, as an id, a token or the model itself, where that is no special token. `wylie`
    names the side to convert to Tibetan script. `normalize` and `options` are a `tibwer.Scorer`'s.

    To pick a checkpoint by one of these rates, set `greater_is_better=False`.
    """
    check_choice("wylie", wylie, WylieSide)
    named = _name_metrics(metrics)
    decoder = Decoder(tokenizer_or_processor, decoding, blank)
    return ComputeMetrics(decoder, named, wylie, {"normalize": normalize, **options})


def _name_metrics(metrics: Metrics) -> dict[str, tibwer.Metric | tibwer.Segmenter]:
    if isinstance(metrics, Mapping):
        names, chosen = list(metrics), list(metrics.values())
    else:
        several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
        names = chosen = list(metrics) if several else [metrics]
    for name in names:
        if not isinstance(name, str):
            raise TypeError(
                f"metrics holds {name!r} where a name should be; to use a segmenter, pass a dict "
                'that names its keys, such as {"ser": "ser", "words": segmenter}'
            )
    if not names or len(set(map(_key, names))) < len(names):
        raise ValueError(f"metrics must name at least one metric, and each once, not {names!r}")
    return dict(zip(names, chosen, strict=True))


def _from_wylie(text: Any) -> Any:
    return require("tibwer_segment", option("wylie"), "tibwer-segment[wylie]").from_wylie(text)


def _key(name: str) -> str:
    return name.replace("-", "_")


def _unpack(eval_prediction: Any) -> tuple[Any, Any]:
    """Take predictions and labels from an `EvalPrediction`, a `PredictionOutput` or a pair."""
    try:
        predictions, label_ids, *_ = eval_prediction
    except (TypeError, ValueError):
        raise TypeError(
            "compute_metrics takes an EvalPrediction or a pair (predictions, label_ids), "
            f"not this {type(eval_prediction).__name__}"
        ) from None
    if label_ids is None:
        raise ValueError('label_ids is None; the dataset needs a "labels" column')
    return predictions, label_ids
