"""The faults of layout on a system's pages: the lines that it dropped, and those that it added."""

from dataclasses import replace

from tibwer.alignment.lines import Line, Page, match_lines
from tibwer.model.arguments import AnyOf
from tibwer.model.errors import progress
from tibwer.read.corpus import Corpus


def find_lines(corpus: Corpus, system: str) -> list[list[Line]]:
    """Match the lines of every page."""
    found = []
    breaks = [corpus.breaks.get(side) for side in (system, None)]
    for row in progress(range(len(corpus.ids)), f"matching the lines of {system}", "pages"):
        prediction, reference = corpus.systems[system][row], corpus.references[row]
        # Alternatives need not have the same lines.
        if corpus.noun != "page" or isinstance(reference, AnyOf):
            found.append([Line("read", (0, len(str(reference))), (0, len(prediction)))])
            continue
        pages = (
            Page.of(text, own[row] if own else None)
            for text, own in zip((prediction, reference), breaks, strict=True)
        )
        found.append(match_lines(next(pages), next(pages), corpus.markup))
    return found


def without_faults(corpus: Corpus, system: str, lines: list[list[Line]]) -> Corpus | None:
    """Return the corpus of one system with only the lines that were read, or None if all were."""
    faulty = [row for row, page in enumerate(lines) if any(line.kind != "read" for line in page)]
    if not faulty:
        return None
    references, predictions = list(corpus.references), list(corpus.systems[system])
    for row in faulty:
        read = [line for line in lines[row] if line.kind == "read"]
        reference = "".join(str(references[row])[slice(*line.reference)] for line in read)
        prediction = "".join(predictions[row][slice(*line.prediction)] for line in read)
        # The break before a last line goes with that line.
        references[row], predictions[row] = reference.rstrip("\n"), prediction.rstrip("\n")
    return replace(
        corpus, references=references, systems={system: predictions}, breaks={}, noun="text"
    )
