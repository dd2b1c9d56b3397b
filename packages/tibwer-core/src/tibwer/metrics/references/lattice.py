"""Choosing among more readings than can be tried one by one."""

from collections.abc import Iterator, Sequence

import numpy as np

from tibwer.alignment.general import steps
from tibwer.metrics.references.encoding import Part, batches, encode, parts_of
from tibwer.metrics.references.rules import Rules
from tibwer.text.markup.cuts import regroup
from tibwer.text.markup.tree import Branch

_MORE = "\ufdd1"  # a noncharacter, which stands for the rest of a text while a part is normalised


def choose(predictions: Sequence[str], trees: Sequence[Branch], rules: Rules) -> Iterator[str]:
    """The best reading of each tree."""
    for batch in batches(trees) if trees else ():
        yield from _choose(predictions[batch], trees[batch], rules)


def _choose(predictions: Sequence[str], trees: Sequence[Branch], rules: Rules) -> list[str]:
    distinct = {id(tree): tree for tree in trees}
    regrouped = {key: regroup(tree, rules.cuts) for key, tree in distinct.items()}
    parts = {key: list(tree_parts(tree, rules)) for key, tree in regrouped.items()}
    units = encode(predictions, [parts[id(tree)] for tree in trees], rules).units
    references = units.ids[units.offsets[len(predictions)] :]
    opens_a_branch = np.isin(references, [steps.OPEN, steps.NEXT])
    taken = iter(rules.aligner.choose(units)[opens_a_branch].tolist())
    return [rules.finish("".join(_follow(regrouped[id(tree)], taken))) for tree in trees]


def tree_parts(branch: Branch, rules: Rules, before: str = "", after: str = "") -> Iterator[Part]:
    """The parts of a tree that has been regrouped."""
    items = [item for item in branch if item]
    for k, item in enumerate(items, 1):
        left, right = before if k == 1 else _MORE, after if k == len(items) else _MORE
        if isinstance(item, str):
            text = rules.finish(item if rules.keeps_nothing else left + item + right)
            if rules.normalize:
                text = rules.normalize(left + text.strip(_MORE) + right)
            yield from parts_of(text.replace(_MORE, ""), rules)
            continue
        for number, option in enumerate(item):
            yield steps.NEXT if number else steps.OPEN
            yield from tree_parts(option, rules, left, right)
        yield steps.CLOSE


def _follow(branch: Branch, taken: Iterator[bool]) -> Iterator[str]:
    """`taken` has an answer for every branch, even for those within one that was not taken."""
    for item in branch:
        if isinstance(item, str):
            yield item
            continue
        for option in item:
            is_taken, texts = next(taken), list(_follow(option, taken))
            yield from texts if is_taken else ()
