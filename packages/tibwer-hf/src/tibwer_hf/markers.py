"""The ids that stand for no text: the blank of CTC, and markers such as the end of a sentence."""

from numbers import Integral
from typing import Any

from tibwer.extend import check_whole, option
from tibwer_hf.damage import TIBETAN


def blank_of(config: Any) -> int | None:
    """As a model's own loss has it."""
    blank: int | None = getattr(config, "blank_token_id", None)
    return getattr(config, "pad_token_id", None) if blank is None else blank


def find_blank(given: Any, source: Any, tokenizer: Any) -> int | None:
    """`given` is an id, a token, a model or its config. Without it, ask the processor."""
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
    """The special tokens, less those that stand for text: an unknown one, a space, a tsek."""
    names = "unk_token_id", "word_delimiter_token_id", "phone_delimiter_token_id"
    special = set(tokenizer.all_special_ids) - {getattr(tokenizer, name, None) for name in names}
    tokens = tokenizer.get_vocab().items()
    return {id_ for token, id_ in tokens if id_ in special and not TIBETAN.search(token)}
