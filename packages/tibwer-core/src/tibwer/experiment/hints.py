"""Signs in the texts that a rate may not mean what it seems to."""

from collections.abc import Iterator

from tibwer.experiment.health import health_caveats
from tibwer.experiment.lookalikes import lookalike_hints
from tibwer.experiment.spelling_hints import spelling_hints
from tibwer.experiment.systems import ScoredSystems
from tibwer.metrics.scorer import Scorer
from tibwer.metrics.tokenizing import normalized
from tibwer.model.errors import option
from tibwer.read.corpus import Corpus


def hints(experiment: ScoredSystems, scorer: Scorer) -> Iterator[str]:
    # Published figures count them, so they are not stripped; but nobody can see them in a file.
    corpus, step = experiment.corpus, 1 + len(experiment) // 10_000
    if scorer.segmenter.unit in ("cer", "stack") and _has_outer_spaces(scorer, corpus, step):
        yield (
            "some texts start or end with whitespace, which is scored; "
            f"{option('normalize', True)} strips it"
        )
    yield from lookalike_hints(experiment, scorer)
    yield from spelling_hints(experiment, scorer)
    yield from health_caveats(experiment, scorer)


def _has_outer_spaces(scorer: Scorer, corpus: Corpus, step: int) -> bool:
    sides = [corpus.references, *corpus.systems.values()]
    spaced = [text for texts in sides for text in texts[::step] if text != text.strip()]
    return any(text != text.strip() for text in normalized(spaced[:9], scorer._rules.normalize))
