"""The one result type. It holds counts, and derives every rate from them."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from tibwer.model._tally import tally
from tibwer.model.arguments import AnyOf, Selection, selected_rows
from tibwer.model.escaping import visible
from tibwer.model.lines import pick
from tibwer.model.settings import Settings

_FORMAT = 2  # of a pickled result; `_restore` must go on reading every earlier one


LEFT_OUT = -1
"""The reference length stored for a pair that was never aligned."""

SENTENCE_KEYS = ("substitutions", "insertions", "deletions", "edits", "reference_length", "score")


class Counts(NamedTuple):
    """An array of each count, with an element per sentence: 0 if it was never aligned."""

    substitutions: NDArray[np.int64]
    insertions: NDArray[np.int64]
    deletions: NDArray[np.int64]
    edits: NDArray[np.int64]
    reference_length: NDArray[np.int64]

    @classmethod
    def from_rows(cls, rows: NDArray[np.int32]) -> "Counts":
        s, i, d, length = np.ascontiguousarray(rows.T, np.int64)
        return cls(s, i, d, s + i + d, np.maximum(length, 0))


class PerSentence(Sequence[dict[str, Any]]):
    """A dict for each sentence, made on demand. What is undefined in it is None."""

    __slots__ = ("_full", "_rates", "_rows")

    def __init__(self, rows: NDArray[np.int32], rates: NDArray[np.float64], full: bool) -> None:
        self._rows, self._rates, self._full = rows, rates, full

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        rows, rates = self._rows[index].tolist(), self._rates[index].tolist()
        if isinstance(index, slice):
            return list(map(self._sentence, rows, rates))
        return self._sentence(rows, rates)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for start in range(0, len(self), 1024):
            yield from self[start : start + 1024]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<counts of {len(self)} sentences>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Stored apart from its result, as in dict(result), it needs none of our classes to open.
        return list, (list(self),)

    def _sentence(self, row: list[int], rate: float) -> dict[str, Any]:
        *operations, length = row
        if length == LEFT_OUT:
            return dict.fromkeys(SENTENCE_KEYS)
        shown = operations if self._full else [None] * 3
        values = [*shown, sum(operations), length, None if math.isnan(rate) else rate]
        return dict(zip(SENTENCE_KEYS, values, strict=True))


class Checksums:
    """A CRC-32 of each normalised reference, to tell whether two results can be paired.

    They take longer than scoring, so they are computed on first use and shared between the systems
    of an experiment. Until then the references are kept.
    """

    __slots__ = ("_normalize", "_source")

    def __init__(
        self,
        source: Sequence[Any] | NDArray[np.uint32],
        normalize: Callable[[str], str] | None = None,
    ) -> None:
        self._source, self._normalize = source, normalize

    def array(self) -> NDArray[np.uint32]:
        if not isinstance(source := self._source, np.ndarray):
            source = self._source = np.fromiter(map(self._of, source), np.uint32)
        return source

    def select(self, rows: NDArray[np.intp]) -> "Checksums":
        source = self._source
        chosen = source[rows] if isinstance(source, np.ndarray) else pick(source, rows.tolist())
        return Checksums(chosen, self._normalize)

    def _of(self, reference: Any) -> int:
        if isinstance(reference, str):
            text = self._normalize(reference) if self._normalize else reference
        elif isinstance(reference, AnyOf):
            text = "\x1e".join(reference.options)
        else:
            text = "\x1f".join(map(str, reference or ()))
        return zlib.crc32(text.encode("utf-16-le", "surrogatepass"))


class Result(dict[str, Any]):
    """The scores of one system: a dict with tibetan-wer's keys, and typed attributes.

    Results come from the metrics; the constructor is not part of the public API.

    >>> import tibwer
    >>> result = tibwer.ser(["ཀ་ཁ", "ག"], ["ཀ་ཁ", "ང"])
    >>> result
    <Result ser: micro 0.3333, macro 0.5000, 2 sentences>
    >>> result["substitutions"], result.counts.edits.tolist()
    (1, [0, 1])
    """

    # Slots are filled faster than a dict, which a small call notices.
    __slots__ = (
        *("micro", "macro", "rates", "signature", "settings", "__dict__", "__weakref__"),
        *("_rows", "_checksums", "_full", "_fallbacks", "_notes"),
    )

    micro: float
    """Edits over reference units, across the corpus."""
    macro: float
    """The mean of the sentences' rates."""
    rates: NDArray[np.float64]
    """Each sentence's rate, or nan. The same array as `["per_utterance"]`."""
    signature: str
    settings: Settings

    def __init__(
        self,
        settings: Settings,
        rows: NDArray[np.int32],
        checksums: Checksums,
        full: bool = True,
        fallbacks: list[int] | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        # `fallbacks` has the row of each text that the segmenter failed on, or -1 if unknown.
        rates, scored, self.micro, self.macro, operations = tally(
            rows, settings.shortest_counted, settings.cap or math.inf, settings.rates_empty
        )
        self.rates, self.settings, self.signature = rates, settings, settings.signature
        self._rows, self._checksums = rows, checksums
        self._full, self._fallbacks, self._notes = full, fallbacks, notes
        micro, macro = settings.rate_keys
        substitutions, insertions, deletions = operations if full else (None, None, None)
        keys: dict[str, Any] = {
            micro: self.micro,
            macro: self.macro,
            "substitutions": substitutions,
            "insertions": insertions,
            "deletions": deletions,
            "num_sentences": len(rates),
            "num_scored": scored,
            "num_skipped": len(rates) - scored,
        }
        if fallbacks is not None:
            keys["num_segmentation_fallbacks"] = len(fallbacks)
        keys["per_utterance"] = rates
        keys["per_sentence"] = PerSentence(rows, rates, full)
        keys["signature"] = self.signature
        self.update(keys)

    @cached_property
    def counts(self) -> Counts:
        """The counts of each sentence, skipped ones included."""
        return Counts.from_rows(self._rows)

    @property
    def counted(self) -> NDArray[np.bool_]:
        """Which sentences enter the micro rate and the totals."""
        return self._rows[:, 3] >= self.settings.shortest_counted

    @property
    def reference_checksums(self) -> NDArray[np.uint32]:
        """A CRC-32 of each normalised reference, to tell whether two results can be paired."""
        return self._checksums.array()

    @property
    def caveats(self) -> list[str]:
        """What a reader should be told beside the rates."""
        return self._caveats("sentence")

    def _caveats(self, noun: str) -> list[str]:
        left_out = int(np.count_nonzero(self._rows[:, 3] == LEFT_OUT))
        empty = int(np.count_nonzero(self._rows[:, 3] == 0))
        rates = "both rates" if self.settings.shortest_counted else "the macro rate"
        fate = "scored as 0 or 1" if self.settings.rates_empty else f"left out of {rates}"
        failed = len(self._fallbacks or ())
        total = len(self.rates)
        counted = [
            (empty, f"of {total} {noun}s {fate} for an empty reference"),
            (left_out, f"of {total} {noun}s not scored"),
            (failed, "of the texts split into syllables because the segmenter failed"),
        ]
        return [f"{number} {what}" for number, what in counted if number] + list(self._notes)

    def worst(self, count: int | None = None) -> list[int]:
        """The indices of the sentences that count, by falling rate and then by falling edits.

        >>> import tibwer
        >>> tibwer.ser(["ཀ", "ཀ་ཁ", "ཀ"], ["ཀ", "ཀ་ག", "ང"]).worst(2)
        [2, 1]
        """
        rows, edits = np.flatnonzero(self.counted), self.counts.edits
        # Insertions against an empty reference have no rate, and are as bad as it gets.
        badness = np.where(np.isnan(self.rates), np.where(edits > 0, np.inf, 0), self.rates)
        return list(rows[np.lexsort((-edits[rows], -badness[rows]))[:count]].tolist())

    def summary(self) -> dict[str, Any]:
        """The keys that describe the whole corpus, as valid JSON: an undefined rate is None."""
        return {
            key: None if isinstance(value, float) and math.isnan(value) else value
            for key, value in self.items()
            if key not in ("per_utterance", "per_sentence")
        }

    def select(self, mask_or_indices: Selection) -> "Result":
        """The result of scoring only those sentences, in that order.

        >>> import tibwer
        >>> tibwer.ser(["ཀ", "ཁ", "ག"], ["ཀ", "ཀ", "ག"]).select([True, True, False]).micro
        0.5
        """
        rows = selected_rows(mask_or_indices, len(self._rows))
        checksums, fallbacks = self._checksums.select(rows), self._fallbacks
        if fallbacks:
            failed = Counter(fallbacks)
            fallbacks = [k for k, row in enumerate(rows.tolist()) for _ in range(failed[row])]
        return Result(
            self.settings, self._rows[rows], checksums, self._full, fallbacks, self._notes
        )

    @classmethod
    def concat(cls, results: Iterable["Result"]) -> "Result":
        """The result of scoring all their sentences in one call."""
        parts = list(results)
        if not parts:
            raise ValueError("results is empty; pass at least one result to join")
        for part in parts:
            if not isinstance(part, Result):
                raise TypeError(f"only tibwer results can be joined, not {type(part).__name__}")
            if part.settings != parts[0].settings:
                raise ValueError(
                    f"cannot join results with different signatures, {parts[0].signature!r} and "
                    f"{part.signature!r}; score both the same way"
                )
        starts = accumulate((len(part._rows) for part in parts), initial=0)
        fallbacks = [
            row + start * (row >= 0)
            for part, start in zip(parts, starts, strict=False)
            for row in part._fallbacks or ()
        ]
        return cls(
            parts[0].settings,
            np.concatenate([part._rows for part in parts]),
            Checksums(np.concatenate([part.reference_checksums for part in parts])),
            all(part._full for part in parts),
            fallbacks if any(part._fallbacks is not None for part in parts) else None,
            tuple(dict.fromkeys(note for part in parts for note in part._notes)),
        )

    def __add__(self, other: "Result") -> "Result":
        return self.concat([self, other]) if isinstance(other, Result) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Result)
            and self.summary() == other.summary()
            and np.array_equal(self._rows, other._rows)
            and np.array_equal(self.reference_checksums, other.reference_checksums)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        skipped = f", {self['num_skipped']} skipped" if self.get("num_skipped") else ""
        return (
            f"<Result {self.settings.metric}: micro {self.micro:.4f}, macro {self.macro:.4f}, "
            f"{len(self.rates)} sentence{'s' * (len(self.rates) != 1)}{skipped}>"
        )

    def _repr_html_(self) -> str:
        from html import escape

        def cell(value: object) -> str:
            return f"{value:.4f}" if isinstance(value, float) else escape(visible(str(value)))

        shown = [(key, value) for key, value in self.summary().items() if value is not None]
        rows = "".join(
            f"<tr><th>{cell(key)}</th><td>{cell(value)}</td></tr>"
            for key, value in shown + [("caveat", caveat) for caveat in self.caveats]
        )
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'

    def __reduce__(self) -> tuple[Any, ...]:
        # Plain values only, so that a stored result opens under any NumPy.
        state = {
            "format": _FORMAT,
            "settings": asdict(self.settings),
            "rows": self._rows.astype("<i4").tobytes(),
            "references": self.reference_checksums.astype("<u4").tobytes(),
            "full": self._full,
            "fallbacks": self._fallbacks,
            "notes": self._notes,
        }
        # The keys go too, since a user may have added some.
        keys = (item for item in self.items() if item[0] not in ("per_utterance", "per_sentence"))
        return _restore, (state,), None, None, keys


def _restore(state: dict[str, Any]) -> Result:
    """Rebuild a pickled result. Stored pickles name this function, so it must keep its name."""
    if state["format"] > _FORMAT:
        raise ValueError(
            f"this result is stored in format {state['format']}, which is newer than this tibwer; "
            "upgrade tibwer-core"
        )
    fallbacks = state["fallbacks"]
    if state["format"] == 1 and fallbacks is not None:
        fallbacks = [-1] * fallbacks  # it kept only their number
    return Result(
        Settings(**state["settings"]),
        np.frombuffer(state["rows"], "<i4").astype(np.int32).reshape(-1, 4),
        Checksums(np.frombuffer(state["references"], "<u4").astype(np.uint32)),
        state["full"],
        fallbacks,
        state["notes"],
    )
