"""Turning what a Trainer collects into texts, in the way that the model's tokenizer needs."""

import copy
import reprlib
import sys
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np

from tibwer.extend import check_choice, option, warn
from tibwer_hf.ctc import PADDING, TIBETAN, ctc_argmax, find_blank, find_markers

Decoding = Literal["auto", "generate", "ctc"]

_CUT = "\ufffd"  # what a byte-level tokenizer makes of half a character
_WHISPER_POSITIONS = 448


class Sample(NamedTuple):
    """The texts of one sample, and the number of tokens in each."""

    prediction: str
    reference: str
    prediction_tokens: int
    reference_tokens: int


class Decoder:
    """Decodes predictions and labels with one tokenizer."""

    def __init__(self, tokenizer_or_processor: Any, decoding: Decoding, blank: Any = None) -> None:
        check_choice("decoding", decoding, Decoding)
        source = tokenizer_or_processor
        self._tokenizer = tokenizer = getattr(source, "tokenizer", source)
        if not hasattr(tokenizer, "decode") or not hasattr(tokenizer, "all_special_ids"):
            raise TypeError(
                "tokenizer_or_processor must be a transformers tokenizer or a processor that has "
                f"one, not {type(source).__name__}; pass what encoded the labels"
            )
        if hasattr(type(source), "language_model"):
            warn(
                f"the language model of {type(source).__name__} is not used, so these rates are "
                "those of greedy decoding; pass its .tokenizer to silence this"
            )
            source = tokenizer
        if TIBETAN.search(delimiter := str(getattr(tokenizer, "word_delimiter_token", ""))):
            self._tokenizer = copy.copy(tokenizer)  # which would decode its tseks as spaces
            self._tokenizer.replace_word_delimiter_char = delimiter
        self._tokens = {id_: token for token, id_ in tokenizer.get_vocab().items()}
        letter = self._find_letter()
        # The processor is asked, since a transducer's may wrap a CTC tokenizer and keep repeats.
        self._ctc = _merges_repeats(source, letter) if decoding == "auto" else decoding == "ctc"
        self._blank = find_blank(blank, source, tokenizer)
        if self._ctc and self._blank is None:
            raise ValueError(
                f"CTC decoding needs a blank, but this {type(tokenizer).__name__} has no pad "
                f"token; pass the model in {option('blank')}, or set its pad_token to the blank"
            )
        # A CTC tokenizer would merge the letters of དད, and drop <unk> with the special tokens.
        merges = _merges_repeats(tokenizer, letter)
        self._options = {"group_tokens": False} if merges else {"skip_special_tokens": True}
        silent = {self._blank, *find_markers(tokenizer)} if merges or self._ctc else set()
        self._spoken = self._tokens.keys() - silent
        self._warned: set[str] = set()

    def read(self, predictions: Any, label_ids: Any) -> list[Sample]:
        """Decode the predictions and the labels."""
        predicted, labels = prediction_rows(predictions, self._ctc), label_rows(label_ids)
        if len(predicted) != len(labels):
            raise ValueError(
                f"predictions has {len(predicted)} rows and label_ids has {len(labels)}; "
                "give one of each for every sample"
            )
        if self._ctc:
            predicted = [[id_ for id_, _ in groupby(row)] for row in predicted]
        label_set = set().union(*labels)
        # Predictions are exempt: models often round their vocabulary up.
        if foreign := label_set - self._tokens.keys():
            raise ValueError(
                f"label_ids holds the id {min(foreign)}, which this "
                f"{type(self._tokenizer).__name__} lacks; pass the tokenizer that encoded them"
            )
        if self._ctc and self._blank in label_set.difference(self._tokenizer.all_special_ids):
            raise ValueError(
                f"label_ids holds the id {self._blank}, so that is not the blank; "
                f"pass the model in {option('blank')}"
            )
        texts = [list(map(self._text, side)) for side in (predicted, labels)]
        pad = self._tokenizer.pad_token_id
        lengths = [[len(row) - row.count(pad) for row in side] for side in (predicted, labels)]
        self._check_labels(label_set & self._spoken, set().union(*texts[1]))
        return list(map(Sample, *texts, *lengths))

    def _text(self, ids: list[int]) -> str:
        ids = [id_ for id_ in ids if id_ in self._spoken]
        # The clean-up is meant for English, and removes spaces that CER counts.
        text: str = self._tokenizer.decode(ids, clean_up_tokenization_spaces=False, **self._options)
        # The unknown token is one character, however long its name is.
        return text.replace(self._tokens.get(self._tokenizer.unk_token_id, _CUT), _CUT)

    def _check_labels(self, ids: set[int], characters: set[str]) -> None:
        """Warn if the labels have lost part of the texts that they were made from."""
        tokenizer, sign = self._tokenizer, None
        # Whisper's unknown token is also its end of text.
        markers = {tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.pad_token_id}
        spelled = TIBETAN.findall("".join(self._tokens[id_] for id_ in ids))
        if tokenizer.unk_token_id in ids - markers:
            sign = f"{tokenizer.unk_token} (add the missing characters to the vocabulary)"
        elif _CUT in characters:
            sign = "U+FFFD, left by a cut inside a character (raise max_length, or split)"
        elif lost := sorted(set(spelled) - characters):
            sign = f"{' '.join(lost)}, which decoding drops (make no Tibetan token special)"
        if sign:
            self._warn("labels", f"the labels hold {sign}; the rates are against what is left")

    def check_lengths(self, samples: list[Sample], trainer: Any) -> None:
        """Warn if references have more tokens than the model may generate."""
        limit = sys.maxsize if self._ctc else self._generation_limit(samples, trainer)
        if too_long := sum(sample.reference_tokens > limit for sample in samples):
            self._warn(
                "lengths",
                f"{too_long} of {len(samples)} references are longer than the {limit} tokens that "
                "the model may generate, so even a perfect model is charged for their ends; raise "
                "generation_max_length if the model allows it, or else split the clips",
            )

    def _generation_limit(self, samples: list[Sample], trainer: Any) -> int:
        if trainer is not None and getattr(trainer.args, "predict_with_generate", False):
            given, config = getattr(trainer, "_gen_kwargs", {}), trainer.model.generation_config
            limits = (given.get(k) or getattr(config, k) for k in ("max_new_tokens", "max_length"))
            limit = next(filter(None, limits), sys.maxsize)
            return int(min(limit, getattr(trainer.model.config, "max_target_positions", limit)))
        # With no Trainer to ask, a longest prediction that stops inside a character shows it.
        longest = max(samples, key=lambda sample: sample.prediction_tokens, default=None)
        if longest and longest.prediction.endswith(_CUT):
            return longest.prediction_tokens
        return _WHISPER_POSITIONS if "Whisper" in type(self._tokenizer).__name__ else sys.maxsize

    def _warn(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            warn(message)

    def _find_letter(self) -> int:
        """Find an id that decodes to something visible."""
        for id_ in sorted(self._tokens.keys() - self._tokenizer.all_special_ids):
            if self._tokenizer.decode([id_]).strip():
                return int(id_)
        raise ValueError(
            f"this {type(self._tokenizer).__name__} has only special tokens; load its vocabulary"
        )


def _merges_repeats(source: Any, letter: int) -> bool:
    """Whether a tokenizer or processor merges repeated ids as it decodes, as CTC does."""
    return bool(source.decode([letter, letter]) == source.decode([letter]))


def prediction_rows(predictions: Any, ctc: bool) -> list[list[int]]:
    """List each sample's predicted ids, without padding. Under CTC there is one for each frame."""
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
    """List each sample's label ids, without padding."""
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
    """Split into batches. A list holds rows, or batches under `eval_do_concat_batches=False`."""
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
