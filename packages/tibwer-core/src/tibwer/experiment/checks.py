"""The checks on an experiment's texts, each of which reads a sample.

What would give a wrong number is refused. A warning is for a right number that may surprise.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tibwer.model.arguments import Reference
from tibwer.model.errors import InputError, option
from tibwer.read.contents import holds_numbers, is_tibetan, sample, spread, tibetan_share
from tibwer.read.corpus import Corpus
from tibwer.scoring.scorer import Scorer
from tibwer.scoring.shifts import fits_another
from tibwer.text.markup import DERGE_PAGE
from tibwer.text.normalize import BARE_VISARGA, HAN, normalized
from tibwer.text.segmenters import INVISIBLE, TSEK

if TYPE_CHECKING:
    from tibwer.experiment.experiment import Experiment

_LOST = "became ?, as when a spreadsheet saves ANSI; save the original again as CSV UTF-8"
_DAMAGE = {
    # The first two bytes of Tibetan in UTF-8, as Windows and macOS misread them.
    "à[¼½¾]|‡[ºΩæ]": "are UTF-8 that was read in another encoding; open the original as UTF-8",
    r"(?i)\\u0f|\\xe0\\xb|&#(x0?f|3[89]|40)\w\w;|<U\+0F": "are escapes; write them as UTF-8",
    r"^\[['\"].*[\u0f00-\u0fff]": "are printed lists, brackets and all; write only their text",
    r"^[?\ufffd\s]{9,}$": f"are Tibetan that {_LOST}",
}
_ONE_IN = 5000  # code points. Rarer cases cannot move a rate by a tenth of a point.
_OUTLIER, _LIFT = 2.0, 1.2


def check_files(corpus: Corpus, as_named: bool) -> None:
    """Refuse texts that were damaged on their way into a file, or are in the wrong column.

    `as_named` says that the user named the format, and so vouches for every line.
    """
    truth = corpus.origins[0] if corpus.origins else "references"
    sides = {f"{truth}: the references": corpus.references}
    sides |= {f"{name}: the predictions": texts for name, texts in corpus.systems.items()}
    shares = list(map(tibetan_share, sides.values()))
    for k, (side, texts) in enumerate(sides.items()):
        some = sample(texts)
        for sign, cause in _DAMAGE.items():
            # A system may write anything now and then, but a damaged reference is never meant.
            if sum(bool(re.search(sign, text)) for text in some) > (len(some) / 2 if k else 0):
                raise InputError(f"{side} {cause}")
        letters = re.sub(r"[\s\d]", "", "".join(some))
        is_lost = shares[k] <= 0 and 2 * len(re.findall("[?\ufffd]", letters)) > len(letters)
        if is_lost and (len(some) > 1 or not k):
            raise InputError(f"{side} are Tibetan that {_LOST}")
        if holds_numbers(some) and max(shares) > 0.5 and len(some) > 1:
            raise InputError(f"{side} are numbers; check the file and the column")
    first = [str(texts[0]) for texts in sides.values()]
    is_title = all(re.fullmatch(r"[A-Za-z][\w .-]*", text, re.ASCII) for text in first)
    is_above = corpus.ids[0] == 1 and len(corpus.ids) > 2 and not as_named
    if is_title and is_above and all(is_tibetan([text]) for text in sample(corpus.references)[1:]):
        cause = f"{corpus.place(0)} looks like a header; remove it from each file"
        raise InputError(f"{cause}, or if it is text, pass ", option("input_format", "lines"))


def check_marks(corpus: Corpus) -> None:
    """Refuse references that seem to have marks, when the user has not said whether they do."""
    text = "\n".join(sample(corpus.references))
    signs = {"sclite": r"\{[^{}/]*/[^{}]*\}", "derge": rf"{DERGE_PAGE}|[({{][ༀ-࿿]+,[ༀ-࿿]+[)}}]"}
    for markup, sign in signs.items() if corpus.markup is None else ():
        if found := re.search(sign, text):
            cause = f"the references have marks such as {found[0][:40]}; to read them, pass "
            raise InputError(
                cause, option("markup", markup), ", or else ", option("markup", "none")
            )


def surprises(experiment: "Experiment", scorer: Scorer) -> list[str]:
    """The warnings for one metric."""
    checks = _scripts, _unseen, _conventions, _shifted, _dominated
    return [warning for check in checks for warning in check(experiment, scorer)]


def _seen(texts: Sequence[Reference], scorer: Scorer) -> Sequence[str]:
    """A sample of texts as the scorer's segmenter gets them."""
    some = [str(texts[row])[:2000] for row in spread(range(len(texts)))]
    return normalized(some, scorer._plan.normalize_reference)


