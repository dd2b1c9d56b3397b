"""Signs in the texts that a rate may not mean what it seems to. Each check reads a sample."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tibwer.model.arguments import Reference
from tibwer.model.errors import option
from tibwer.scoring.plan import normalized
from tibwer.scoring.scorer import Scorer
from tibwer.scoring.shifts import fits_another
from tibwer.text.markup import DERGE_TELLTALE
from tibwer.text.normalize import BARE_VISARGA, HAN

if TYPE_CHECKING:
    from tibwer.experiment.experiment import Experiment

_SAMPLE = 2000  # texts, shared among the systems
_NO_BREAK_SPACES = "\u00a0\u2007\u202f"


def outer_spaces(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    if not scorer._plan.record.scores_gaps:
        return
    corpus, step = experiment.corpus, 1 + len(experiment) // _SAMPLE
    sides = [corpus.references, *corpus.systems.values()]
    spaced = [text for texts in sides for text in map(str, texts[::step]) if text != text.strip()]
    if any(
        text != text.strip() for text in normalized(spaced[:9], scorer._plan.normalize_reference)
    ):
        cure = option("normalize", True)
        yield f"some texts start or end with whitespace, which is scored; {cure} strips it"


def lookalikes(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """One hint at most, with the option that cures all that was seen."""
    found = set()
    for name, result in experiment.results(scorer).items():
        texts, references = experiment.predictions(name, scorer), experiment.corpus.references
        wrong = np.flatnonzero(result.rates > 0)
        step = 1 + len(wrong) * len(experiment.systems) // _SAMPLE
        found |= {_difference(texts[row], str(references[row])) for row in wrong[::step].tolist()}
    if "spaces" in found:
        cure = option("normalize", "speech")
        yield f"some texts differ only by no-break spaces, which are charged; {cure} folds them"
    elif "form" in found:
        cure = option("normalize", True)
        yield f"some texts differ only in Unicode form (NFD), which is charged; {cure} folds it"


def _difference(prediction: str, reference: str) -> str | None:
    # Neither difference touches a tsek, and counting them rules out most pairs quickly.
    if prediction == reference or prediction.count("་") != reference.count("་"):
        return None
    left, right = (unicodedata.normalize("NFD", text) for text in (prediction, reference))
    if left == right:
        return "form"
    for space in _NO_BREAK_SPACES:
        left, right = left.replace(space, " "), right.replace(space, " ")
    return "spaces" if left == right else None


_HAN_RUN = re.compile(f"[{HAN}]{{2,}}")
_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")
_SEPARATOR = re.compile("[\u0f40-\u0fbc]([ \u0f0b])[\u0f40-\u0f6c]")
_ONE_IN = 5000  # code points. Rarer cases cannot move a rate by a tenth of a point.


def unread(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    references, rules = experiment.corpus.references, scorer._plan
    sample = list(map(str, references[:: 1 + len(references) // 2000]))
    text = "\n".join(normalized(sample, rules.normalize_reference))
    if not rules.options.markup and (found := _ALTERNATIVES.search(text)):
        yield (
            f"some references have braces, as in {found[0][:40]!r}, which are scored as text; "
            f"{option('markup', 'sclite')} reads them as alternatives"
        )
    if not rules.options.markup and (found := DERGE_TELLTALE.search(text)):
        yield (
            f"the references have marks such as {found[0]}, which are scored as text; if they come "
            f"from Esukhia's Derge Kangyur or Tengyur, pass {option('markup', 'derge')}"
        )
    if rules.record.scores_gaps:
        return
    splits = [
        (_HAN_RUN, "split_han", "have runs of Chinese characters, each scored as one unit"),
        (BARE_VISARGA, "split_visarga", "have syllables joined by ཿ alone, scored as one unit"),
    ]
    for pattern, step, problem in splits:
        if len(pattern.findall(text)) * _ONE_IN > len(text):
            yield f"the references {problem}; {_as_option(step)} splits them"


def separators(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """CTM and STM part syllables by spaces, and ordinary text by tseks."""

    def usual(texts: Sequence[Reference]) -> str | None:
        sample = [str(text)[:500] for text in texts[:: 1 + len(texts) // 20]]
        found = _SEPARATOR.findall("\n".join(normalized(sample, scorer._plan.normalize_reference)))
        return max(" \u0f0b", key=found.count) if len(found) >= 10 else None

    corpus = experiment.corpus
    if not scorer._plan.record.scores_gaps or not (wanted := usual(corpus.references)):
        return
    if names := [n for n, texts in corpus.systems.items() if usual(texts) not in (wanted, None)]:
        yield (
            f"{', '.join(names)}: one side has spaces between syllables and the other has tseks, "
            f"and each is charged; {option('normalize', 'speech')} makes them alike"
        )


def _as_option(step: str) -> str:
    flag = option(step, True)
    return flag if flag.startswith("-") else f'normalize={{"{step}": True}}'


_ROWS = 200  # sentences, shared among the systems
_OUTLIER, _LIFT = 2.0, 1.2


def failures(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """At most one of each kind, for the first system that it concerns."""
    for check in (_shifted, _dominated):
        found = {name: check(experiment, name, scorer) for name in experiment.systems}
        if names := [name for name, caveat in found.items() if caveat]:
            more = f" (likewise {', '.join(names[1:])})" if names[1:] else ""
            yield f"{names[0]}{more}: {found[names[0]]}; {option('analysis', 'health')} lists them"


def _shifted(experiment: "Experiment", name: str, scorer: Scorer) -> str | None:
    bad = np.flatnonzero(experiment.result(name, scorer).rates > 0.5)
    rows = bad[:: 1 + len(bad) // max(20, _ROWS // len(experiment.systems))].tolist()
    pairs = [(row, row + step) for row in rows for step in (-1, 1)]
    found = fits_another(experiment.predictions(name, scorer), experiment.corpus.references, pairs)
    if len(found) < max(2, min(3, len(rows)), len(rows) / 10):
        return None
    return (
        "some predictions fit a neighbour's reference much better than their own, as at "
        f"{_id(experiment, min(found))}, so the rows may be shifted"
    )


def _dominated(experiment: "Experiment", name: str, scorer: Scorer) -> str | None:
    result = experiment.result(name, scorer)
    few = np.flatnonzero(result.rates > max(_OUTLIER, result.macro))
    if not 0 < len(few) <= result["num_scored"] / 3:
        return None
    rest = float(np.nanmean(np.delete(result.rates, few)))
    if result.macro < _LIFT * rest:
        return None
    return (
        f"{len(few)} of {result['num_scored']} sentences, led by "
        f"{_id(experiment, int(np.nanargmax(result.rates)))}, lift the macro "
        f"{scorer.settings.title} from {rest:.4f} to {result.macro:.4f}"
    )


def _id(experiment: "Experiment", row: int) -> str:
    id = experiment.corpus.ids[row]
    return repr(id) if isinstance(id, str) else f"line {id}"


def hints(experiment: "Experiment", scorer: Scorer) -> list[str]:
    checks = outer_spaces, lookalikes, unread, separators, failures
    return [hint for check in checks for hint in check(experiment, scorer)]
