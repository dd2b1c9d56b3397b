"""A normalisation as a row of passes, so that a unit can be followed back through them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

Pass: TypeAlias = Callable[[str], str]


@dataclass(frozen=True)
class Replace:
    """A pass that says exactly what it changes: each match becomes `by`, one character or none."""

    pattern: re.Pattern[str]
    by: str = ""

    def __call__(self, text: str) -> str:
        return self.pattern.sub(self.by, text)


class Passes(tuple[Pass, ...]):
    """Applies each of its passes in turn."""

    def __call__(self, text: str) -> str:
        for each in self:
            text = each(text)
        return text

    def then(self, more: Pass) -> "Passes":
        return Passes((*self, *(more if isinstance(more, Passes) else [more])))
