"""Signs that decoded texts are not what the model or the dataset meant."""

import re
from typing import Any

from tibwer.extend import option, warn

TIBETAN = re.compile("[\u0f00-\u0fff]")

_CUT = "\ufffd"  # what a byte-level tokenizer makes of half a character
_MARKER = re.compile(r"<.+>|\[.+\]")


class Watch:
    """Gives each of its warnings once."""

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
        """`ids` are those that were decoded."""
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
