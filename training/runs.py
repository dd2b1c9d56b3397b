"""The lexicon: runs of syllables, and grades for how often each was a word."""

from collections import Counter

import numpy as np

from tibwer_segment._matcher import Symbols
from tibwer_segment._tagger import LONGEST_RUN, SPELLING_ROWS, Tag, host_of

COUNTS = (1, 2, 4, 8, 24)  # a grade says which of these a run's count has reached...
SHARES = 8  # ...and what share was of one kind: none, one of six bands, or all
GRADES = len(COUNTS) * SHARES
SYLLABLE_ROWS = SPELLING_ROWS + LONGEST_RUN * 4 * GRADES
"""The network's rows for particular syllables begin here, after those for grades."""

LEAST_SEEN = 2  # a rarer syllable is known by its spelling alone, as an unseen one is


def occurrences(clause):
    """Each run, whether it is a word there, and whether it is joined: a pair within one word, or a
    syllable with its affix. A run that ends in a host counts where the affix is cut."""
    syllables, tags = clause
    for start in range(len(tags)):
        begins, joined = tags[start] & ~Tag.CUT in (Tag.BEGIN, Tag.SINGLE), True
        for last in range(start, min(start + LONGEST_RUN, len(tags))):
            run, ends = tuple(syllables[start : last + 1]), tags[last] >= Tag.END
            is_word, cut = begins and joined and ends, tags[last] >= Tag.CUT
            yield run, is_word and not cut, joined if last > start else not cut
            if cut:
                yield (*run[:-1], host_of(run[-1])), is_word, joined
            joined = joined and not ends


class Runs:
    """Every syllable and pair of some clauses, and their words of up to `LONGEST_RUN` syllables."""

    def __init__(self, clauses):
        found = [(k, *each) for k, clause in enumerate(clauses) for each in occurrences(clause)]
        wanted = Counter(run for _, run, is_word, _ in found if is_word or len(run) <= 2)
        symbols = Symbols()
        for syllable in sorted(run for run in wanted if len(run) == 1):
            symbols.add(syllable)  # first, and in order, so that the keys compress well
        numbers = {run: symbols.add(run) for run in sorted(wanted)}
        self.keys = np.array(symbols.own_keys(), np.uint64)
        self._lengths = np.zeros(len(self.keys), np.int64)
        self._lengths[list(numbers.values())] = list(map(len, numbers))
        kept = [(k, numbers[run], *facts) for k, run, *facts in found if run in numbers]
        self._clause, self._run, self._is_word, self._joined = np.array(kept).T
        seen = np.bincount(self._run, minlength=len(self.keys))
        common = (self._lengths == 1) & (seen >= LEAST_SEEN)
        self._own_row = np.where(common, SYLLABLE_ROWS + np.cumsum(common) - 1, 0)
        self.network_rows = SYLLABLE_ROWS + int(common.sum())

    def rows(self, counted):
        """The `rows` of a `RunTable`, from the clauses for which `counted` is true."""
        taken = counted[self._clause] == 1
        seen, words, joined = (
            np.bincount(self._run[taken & (fact == 1)], minlength=len(self.keys))
            for fact in (1, self._is_word, self._joined)
        )
        rows = np.zeros((len(self.keys), 2, 2), np.uint16)
        short = (self._lengths <= 2) & (seen > 0)
        for form in range(2):
            first = SPELLING_ROWS + (self._lengths * 4 - 4 + form * 2) * GRADES
            rows[:, form, 0] = np.where(short | (words > 0), first + grade(words, seen), 0)
            rows[:, form, 1] = np.where(short, first + GRADES + grade(joined, seen), 0)
        single = self._lengths == 1
        rows[single, :, 0] = self._own_row[single, None]
        return rows


def grade(some, total):
    share = np.where(some == 0, 0, 1 + (SHARES - 2) * some // np.maximum(total, 1))
    return (np.searchsorted(COUNTS, total, "right") - 1) * SHARES + share
