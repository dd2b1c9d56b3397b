"""Widening choices until each text of a tree can be normalised and segmented on its own.

A branch may begin inside a syllable or a word. It then takes in its neighbours, as far as a place
where a cut changes no unit: `ཀ{ི,ུ}ས་` becomes `{ཀིས,ཀུས}་`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tibwer.text.builtin import STACK_MARKS, SYLLABLE_DELIMITERS
from tibwer.text.markup.sclite import NOTHING
from tibwer.text.markup.tree import Branch, first_reading, readings

_DELIMITER = rf"[\s{SYLLABLE_DELIMITERS}]"
_LETTER = rf"[^\s{SYLLABLE_DELIMITERS}{STACK_MARKS}(<{NOTHING}]"

CLAUSE = rf"(?<=\s)(?={_LETTER})"
SYLLABLE = rf"(?<={_DELIMITER})(?={_LETTER})"
AT_DELIMITER = rf"(?={_DELIMITER})|(?<={_DELIMITER})"
AT_SPACE = r"(?=\s)|(?<=\s)"

_MOST_READINGS, _LONGEST = 64, 2000  # of a stretch that is written out in full


class Cut:
    """Finds the first and the last place in a text that a pattern allows."""

    def __init__(self, pattern: str, outside_parentheses: bool) -> None:
        pattern = f"(?:{pattern})" + r"(?![^()]*\))" * outside_parentheses
        self.first, self.last = re.compile(pattern).search, re.compile(f"(?s).*{pattern}").match


def regroup(branch: Branch, cuts: Sequence[Cut]) -> Branch:
    """The same readings in the same order. A stretch with too many tries the next of `cuts`."""
    if not cuts:
        return branch
    regrouped: Branch = []
    for run in _runs(branch, cuts[0]):
        if len(run) == 1 and isinstance(run[0], str):
            regrouped.append(run[0])
        elif len(run) == 1:
            regrouped.append(tuple([regroup(option, cuts) for option in run[0]]))  # type: ignore[arg-type]
        elif len(first_reading(run)) <= _LONGEST and (texts := readings(run, _MOST_READINGS)):
            regrouped.append(tuple([text] for text in texts))
        else:
            regrouped += regroup(run, cuts[1:])
    return regrouped


def _runs(branch: Branch, cut: Cut) -> Iterator[Branch]:
    run: Branch = []
    for is_text, items in groupby(branch, lambda item: isinstance(item, str)):
        if not is_text:
            run += items
            continue
        text = "".join(items)  # type: ignore[arg-type]
        if len(branch) > 1 and (first := cut.first(text)) and (last := cut.last(text)):
            start, end = first.end(), last.end()
            yield from filter(None, ([*run, *filter(None, [text[:start]])], [text[start:end]]))
            run, text = [], text[end:]
        run += filter(None, [text])
    if run:
        yield run