def _scripts(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    corpus = experiment.corpus
    share = tibetan_share(corpus.references)
    shares = {name: tibetan_share(texts) for name, texts in corpus.systems.items()}
    advice = "so nearly every unit is an error; check their encoding or legacy font"
    if share > 0.5 and (names := [name for name, own in shares.items() if 0 <= own < 0.2]):
        yield f"{', '.join(names)}: the predictions are not in Tibetan script, {advice}"
    elif 0 <= share < 0.2 and max(shares.values()) > 0.5:
        yield f"the references are not in Tibetan script, {advice}"


def _unseen(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """Errors that are charged, as published figures charge them, though nobody can see them."""
    found, references = set(), experiment.references(scorer)
    results = experiment.results(scorer)
    for name, result in results.items():
        texts = experiment.predictions(name, scorer)
        for row in spread(np.flatnonzero(result.rates > 0).tolist(), 1000 // len(results)):
            pair = _seen([texts[row], references[row]], scorer)
            found.add(_unseen_difference(pair[0], pair[1], scorer._plan.record.scores_gaps))
    if "spaces" in found:
        cure = option("normalize", "speech")
        yield f"some texts differ only by no-break spaces or invisible ones; {cure} folds them"
    elif found & {"form", "ends"}:
        what = (
            "differ only in Unicode form (NFD)"
            if "form" in found
            else "start or end with whitespace"
        )
        yield f"some texts {what}, which is charged; {option('normalize', True)} mends that"


def _unseen_difference(prediction: str, reference: str, scores_gaps: bool) -> str | None:
    # Neither of the first differences touches a tsek, and counting them rules out most pairs.
    if prediction != reference and prediction.count(TSEK) == reference.count(TSEK):
        left, right = (unicodedata.normalize("NFD", text) for text in (prediction, reference))
        if left == right:
            return "form"
        if (
            len(
                {
                    re.sub(f"[{INVISIBLE}]", "", re.sub("[\u00a0\u2007\u202f]", " ", t))
                    for t in (left, right)
                }
            )
            == 1
        ):
            return "spaces"
    is_padded = any(text != text.strip() for text in (prediction, reference))
    return "ends" if scores_gaps and is_padded and len(reference) < 2000 > len(prediction) else None


def _conventions(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """Ways of writing that an option would score otherwise."""
    text = "\n".join(_seen(experiment.references(scorer), scorer))
    if scorer._plan.record.scores_gaps:

        def separator(text: str) -> str | None:
            found = re.findall("[\u0f40-\u0fbc]([ \u0f0b])[\u0f40-\u0f6c]", text[:10_000])
            return max(" \u0f0b", key=found.count) if len(found) >= 10 else None

        systems = {
            n: "\n".join(_seen(experiment.predictions(n, scorer)[:20], scorer))
            for n in experiment.systems
        }
        usual = separator(text)
        if usual and (
            names := [n for n, own in systems.items() if separator(own) not in (usual, None)]
        ):
            yield (
                f"{', '.join(names)}: one side has spaces between syllables and the other has "
                f"tseks, and each is charged; {option('normalize', 'speech')} makes them alike"
            )
        return
    splits = {
        "split_han": (f"[{HAN}]{{2,}}", "runs of Chinese characters, each scored"),
        "split_visarga": (BARE_VISARGA, "syllables joined by ཿ alone, scored"),
    }
    # Such a pattern is slow to compile, and most corpora have nothing that it could match.
    is_possible = {"split_han": max(text, default="") >= "\u3005", "split_visarga": "ཿ" in text}
    for step, (pattern, what) in splits.items():
        if is_possible[step] and (found := len(re.findall(pattern, text))) * _ONE_IN > len(text):
            said = (
                "\n".join(_seen(experiment.predictions(n, scorer), scorer))
                for n in experiment.systems
            )
            # It matters only if some system writes them otherwise.
            if any(2 * len(re.findall(pattern, own)) < found for own in said):
                flag = (
                    option(step, True)
                    if option(step).startswith("-")
                    else f'normalize={{"{step}": True}}'
                )
                yield f"the references have {what} as one unit; {flag} splits them"


def _shifted(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    found = {}
    for name, result in experiment.results(scorer).items():
        bad = np.flatnonzero(result.rates > 0.5).tolist()
        rows = spread(bad, max(20, 200 // len(experiment.systems)))
        pairs = [(row, row + step) for row in rows for step in (-1, 1)]
        moved = fits_another(
            experiment.predictions(name, scorer), experiment.corpus.references, pairs
        )
        if len(moved) >= max(2, min(3, len(rows)), len(rows) / 10):
            found[name] = (
                "some predictions fit a neighbour's reference much better than their own, as at "
                f"{_id(experiment, min(moved))}, so the rows may be shifted"
            )
    return _for_health(found)


def _dominated(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    found = {}
    for name, result in experiment.results(scorer).items():
        few = np.flatnonzero(result.rates > max(_OUTLIER, result.macro))
        if 0 < len(few) <= result["num_scored"] / 3:
            rest = float(np.nanmean(np.delete(result.rates, few)))
            if result.macro >= _LIFT * rest:
                found[name] = (
                    f"{len(few)} of {result['num_scored']} {experiment.corpus.noun}s, led by "
                    f"{_id(experiment, int(np.nanargmax(result.rates)))}, lift the macro "
                    f"{scorer.settings.title} from {rest:.4f} to {result.macro:.4f}"
                )
    return _for_health(found)


def _for_health(found: dict[str, str]) -> Iterator[str]:
    """One warning, for the first system that it concerns."""
    for first, *others in [list(found)] if found else ():
        more = f" (likewise {', '.join(others)})" if others else ""
        yield f"{first}{more}: {found[first]}; {option('analysis', 'health')} lists them"


def _id(experiment: "Experiment", row: int) -> str:
    id = experiment.corpus.ids[row]
    return repr(id) if isinstance(id, str) else f"line {id}"
