"""What CTC models need: finding the blank, picking each frame's id, and silencing padded frames."""

import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from tibwer.extend import check_whole, option

PADDING = -100
"""What the Trainer and its collators pad with, in ids and in logits alike."""

TIBETAN = re.compile("[\u0f00-\u0fff]")
_MARKER = re.compile(r"<(?!0x)[\w/|]+>|\[\w+\]")  # <0xE0> is a byte
_IMPOSSIBLE = -1e4  # a logit that no decoder picks, and that is finite in float16
_KINDS = ("lm_head", "_get_feat_extract_output_lengths"), ("ctc_head", "_get_output_attention_mask")


def ctc_argmax(logits: Any, labels: Any = None) -> Any:
    """Keep each frame's best id instead of all its logits, as `preprocess_logits_for_metrics`.

    The ids keep a last axis of length 1. It tells `make_compute_metrics` that they were logits, so
    that teacher-forced ones are still refused. Generated ids pass through unchanged.

    >>> import numpy as np
    >>> ctc_argmax(np.array([[[0.1, 0.9], [-100, -100]]])).tolist()
    [[[1], [-100]]]
    """
    if isinstance(logits, tuple):
        logits = logits[0]
    if logits.ndim != 3 or logits.shape[2] == 1:
        return logits
    # Spelled so that it runs on arrays, and on tensors of any precision without leaving the device.
    ids = logits.argmax(-1)
    ids[(logits == PADDING).all(-1)] = PADDING
    return ids[..., None]


def mask_padded_frames(model: Any) -> Any:
    """Make a CTC model in evaluation mode emit the blank wherever the mask of its input is 0.

    Frames that pad a clip to the longest of its batch hold ordinary logits, and the Trainer does
    not pass the mask on to a metric, so only the model can tell them from speech. The loss and
    training are unaffected. Returns the handle of a forward hook, whose `remove()` undoes this.
    """
    if not any(hasattr(model, head) and hasattr(model, counter) for head, counter in _KINDS):
        raise TypeError(
            "model must be a CTC model of the Wav2Vec2 family, such as Wav2Vec2ForCTC, or like "
            f"OmniASRForCTC, not {type(model).__name__}; for another kind, evaluate with "
            "per_device_eval_batch_size=1, which pads nothing"
        )
    return model.register_forward_hook(_silence_padding, with_kwargs=True)


def _silence_padding(
    model: Any, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any
) -> None:
    mask = args[1] if len(args) > 1 else kwargs.get("attention_mask", kwargs.get("padding_mask"))
    if model.training or mask is None:
        return
    values = output.values() if isinstance(output, Mapping) else output
    logits = next(value for value in values if value.ndim == 3)  # after the loss, if there is one
    # The model's own CTC loss counts its frames in the same way.
    if hasattr(model, "ctc_head"):
        lengths = model._get_output_attention_mask(
            mask.flatten(1), target_length=logits.shape[1]
        ).sum(-1)
    else:
        lengths = model._get_feat_extract_output_lengths(mask.long().sum(-1)).long()
    silence = logits.new_full(logits.shape[2:], _IMPOSSIBLE)
    silence[blank_of(model.config)] = 0
    for row, length in enumerate(lengths.tolist()):
        logits[row, length:] = silence


def blank_of(config: Any) -> int | None:
    """Read the blank's id from a config, as the model's own loss does."""
    blank: int | None = getattr(config, "blank_token_id", None)
    return getattr(config, "pad_token_id", None) if blank is None else blank


def find_blank(given: Any, source: Any, tokenizer: Any) -> int | None:
    """Find the blank's id from the user's `blank=`, or else from the processor or tokenizer."""
    vocabulary: dict[str, int] = tokenizer.get_vocab()
    if given is None:
        # Parakeet's processor names a blank even where the vocabulary has none.
        if hasattr(source, "blank_token"):
            return vocabulary.get(source.blank_token, tokenizer.pad_token_id)
        own = getattr(source, "blank_token_id", None)
        return blank_of(tokenizer) if own is None else int(own)
    if isinstance(given, Integral):
        check_whole("blank", given, 0)
        return int(given)
    found = (
        vocabulary.get(given)
        if isinstance(given, str)
        else blank_of(getattr(given, "config", given))
    )
    if found is None:
        shown = repr(given) if isinstance(given, str) else f"this {type(given).__name__}"
        raise ValueError(
            f"{option('blank')} takes an id, a token of the vocabulary, or a CTC model, not {shown}"
        )
    return found


def find_markers(tokenizer: Any) -> set[int]:
    """Find the tokens that stand for no text: special ones, and others such as `[PAD]`."""
    names = "unk_token_id", "word_delimiter_token_id", "phone_delimiter_token_id"
    special, tokens = set(tokenizer.all_special_ids), tokenizer.get_vocab().items()
    return {
        id_
        for token, id_ in tokens
        if (id_ in special or _MARKER.fullmatch(token)) and not TIBETAN.search(token)
    } - {getattr(tokenizer, name, None) for name in names}
