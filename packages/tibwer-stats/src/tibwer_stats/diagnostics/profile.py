"""What kinds of error a system makes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import tibwer
from tibwer.extend import check_whole
from tibwer_stats.diagnostics.concentration import concentration, share
from tibwer_stats.diagnostics.frequent import DELETION, INSERTION, SUBSTITUTION, most_frequent
from tibwer_stats.diagnostics.vocabulary import Known, Vocabulary, malformed, read_vocabulary
from tibwer_stats.samples.sample import ratio


def error_profile(
    predictions: tibwer.Texts,
    references: tibwer.Texts,
    level: tibwer.Level | tibwer.Metric | tibwer.Segmenter = "char",
    vocabulary: Vocabulary | None = None,
    top_confusions: int | None = 10,
    normalize: tibwer.Normalization = False,
    backend: tibwer.Backend = "auto",
    *,
    tie_break: tibwer.TieBreak = "insertion",
    workers: int | None = None,
    **segment_kwargs: Any,
) -> dict[str, Any]:
    """The shares of each operation, the commonest edits, and how concentrated the errors are.

    At character level it also counts the edits that involve a tsek or produce a space. At syllable
    level `vocabulary`, a collection of syllables or a predicate, tells how many of the wrongly
    produced ones are malformed. Insertions against an empty reference are counted.

    >>> profile = error_profile("བོད་ཡིག་ནི", "བོད་སྐད་ནི", level="syllable")
    >>> profile["confusions"]
    [{'reference': 'སྐད', 'hypothesis': 'ཡིག', 'count': 1}]
    """
    # A model is slow, so these are checked before it runs.
    known = _checked(vocabulary, top_confusions)
    scorer = tibwer.Scorer(
        level,
        normalize=normalize,
        backend=backend,
        tie_break=tie_break,
        workers=workers,
        **segment_kwargs,
    )
    name = level if isinstance(level, str) else scorer.settings.metric
    edits = scorer.edits(predictions, references, every_pair=True)
    return profile_edits(edits, name, known, top_confusions)


def profile_edits(
    table: tibwer.Edits,
    level: str,
    vocabulary: Vocabulary | None = None,
    top_confusions: int | None = 10,
) -> dict[str, Any]:
    """`error_profile` of edits that are already known."""
    known, unit = _checked(vocabulary, top_confusions), table.result.settings.unit
    lengths = table.result.counts.reference_length.astype(float)
    edits = np.bincount(table.sentence, minlength=len(lengths)).astype(float)
    profile = {
        "level": level,
        "num_sentences": len(lengths),
        "operations": _operations(table),
        "confusions": _commonest(table, SUBSTITUTION, top_confusions),
        "inserted": _commonest(table, INSERTION, top_confusions),
        "deleted": _commonest(table, DELETION, top_confusions),
        "concentration": concentration(ratio(edits, lengths)),
    }
    if unit == "cer":
        tsek, space = (np.array([u == mark for u in (*table.units, None)]) for mark in "་ ")
        profile["boundary_edits"] = _part(tsek[table.ref] | tsek[table.hyp])
        profile["space_edits"] = _part(space[table.hyp])
    if known is not None and unit == "ser":
        profile["malformed"] = malformed(table, known)
    elif known is not None:
        tibwer.extend.warn(
            f'vocabulary is ignored at level {profile["level"]!r}; pass level="syllable"'
        )
    return profile


def _checked(vocabulary: Vocabulary | None, top_confusions: int | None) -> Known | None:
    if top_confusions is not None:
        check_whole("top_confusions", top_confusions, 0)
    return None if vocabulary is None else read_vocabulary(vocabulary)


def _operations(table: tibwer.Edits) -> dict[str, float]:
    names = ("substitution", "insertion", "deletion")
    counts = dict(zip(names, np.bincount(table.op, minlength=3).tolist(), strict=True))
    return {
        **{f"{name}s": count for name, count in counts.items()},
        "total": len(table.op),
        **{f"{name}_share": share(count, len(table.op)) for name, count in counts.items()},
    }


def _commonest(table: tibwer.Edits, op: int, top: int | None) -> list[dict[str, Any]]:
    return [
        {side: table.units[k] for side, k in (("reference", ref), ("hypothesis", hyp)) if k >= 0}
        | {"count": times}
        for ref, hyp, times in most_frequent(table, table.op == op, top)
    ]


def _part(chosen: NDArray[np.bool_]) -> dict[str, float]:
    count = int(np.count_nonzero(chosen))
    return {"count": count, "share": share(count, len(chosen))}
