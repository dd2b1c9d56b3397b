"""The labels of each sentence, such as its speaker."""

from collections.abc import Sequence

from tibwer.model.errors import InputError, option
from tibwer.read.options import Options
from tibwer.read.rows import Rows
from tibwer.read.table import offer

BUILT_IN = ("length",)
"""Labels that an experiment works out for itself, unless a file has them."""


def gather_labels(sides: Sequence[Rows], options: Options) -> dict[str, list[str]]:
    """The references' own labels, and those asked for from whichever side has them first."""
    found = {name: values for rows in reversed(sides) for name, values in rows.labels.items()}
    for name in options.label_column:
        if name not in found and name not in BUILT_IN:
            known = dict.fromkeys([*found, *(title for rows in sides for title in rows.spare)])
            cause = f"{sides[0].name} has no column {name!r}"
            if not known:
                raise InputError(f"{cause}; join a table of them by id, with ", option("labels"))
            raise InputError(cause, *offer("label_column", [*known, *BUILT_IN]))
    names = dict.fromkeys([*options.label_column, *sides[0].labels])
    return {name: [(cell or "").strip() for cell in found[name]] for name in names if name in found}
