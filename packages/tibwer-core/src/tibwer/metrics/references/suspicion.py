"""Noticing the marks of an e-text in references that are scored as plain."""

from collections.abc import Sequence

from tibwer.model.errors import option
from tibwer.text.markup.derge import TELLTALE


def unread_marks(references: Sequence[str]) -> tuple[str, ...]:
    """A caveat, if one is due. Every line and page of such a text has a mark, so few are read."""
    if not references or "[" not in references[0]:
        return ()
    sample = [references[k] for k in range(0, len(references), 1 + len(references) // 50)]
    marks = [found[0] for found in map(TELLTALE.search, sample) if found]
    if 2 * len(marks) < len(sample):
        return ()
    return (
        f"the references have marks such as {marks[0]}, which are scored as text; if they come "
        f"from Esukhia's Derge Kangyur or Tengyur, pass {option('markup', 'derge')}",
    )
