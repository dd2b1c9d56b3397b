"""Recognising the output of a collapsed model."""

from tibwer.model.inputs.texts import as_text


def repetition_ratio(text: str) -> float:
    """Length over distinct characters. It grows with length, even in ordinary text.

    >>> repetition_ratio("ཀ་ཀ་ཀ་")
    3.0
    """
    return len(text) / len(set(text)) if as_text(text, "text") else 0.0


def is_degenerate(text: str, threshold: float = 10.0) -> bool:
    """Whether the repetition ratio is above `threshold`.

    >>> is_degenerate("ཀ་" * 11)
    True
    """
    return repetition_ratio(text) > threshold
