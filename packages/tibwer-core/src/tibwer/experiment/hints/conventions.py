"""Signs that the references call for an option that is off."""

import re
from collections.abc import Iterator

from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer
from tibwer.metrics.tokenizing import normalized
from tibwer.model.errors import option
from tibwer.text.steps import BARE_VISARGA, HAN

_HAN_RUN = re.compile(f"[{HAN}]{{2,}}")
_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")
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


def _as_option(step: str) -> str:
    flag = option(step, True)
    return flag if flag.startswith("-") else f'normalize={{"{step}": True}}'
