"""Turning what a Trainer collects into texts, in the way that the model's tokenizer needs."""

import re
import reprlib
from itertools import groupby
from typing import Any, Literal

import numpy as np

from tibwer.extend import check_choice, option, warn
from tibwer_hf.ctc import PADDING, TIBETAN, ctc_argmax, find_blank, find_markers

Decoding = Literal["auto", "generate", "ctc"]

_CUT = "\ufffd"  # what a byte-level tokenizer makes of half a character
_MARKER = re.compile(r"<.+>|\[.+\]")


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
        self._vocabulary = frozenset(tokenizer.get_vocab().values())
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
        self._options, self._silent = {"skip_special_tokens": True}, {self._blank}
        if _merges_repeats(tokenizer, letter):
            self._options = {"group_tokens": False}
            self._silent |= find_markers(tokenizer)
        elif not self._ctc:
            self._silent = set()
        self._watch = Watch(tokenizer)

    def read(self, predictions: Any, label_ids: Any) -> tuple[list[str], list[str]]:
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
        if foreign := label_set - self._vocabulary:
            raise ValueError(
                f"label_ids holds the id {min(foreign)}, which this "
                f"{type(self._tokenizer).__name__} lacks; pass the tokenizer that encoded them"
            )
        if self._ctc and self._blank in label_set.difference(self._tokenizer.all_special_ids):
            raise ValueError(
                f"label_ids holds the id {self._blank}, so that is not the blank; "
                f"pass the model in {option('blank')}"
            )
        references = list(map(self._text, labels))
        texts = list(map(self._text, predicted))
        self._watch.labels(label_set - self._silent, references)
        self._watch.predictions(set().union(*predicted) - self._silent, texts)
        if not self._ctc:
            self._watch.generated(texts, references)
        return texts, references

    def _text(self, ids: list[int]) -> str:
        ids = [id_ for id_ in ids if id_ not in self._silent]
        # The clean-up is meant for English, and removes spaces that CER counts.
        text: str = self._tokenizer.decode(ids, clean_up_tokenization_spaces=False, **self._options)
        return text

    def _find_letter(self) -> int:
        """Find an id that decodes to something visible."""
        for id_ in sorted(self._vocabulary.difference(self._tokenizer.all_special_ids)):
            if self._tokenizer.decode([id_]).strip():
                return int(id_)
        raise ValueError(
            f"this {type(self._tokenizer).__name__} has only special tokens; load its vocabulary"
        )


def _merges_repeats(source: Any, letter: int) -> bool:
    """Whether a tokenizer or processor merges repeated ids as it decodes, as CTC does."""
    return bool(source.decode([letter, letter]) == source.decode([letter]))


class Watch:
    """Warns, once each, of signs that decoded texts are not what was meant."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._tokens = {id_: token for token, id_ in tokenizer.get_vocab().items()}
        self._given: set[str] = set()

    def labels(self, ids: set[int], references: list[str]) -> None:
        tokenizer, characters, signs = self._tokenizer, set().union(*references), []
        if _CUT in characters:
            signs.append("U+FFFD, left by a cut inside a character (raise max_length, or split)")
        # Whisper's unknown token is also its end of text.
        markers = {tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.pad_token_id}
        if tokenizer.unk_token_id in ids - markers:
            signs.append(f"{tokenizer.unk_token} (add the missing characters to the vocabulary)")
        spelled = TIBETAN.findall("".join(self._tokens[id_] for id_ in ids))
        if lost := sorted(set(spelled) - characters):
            signs.append(
                f"{' '.join(lost)}, which decoding drops or replaces (make no Tibetan token "
                "special, and give a word delimiter as replace_word_delimiter_char too)"
            )
        if signs:
            self._warn(
                "labels",
                f"the tokenizer is losing Tibetan: the labels hold {' and '.join(signs)}; "
                "the rates are against these damaged references",
            )

    def predictions(self, ids: set[int], texts: list[str]) -> None:
        unknown = self._tokenizer.unk_token_id  # what CTC tokenizers make of a foreign id
        tokens = {self._tokens.get(id_) or self._tokens.get(unknown, "") for id_ in ids}
        for token in sorted(filter(_MARKER.fullmatch, tokens)):
            if any(token in text for text in texts):
                self._warn(
                    token,
                    f"the predictions hold {token}, which is scored as text; if it is the model's "
                    f"blank, pass the model or the blank's id in {option('blank')}",
                )

    def generated(self, predictions: list[str], references: list[str]) -> None:
        longest = max(map(len, predictions), default=0)
        # Not all characters take equally many tokens, so cut texts differ somewhat in length.
        if any(
            text.endswith(_CUT) and 0.8 * longest < len(text) < len(reference)
            for text, reference in zip(predictions, references, strict=True)
        ):
            self._warn(
                "generated",
                "long predictions stop inside a character, and their missing ends count as errors; "
                "raise generation_max_length, or split the clips",
            )

    def _warn(self, kind: str, message: str) -> None:
        if kind not in self._given:
            self._given.add(kind)
            warn(message)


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
