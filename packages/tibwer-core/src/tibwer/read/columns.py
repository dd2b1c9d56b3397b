"""Which columns of a table hold the references, the predictions and the ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NoReturn

from tibwer.read.sheet import ID, TEXT, Sheet
from tibwer.read.suspicions import is_tibetan

UNNAMED = "Unnamed: "
"""With its number, the title of a column that has none, as in pandas."""

_REFERENCES = {"reference", "references", "ref", "target", "gold", "ground_truth", "truth", "gt"}
_PREDICTIONS = {"prediction", "predictions", "pred", "pred_text", "hypothesis", "hyp", "output"}
_EITHER = {"text", "sentence", "transcript", "transcription"}
_IDS = {"utt_id", "utterance_id", "key", "audio_filepath", "file_name", "filename", "path", "page"}
_HINT_OF_OUTPUT = re.compile("pred|hyp|output|transcri")


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named. A name left out is filled in only where it is obvious."""

    reference: str | None
    predictions: tuple[str, ...]
    ids: tuple[str, ...]
    labels: tuple[str, ...]

    def knows(self, title: str) -> bool:
        """Whether a cell could be a column's name, which tells a header from a title."""
        given = {self.reference or ID, *self.predictions, *self.ids, *self.labels}
        return (
            _plain(title) in {ID, *map(_plain, given)} | _REFERENCES | _PREDICTIONS | _EITHER | _IDS
        )

    def reference_column(self, sheet: Sheet) -> int:
        if not sheet.is_table:
            return sheet.header.index(TEXT)
        if self.reference is not None:
            return _named(sheet, self.reference, "--ref-column")
        found = _among(sheet, _REFERENCES) or _among(sheet, _EITHER)
        found = found or self._sole_text(sheet, unless=_PREDICTIONS)
        if len(found) != 1:
            ask(sheet, "which column holds the references", "--ref-column")
        return found[0]

    def prediction_columns(self, sheet: Sheet, reference: int | None) -> list[int]:
        """`reference` is the column of this same sheet that holds the references, if one does."""
        if not sheet.is_table:
            return [sheet.header.index(TEXT)]
        if self.predictions:
            found = [k for name in self.predictions for k in self.matches(sheet, name, reference)]
            if not found:
                refuse_name(sheet, self.predictions[0], "--hyp-column")
            return list(dict.fromkeys(found))
        found = _among(sheet, _PREDICTIONS)
        if reference is None and not found:
            found = _among(sheet, _EITHER) or self._sole_text(sheet, unless=_REFERENCES)
            # In a test set with a model's column added, "text" is still the reference.
            if any(_may_be_output(sheet, k) for k in self.spare_columns(sheet, found)):
                found = []
        if len(found) != 1 or found == [reference]:
            ask(sheet, "which column holds the predictions", "--hyp-column")
        return found

    def matches(self, sheet: Sheet, pattern: str, reference: int | None) -> list[int]:
        """A pattern with `*` passes over the columns that have another part to play."""
        if "*" not in pattern or pattern in sheet.header:
            return [] if (column := find(sheet, pattern)) is None else [column]
        taken = {
            reference,
            *self._bookkeeping(sheet),
            *_unnamed(sheet),
            find(sheet, self.reference or ""),
        }
        shape = re.compile(".*".join(map(re.escape, _plain(pattern).split("*"))))
        return [
            k
            for k, title in enumerate(sheet.header)
            if k not in taken and shape.fullmatch(_plain(title))
        ]

    def id_columns(self, sheet: Sheet) -> list[int]:
        """No columns if the sheet has no obvious id."""
        if not sheet.is_table:
            return [0] if ID in sheet.header else []
        found = _among(sheet, {ID}) or _among(sheet, _IDS)
        if len(self.ids) == len(found) == 1 and find(sheet, self.ids[0]) is None:
            return found  # the name is another table's
        if self.ids:
            return [_named(sheet, name, "--id-column") for name in self.ids]
        if found and _plain(sheet.header[found[0]]) == "audio_filepath" and len(found) == 1:
            return found + _among(sheet, {"offset"})  # NeMo cuts one file into many clips
        return found if len(found) == 1 else []

    def spare_columns(self, sheet: Sheet, texts: Collection[int]) -> list[int]:
        """The columns besides `texts` that have no known part to play."""
        known = _among(sheet, _REFERENCES | _PREDICTIONS | _EITHER)
        taken = {*texts, *known, *self._bookkeeping(sheet)}
        return [k for k in range(len(sheet.header)) if k not in taken]

    def _bookkeeping(self, sheet: Sheet) -> set[int | None]:
        return {*self.id_columns(sheet), *(find(sheet, label) for label in self.labels)}

    def _sole_text(self, sheet: Sheet, unless: set[str]) -> list[int]:
        # Without a known name beside it, the "header" might be the first row of data.
        if not self.id_columns(sheet):
            return []
        taken = {*self._bookkeeping(sheet), *_unnamed(sheet), *_among(sheet, unless)}
        return [k for k in range(len(sheet.header)) if k not in taken]


def find(sheet: Sheet, name: str) -> int | None:
    """The column of that name, whatever its case and spacing."""
    found = [k for k, title in enumerate(sheet.header) if title == name]
    found = found or _among(sheet, {_plain(name)})
    if len(found) > 1:
        raise ValueError(f"{sheet.name} has {len(found)} columns named {name!r}; rename them")
    return found[0] if found else None


def refuse_name(sheet: Sheet, name: str, flag: str) -> NoReturn:
    raise ValueError(f"{sheet.name} has no column {name!r}; give {flag} one of: {_list(sheet)}")


def ask(sheet: Sheet, question: str, flag: str) -> NoReturn:
    remedy = f"give {flag} one of: {_list(sheet)}"
    if any(is_tibetan([title]) for title in sheet.header):
        remedy += ". If that row is data, add a header above it, such as id and text"
    raise ValueError(f"{sheet.name}: cannot tell {question}; {remedy}")


def _list(sheet: Sheet) -> str:
    return ", ".join(title if len(title) < 80 else title[:77] + "..." for title in sheet.header)


def _plain(title: str) -> str:
    return re.sub(r"[\s_]+", "_", title.strip().casefold())


def _among(sheet: Sheet, names: set[str]) -> list[int]:
    return [k for k, title in enumerate(sheet.header) if _plain(title) in names]


def _named(sheet: Sheet, name: str, flag: str) -> int:
    if (column := find(sheet, name)) is None:
        refuse_name(sheet, name, flag)
    return column


def _unnamed(sheet: Sheet) -> list[int]:
    return [k for k, title in enumerate(sheet.header) if title.startswith(UNNAMED)]


def _may_be_output(sheet: Sheet, column: int) -> bool:
    named_so = _HINT_OF_OUTPUT.search(_plain(sheet.header[column]))
    return bool(named_so) or is_tibetan(sheet.columns[column])
