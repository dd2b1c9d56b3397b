"""The one result type. It holds counts, and derives every rate from them."""

import html
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tibwer.model._tally import tally
from tibwer.model.counts import LEFT_OUT, Counts, PerSentence
from tibwer.model.escaping import visible
from tibwer.model.inputs.selection import Selection, selected_rows
from tibwer.model.settings import Settings

_FORMAT = 2  # of a pickled result; `_restore` must go on reading every earlier one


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
        *("_rows", "_references", "_full", "_fallbacks", "_notes"),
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
        references: Sequence[Any] | NDArray[np.uint32],
        full: bool = True,
        fallbacks: list[int] | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        """`fallbacks` has the row of each text that the segmenter failed on, or -1 if unknown."""
        rates, scored, self.micro, self.macro, operations = tally(
            rows, settings.shortest_counted, settings.cap or math.inf, settings.rates_empty
        )
        self.rates, self.settings, self.signature = rates, settings, settings.signature
        self._rows = rows
        self._references: Any = references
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
        if isinstance(self._references, Result):  # another system's, on the same references
            return self._references.reference_checksums
        if not isinstance(self._references, np.ndarray):
            # Computed on first use, since it takes longer than scoring.
            self._references = np.fromiter(map(_checksum, self._references), np.uint32)
        return np.asarray(self._references)

    @property
    def caveats(self) -> list[str]:
        """What a reader should be told beside the rates."""
        left_out = int(np.count_nonzero(self._rows[:, 3] == LEFT_OUT))
        empty = int(np.count_nonzero(self._rows[:, 3] == 0))
        rates = "both rates" if self.settings.shortest_counted else "the macro rate"
        fate = "scored as 0 or 1" if self.settings.rates_empty else f"left out of {rates}"
        failed = len(self._fallbacks or ())
        total = len(self.rates)
        counted = [
            (empty, f"of {total} sentences {fate} for an empty reference"),
            (left_out, f"of {total} sentences not scored"),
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
        references, fallbacks = self._references, self._fallbacks
        if fallbacks:
            failed = Counter(fallbacks)
            fallbacks = [k for k, row in enumerate(rows.tolist()) for _ in range(failed[row])]
        if isinstance(references, Result):
            references = references._references
        if isinstance(references, np.ndarray):
            references = references[rows]
        else:
            references = [references[row] for row in rows.tolist()]
        return Result(
            self.settings, self._rows[rows], references, self._full, fallbacks, self._notes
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
            np.concatenate([part.reference_checksums for part in parts]),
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
        shown = [(key, value) for key, value in self.summary().items() if value is not None]
        rows = "".join(
            f"<tr><th>{_html(key)}</th><td>{_html(value)}</td></tr>"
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
    """Stored pickles name this function, so it must keep its name."""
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
        np.frombuffer(state["references"], "<u4").astype(np.uint32),
        state["full"],
        fallbacks,
        state["notes"],
    )


def _html(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else html.escape(visible(str(value)))


def _checksum(reference: Any) -> int:
    text = reference if isinstance(reference, str) else "\x1f".join(map(str, reference or ()))
    return zlib.crc32(text.encode("utf-16-le", "surrogatepass"))
