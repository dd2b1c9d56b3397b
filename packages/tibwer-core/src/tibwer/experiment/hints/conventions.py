"""Signs that the texts call for an option that is off."""

import re
from collections.abc import Iterator, Sequence

from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer
from tibwer.metrics.tokenizing import normalized
from tibwer.model.errors import option
from tibwer.text.steps import BARE_VISARGA, HAN

_HAN_RUN = re.compile(f"[{HAN}]{{2,}}")
_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")
_SEPARATOR = re.compile("[\u0f40-\u0fbc]([ \u0f0b])[\u0f40-\u0f6c]")
_ONE_IN = 5000  # code points. Rarer cases cannot move a rate by a tenth of a point.


def unread(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    references, rules = experiment.corpus.references, scorer._rules
    sample = references[:: 1 + len(references) // 2000]
    text = "\n".join(normalized(sample, rules.normalize))
    if not rules.options.markup and (found := _ALTERNATIVES.search(text)):
        yield (
            f"some references have braces, as in {found[0][:40]!r}, which are scored as text; "
            f"{option('markup', 'sclite')} reads them as alternatives"
        )
    if rules.scores_gaps:
        return
    splits = [
        (_HAN_RUN, "split_han", "have runs of Chinese characters, each scored as one unit"),
        (BARE_VISARGA, "split_visarga", "have syllables joined by ཿ alone, scored as one unit"),
    ]
    for pattern, step, problem in splits:
        if len(pattern.findall(text)) * _ONE_IN > len(text):
            yield f"the references {problem}; {_as_option(step)} splits them"


def separators(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    """CTM and STM part syllables by spaces, and ordinary text by tseks."""

    def usual(texts: Sequence[str]) -> str | None:
        sample = [text[:500] for text in texts[:: 1 + len(texts) // 20]]
        found = _SEPARATOR.findall("\n".join(normalized(sample, scorer._rules.normalize)))
        return max(" \u0f0b", key=found.count) if len(found) >= 10 else None

    corpus = experiment.corpus
    if not scorer._rules.scores_gaps or not (wanted := usual(corpus.references)):
        return
    if names := [n for n, texts in corpus.systems.items() if usual(texts) not in (wanted, None)]:
        yield (
            f"{', '.join(names)}: one side has spaces between syllables and the other has tseks, "
            f"and each is charged; {option('normalize', 'speech')} makes them alike"
        )


def _as_option(step: str) -> str:
    flag = option(step, True)
    return flag if flag.startswith("-") else f'normalize={{"{step}": True}}'
