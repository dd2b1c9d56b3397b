"""Joining a table of labels, such as each row's speaker, to the references."""

import os
import posixpath
from dataclasses import replace

from tibwer.model.errors import InputError, option
from tibwer.model.lines import pick
from tibwer.read.columns import Columns
from tibwer.read.contents import is_text
from tibwer.read.files import read_file
from tibwer.read.options import ReadOptions, Source, is_table
from tibwer.read.pairing import composed, index_ids
from tibwer.read.rows import Rows
from tibwer.read.sheets import Sheet, as_sheet
from tibwer.read.source import File
from tibwer.read.titles import INDEX


def join_labels(references: Rows, source: Source, options: ReadOptions) -> Rows:
    """Add the columns of a table of metadata. Its ids may name sentences, recordings or folders."""
    if is_table(source):
        table: Rows | Sheet = as_sheet(source, "the labels")
    else:
        table = read_file(File(os.fspath(source), options, is_reference=True), as_table=True)
    if not isinstance(table, Sheet):
        cause = f"{table.name} is not a table"
        raise InputError(f"{cause}; give ", option("labels"), " a header with id and each label")
    named = all(table.find(name) is not None for name in options.id_column)
    columns = Columns(table, options if named else replace(options, id_column=()))
    by_position = not references.ids and len(table) == len(references)
    keys = columns.ids() or ([] if by_position else [0])
    ids = columns.spell_ids(keys)
    rows = _rows_of(references, index_ids(Rows(table.name, (), table.origins, ids)))
    if by_position and None in rows:
        rows = list(range(len(table)))
        caveat = f"{references.name} has no ids, so its labels were paired by position"
        references = references.noting(caveat) if keys else references
    if rows.count(None) == len(rows):
        raise InputError(
            f"{table.name} shares no id with the references: its {table.header[keys[0]]!r} has "
            f"{ids[0]!r}, and they have {(references.ids or references.numbers)[0]!r}; "
            "put their ids in a column named id"
        )
    found = {
        title: pick(table.columns[k], rows)
        for k, title in enumerate(table.header)
        if (k not in keys or len(keys) > 1) and title != INDEX and is_text(table.columns[k])
    }
    references = replace(references, labels={**references.labels, **found})
    if None not in rows:
        return references
    return references.noting(
        f"{table.name} has no row for {rows.count(None)} sentence(s), whose labels are blank; "
        f"the first is {references.place(rows.index(None))}"
    )


def _rows_of(references: Rows, index: dict[str, int]) -> list[int | None]:
    # Metadata often names the image or the sound that a text was made from.
    stems = {posixpath.splitext(id)[0]: row for id, row in index.items()}
    known = (stems if len(stems) == len(index) else {}) | index
    ids = references.ids or [str(number) for number in references.numbers]
    groups = [references.labels.get(label, ()) for label in ("recording", "folder")]
    found = [[known.get(composed(id)) for id in keys] for keys in (ids, *groups) if keys]
    return min(found, key=lambda rows: rows.count(None))
