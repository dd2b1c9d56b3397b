"""The texts and labels of a report, checked before any slow work."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import tibwer
from tibwer_stats.samples.labels import Labels, number_groups, number_labels

Systems: TypeAlias = tibwer.Texts | Mapping[Any, tibwer.Texts]
Column: TypeAlias = Labels | Mapping[Any, Any] | None


class Inputs(NamedTuple):
    systems: dict[str, tuple[str, ...]]
    references: tuple[str, ...]
    ids: list[Any]
    labels: Labels | None
    """In the form given, which may carry an order of the labels."""
    label_of_row: list[Any]
    groups: list[int] | None


def read_inputs(
    predictions: Systems, references: tibwer.Texts, ids: Column, labels: Column, groups: Column
) -> Inputs:
    keys = list(references) if isinstance(references, Mapping) else None
    systems, refs = _pair_systems(predictions, references)
    if not refs:
        raise ValueError("predictions is empty; there is nothing to report")
    size = len(refs)
    ids, labels = _in_row_order(ids, "ids", keys), _in_row_order(labels, "labels", keys)
    clusters = number_groups(_in_row_order(groups, "groups", keys), size)
    return Inputs(
        systems,
        refs,
        _each_row(ids, "ids", size) or keys or list(range(1, size + 1)),
        labels,
        _each_row(labels, "labels", size),
        None if clusters is None else clusters.tolist(),
    )


def _pair_systems(
    predictions: Systems, references: tibwer.Texts
) -> tuple[dict[str, tuple[str, ...]], tuple[str, ...]]:
    given: Any = predictions
    if not _names_systems(predictions, references):
        texts, refs = tibwer.pair_texts(given, references)
        return {"predictions": texts}, refs
    if isinstance(references, Iterator):
        references = list(references)
    systems, refs = {}, ()
    for name, texts in given.items():
        if str(name) in systems:
            raise ValueError(f"predictions has two systems that read {str(name)!r}; rename one")
        try:
            systems[str(name)], refs = tibwer.pair_texts(texts, references)
        except (TypeError, ValueError) as error:
            raise type(error)(f"system {name!r}: {error}") from None
    return systems, refs


def _names_systems(predictions: Systems, references: tibwer.Texts) -> bool:
    """Against references with keys, a mapping is one system's texts unless it holds collections."""
    return isinstance(predictions, Mapping) and (
        not isinstance(references, Mapping)
        or any(
            isinstance(v, Iterable) and not isinstance(v, str | bytes) for v in predictions.values()
        )
    )


def _in_row_order(column: Column, name: str, keys: list[Any] | None) -> Labels | None:
    """The column in a form that can be read more than once."""
    if isinstance(column, Mapping) and keys is not None:
        if absent := [key for key in keys if key not in column]:
            raise ValueError(f"{name} lacks the key {absent[0]!r}; give it those of references")
        return [column[key] for key in keys]
    return list(column) if isinstance(column, Iterator) else column


def _each_row(column: Labels | None, name: str, size: int) -> list[Any]:
    if column is None:
        return []
    names, codes = number_labels(column, name, size)
    return [names[code] for code in codes]
