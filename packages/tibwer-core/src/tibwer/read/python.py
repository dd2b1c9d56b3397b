"""A corpus from Python's own lists and mappings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from tibwer.model.arguments import (
    Reference,
    References,
    Texts,
    category_order,
    check_ordered,
    pair_arguments,
    pair_texts,
)
from tibwer.read.corpus import Corpus

Systems: TypeAlias = Texts | Mapping[Any, Texts]
Labels: TypeAlias = Iterable[Any] | Mapping[Any, Any]


def corpus_from_python(
    predictions: Systems, references: References, labels: Mapping[str, Labels], ids: Labels | None
) -> Corpus:
    """Check and pair the arguments of `Experiment`."""
    if hasattr(predictions, "columns"):
        raise TypeError(
            "predictions is a table; pass one of its columns, or name them: {'base': table['base']}"
        )
    if isinstance(references, Iterator):
        references = list(references)
    keys = list(references) if isinstance(references, Mapping) else None
    systems, refs = _pair_systems(predictions, references)
    if not isinstance(labels, Mapping):
        raise TypeError("labels must name each column of labels, as in {'speaker': speakers}")
    size = len(refs)
    return Corpus(
        keys or range(1, size + 1) if ids is None else _column(ids, "ids", keys, size),
        refs,
        systems,
        {name: _column(column, name, keys, size) for name, column in labels.items()},
        sources=dict.fromkeys(systems, 0),
        label_orders={name: category_order(column) for name, column in labels.items()},
    )


def _pair_systems(
    predictions: Any, references: References
) -> tuple[dict[str, Sequence[str]], list[Reference]]:
    if not _names_systems(predictions, references):
        only, paired = pair_texts(predictions, references)
        return {"predictions": list(only)}, list(paired)
    if not predictions:
        raise ValueError("predictions is empty; pass at least one system")
    systems: dict[str, Sequence[str]] = {}
    if isinstance(references, list):
        references = tuple(references)  # which is not copied again for each system
    for name, given in predictions.items():
        if str(name) in systems:
            raise ValueError(f"predictions has two systems that read {str(name)!r}; rename one")
        try:
            texts, refs = pair_arguments(given, references)
            systems[str(name)] = list(texts.texts())
        except (TypeError, ValueError) as error:
            raise type(error)(f"system {name!r}: {error}") from None
    return systems, list(refs.references())


def _names_systems(predictions: Systems, references: References) -> bool:
    """Tell whether a mapping names systems. Against references with keys, it may be one's texts."""
    return isinstance(predictions, Mapping) and (
        not isinstance(references, Mapping)
        or any(
            isinstance(v, Iterable) and not isinstance(v, str | bytes) for v in predictions.values()
        )
    )


def _column(column: Any, name: str, keys: list[Any] | None, size: int) -> list[Any]:
    if isinstance(column, Mapping) and keys is not None:
        if absent := [key for key in keys if key not in column]:
            raise ValueError(f"{name} lacks the key {absent[0]!r}; give it those of references")
        return [column[key] for key in keys]
    if isinstance(column, str | bytes) or hasattr(column, "columns"):
        raise TypeError(f"{name} must be a list with a label for each sentence")
    check_ordered(column, name)
    values = list(column.tolist() if hasattr(column, "tolist") else column)
    if len(values) != size:
        raise ValueError(f"{name} has {len(values)} labels for {size} sentences; give one for each")
    return values
