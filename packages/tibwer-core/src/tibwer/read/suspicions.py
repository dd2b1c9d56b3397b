"""Signs that files will score, but not as the user meant."""

from collections.abc import Sequence

from tibwer.model.errors import option
from tibwer.read.contents import tibetan_share


def other_script(name: str, predictions: Sequence[str], references: Sequence[str]) -> list[str]:
    """A caveat if one side is in Tibetan script and the other is not."""
    shares = {"predictions": tibetan_share(predictions), "references": tibetan_share(references)}
    low, high = sorted(shares, key=shares.__getitem__)
    if not (0 <= shares[low] < 0.2 and shares[high] > 0.5):
        return []
    return [
        f"{name}: the {high} are in Tibetan script but the {low} are not; "
        f"if they are Wylie, pass {option('wylie', low)}"
    ]


def has_outer_spaces(texts: Sequence[str]) -> bool:
    return any(text != text.strip() for text in texts[:: 1 + len(texts) // 10_000])
