"""From ids to text, in the way that the model's tokenizer needs."""

from itertools import groupby
from typing import Any, Literal

from tibwer.extend import check_choice, option, warn
from tibwer_hf.damage import Watch
from tibwer_hf.markers import find_blank, find_markers
from tibwer_hf.outputs import label_rows, prediction_rows

Decoding = Literal["auto", "generate", "ctc"]


class Decoder:
    """Reads predictions and labels with one tokenizer."""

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
        """The texts of the predictions and of the labels."""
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
        """An id that decodes to something visible."""
        for id_ in sorted(self._vocabulary.difference(self._tokenizer.all_special_ids)):
            if self._tokenizer.decode([id_]).strip():
                return int(id_)
        raise ValueError(
            f"this {type(self._tokenizer).__name__} has only special tokens; load its vocabulary"
        )


def _merges_repeats(source: Any, letter: int) -> bool:
    """Whether it decodes as CTC does. Its behaviour says so more surely than its class's name."""
    return bool(source.decode([letter, letter]) == source.decode([letter]))
