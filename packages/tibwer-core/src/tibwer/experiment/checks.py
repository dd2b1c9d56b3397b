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
from tibwer.model.lines import spread
from tibwer.read.contents import TIBETAN, holds_numbers, is_tibetan, sample, tibetan_share
from tibwer.read.corpus import Corpus
from tibwer.scoring.scorer import Scorer
from tibwer.scoring.shifts import first_out_of_step, moved_rows
from tibwer.text.markup import DERGE_PAGE
from tibwer.text.normalize import BARE_VISARGA, HAN, normalized
from tibwer.text.segmenters import INVISIBLE, TSEK

if TYPE_CHECKING:
    from tibwer.experiment.experiment import Experiment

# The first two bytes of Tibetan in UTF-8, as Windows, macOS, two consoles and GBK misread them.
_MISREAD = "à[¼½¾]|‡[ºΩæ]|α[╝╜╛]|Ó[╝¢¥]|([嗉嘟嗑][^嗉嘟嗑]{2}){3}"
_DAMAGE = {
    _MISREAD: "are UTF-8 that was read in another encoding; open the original as UTF-8",
    r"(?i)\\u0f|\\xe0\\xb|&#(x0?f|3[89]|40)\w\w;|<U\+0F": "are escapes; write them as UTF-8",
    rf"^[\[{{]['\"].*[{TIBETAN}]": "are printed lists or dicts; write only their text",
}
_LOST = "are Tibetan that became ?, as when a spreadsheet saves ANSI; save it again as CSV UTF-8"
_ONE_IN = 5000  # code points. Rarer cases cannot move a rate by a tenth of a point.
_PAGE = 500  # code points, from which a space at either end hardly moves a rate
_OUTLIER, _LIFT = 2.0, 1.2


def check_files(corpus: Corpus, as_named: bool, has_references: bool) -> None:
    """Refuse texts that were damaged on their way into a file, or are in the wrong column.

    `as_named` says that the user named the format, and so vouches for every line.
    """
    truth = corpus.origins[0] if corpus.origins else "references"
    sides = {f"{truth}: the references": corpus.references} if has_references else {}
    sides |= {f"{name}: the predictions": texts for name, texts in corpus.systems.items()}
    shares = list(map(tibetan_share, sides.values()))
    for k, (side, texts) in enumerate(sides.items()):
        some, is_truth = sample(texts), has_references and not k
        # An early checkpoint may write bytes that are no UTF-8, and these too become U+FFFD.
        lost = "?\ufffd" if is_truth else "?"
        for sign, cause in (_DAMAGE | {rf"^[{lost}\s]{{9,}}$": _LOST}).items():
            # A system may write anything now and then, but a damaged reference is never meant.
            allowed = 0 if is_truth else len(some) / 2
            if sum(bool(re.search(sign, text)) for text in some) > allowed:
                raise InputError(f"{side} {cause}")
        letters = re.sub(r"[\s\d]", "", "".join(some))
        is_lost = shares[k] <= 0 and 2 * sum(map(letters.count, lost)) > len(letters)
        if is_lost and (len(some) > 1 or is_truth):
            raise InputError(f"{side} {_LOST}")
        if holds_numbers(some) and max(shares) > 0.5 and len(some) > 1:
            raise InputError(f"{side} are numbers; check the file and the column")
    first = [str(texts[0]) for texts in sides.values()]
    is_title = all(re.fullmatch(r"[A-Za-z][\w .-]*", text, re.ASCII) for text in first)
    is_above = corpus.ids[0] == 1 and len(corpus.ids) > 2 and not as_named
    if is_title and is_above and all(is_tibetan([text]) for text in sample(corpus.references)[1:]):
        cause = f"{corpus.place(0)} looks like a header; remove it from each file"
        raise InputError(f"{cause}, or if it is text, pass ", option("input_format", "lines"))


def check_order(corpus: Corpus) -> None:
    """Refuse predictions whose texts show that they are out of step with the references."""
    for name, texts in corpus.systems.items():
        # Where ids or a table pair the rows, a few that moved are the data's own, for `health`.
        if moved := first_out_of_step(texts, corpus.references, name in corpus.by_position):
            own, other = map(corpus.place, moved)
            raise InputError(
                f"{name} is out of step with the references: its text for {own} fits {other}; "
                "mend the order at or before that place, or if it is right, pass ",
                option("trust_order", True),
            )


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
    """Return the warnings for one metric."""
    checks = _scripts, _unseen, _separators, _joined_units, _shifted, _dominated
    return [warning for check in checks for warning in check(experiment, scorer)]


def _seen(texts: Sequence[Reference], scorer: Scorer) -> Sequence[str]:
    """Return a sample of texts as the scorer's segmenter gets them."""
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
    """Warn of errors that nobody can see, which are charged as published figures charge them."""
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
        form, ends = "differ only in Unicode form (NFD)", "start or end with whitespace"
        cure = option("normalize", True)
        yield f"some texts {form if 'form' in found else ends}, which is charged; {cure} mends that"


