"""Several references for one sentence."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, overload

from tibwer.model.inputs.rows import pair_rows
from tibwer.model.inputs.texts import Texts, checked_texts


class AnyOf(str):
    """A sentence's references. To code that only carries or shows it, it is the first of them."""

    options: tuple[str, ...]

    def __new__(cls, *references: str) -> "AnyOf":
        self = super().__new__(cls, references[0])
        self.options = tuple(text for each in references for text in options_of(each))
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyOf) and self.options == other.options

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.options)

    def __repr__(self) -> str:
        return f"any_of{self.options!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return AnyOf, self.options


def options_of(reference: str) -> tuple[str, ...]:
    return reference.options if isinstance(reference, AnyOf) else (reference,)


@overload
def any_of(references: str, /, *others: str) -> str: ...  # type: ignore[overload-overlap]
@overload
def any_of(references: Mapping[Any, str], /, *others: Mapping[Any, str]) -> dict[Any, str]: ...
@overload
def any_of(references: Iterable[str], /, *others: Iterable[str]) -> list[str]: ...
def any_of(references: Texts, /, *others: Texts) -> str | dict[Any, str] | list[str]:
    """References of which each sentence takes the one with the fewest edits, then the first.

    Each argument is what a metric takes as its references, and so is the value.

    >>> any_of(["ངའི་དེབ", "ཀ"], ["ང་ཡི་དེབ", "ཁ"])
    [any_of('ངའི་དེབ', 'ང་ཡི་དེབ'), any_of('ཀ', 'ཁ')]
    """
    if not others:
        raise TypeError("any_of takes two or more sets of references, each as its own argument")
    first = list(references) if isinstance(references, Iterator) else references
    columns = []
    for number, other in enumerate(others, 2):
        right, left = pair_rows(other, first, (f"any_of's argument {number}", "its first argument"))
        columns.append(checked_texts(right))
    rows: list[str] = list(map(AnyOf, checked_texts(left), *columns))
    if isinstance(references, str):
        return rows[0]
    return rows if left.keys is None else dict(zip(left.keys, rows, strict=True))
