"""The order-free rate: syllables as multisets."""

from collections import Counter

from tibwer.alignment.sequences import align
from tibwer.text.builtin import Syllables
from tibwer.text.steps import TSEK


class Bag(Syllables):
    unit = "bag"


def in_reference_order(prediction: str, reference: str) -> str:
    """The predicted syllables in the order that has the fewest edits: max(missing, extra).

    Scoring and showing that text is all that the metric takes.

    >>> in_reference_order("ག་ང། ཀ་ཅ", "ཀ་ཁ། ག་ང")
    'ཀ་ཅ་ག་ང'
    """
    units = Bag().segment(reference)
    edits = align(units, Bag().segment(prediction))
    spare = Counter(edit.hyp for edit in edits if edit.op != "D")

    def take(unit: str) -> bool:
        spare[unit] -= (found := spare[unit] > 0)
        return found

    missing = [edit for edit in edits if edit.op != "I" and not take(edit.ref)]
    # A syllable that is misread where it stands stays there, so that the display shows the slip.
    stand_ins = {edit.ref_index: edit.hyp for edit in missing if take(edit.hyp)}
    extra = [edit for edit in edits if edit.ref_index not in stand_ins or edit.op == "I"]
    extra = [edit for edit in extra if take(edit.hyp)][::-1]
    if max(len(missing), len(stand_ins) + len(extra)) == len(edits):
        return prediction
    for edit in missing:
        units[edit.ref_index] = stand_ins.get(edit.ref_index) or (extra.pop().hyp if extra else "")
    for edit in extra:
        units.insert(edit.ref_index, edit.hyp)
    return TSEK.join(filter(None, units))