def _unseen_difference(prediction: str, reference: str, scores_gaps: bool) -> str | None:
    # Neither of the first differences touches a tsek, and counting them rules out most pairs.
    if prediction != reference and prediction.count(TSEK) == reference.count(TSEK):
        left, right = (unicodedata.normalize("NFD", text) for text in (prediction, reference))
        if left == right:
            return "form"
        if _with_plain_spaces(left) == _with_plain_spaces(right):
            return "spaces"
    is_padded = any(text != text.strip() for text in (prediction, reference))
    is_short = max(len(prediction), len(reference)) < _PAGE
    return "ends" if scores_gaps and is_padded and is_short else None


def _with_plain_spaces(text: str) -> str:
    return re.sub(f"[{INVISIBLE}]", "", re.sub("[\u00a0\u2007\u202f]", " ", text))


def _separators(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """Warn if one side parts its syllables by spaces and the other by tseks."""

    def usual(texts: Sequence[Reference]) -> str | None:
        text = "\n".join(_seen(texts[:20], scorer))
        found = re.findall("[\u0f40-\u0fbc]([ \u0f0b])[\u0f40-\u0f6c]", text)
        return max(" \u0f0b", key=found.count) if len(found) >= 10 else None

    if not scorer._plan.record.scores_gaps or not (wanted := usual(experiment.references(scorer))):
        return
    own = {name: usual(experiment.predictions(name, scorer)) for name in experiment.systems}
    if names := [name for name in own if own[name] not in (wanted, None)]:
        yield (
            f"{', '.join(names)}: one side has spaces between syllables and the other has "
            f"tseks, and each is charged; {option('normalize', 'speech')} makes them alike"
        )


def _joined_units(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    """Warn of units that an option would split, if some system writes them otherwise."""
    if scorer._plan.record.scores_gaps:
        return
    text = "\n".join(_seen(experiment.references(scorer), scorer))
    # These patterns are slow to compile, and most corpora have nothing that they could match.
    splits = {}
    if max(text, default="") >= "\u3005":
        splits["split_han"] = f"[{HAN}]{{2,}}", "runs of Chinese characters, each scored"
    if "ཿ" in text:
        splits["split_visarga"] = BARE_VISARGA, "syllables joined by ཿ alone, scored"
    for step, (pattern, what) in splits.items():
        count = len(re.findall(pattern, text))
        said = (_seen(experiment.predictions(name, scorer), scorer) for name in experiment.systems)
        counts = (len(re.findall(pattern, "\n".join(texts))) for texts in said)
        if count * _ONE_IN > len(text) and any(2 * own < count for own in counts):
            flag = option(step, True)
            cure = flag if flag.startswith("-") else f'normalize={{"{step}": True}}'
            yield f"the references have {what} as one unit; {cure} splits them"


def _shifted(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    found = {}
    for name, result in experiment.results(scorer).items():
        bad = np.flatnonzero(result.rates > 0.5).tolist()
        rows = spread(bad, max(20, 200 // len(experiment.systems)))
        pairs = [(row, row + step) for row in rows for step in (-1, 1)]
        moved = moved_rows(
            experiment.predictions(name, scorer), experiment.corpus.references, pairs
        )
        if len(moved) >= max(2, min(3, len(rows)), len(rows) / 10):
            found[name] = (
                "some predictions fit a neighbour's reference much better than their own, as at "
                f"{experiment.corpus._row_name(min(moved))}, so the rows may be shifted"
            )
    return _for_health(found)


def _dominated(experiment: "Experiment", scorer: Scorer) -> Iterator[str]:
    found = {}
    for name, result in experiment.results(scorer).items():
        few = np.flatnonzero(result.rates > max(_OUTLIER, result.macro))
        if 0 < len(few) <= result["num_scored"] / 3:
            rest = float(np.nanmean(np.delete(result.rates, few)))
            if result.macro >= _LIFT * rest:
                worst = experiment.corpus._row_name(int(np.nanargmax(result.rates)))
                found[name] = (
                    f"{len(few)} of {result['num_scored']} {experiment.corpus.noun}s, led by "
                    f"{worst}, lift{'s' * (len(few) == 1)} the macro {scorer.settings.title} "
                    f"from {rest:.4f} to {result.macro:.4f}"
                )
    return _for_health(found)


def _for_health(found: dict[str, str]) -> Iterator[str]:
    """Give one warning, in the words for the first system that it concerns."""
    if found:
        first, *others = found
        more = f" (likewise {', '.join(others)})" if others else ""
        yield f"{first}{more}: {found[first]}; {option('analysis', 'health')} lists them"
