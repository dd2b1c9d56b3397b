"""The public names that scoring a text does not need, and which are slow to import.

`tibwer` and `tibwer.extend` load this module when one of them is first used. It is one module, so
that threads which ask for different names wait for the same import and cannot deadlock.
"""

from tibwer.alignment.locating.boundaries import locate
from tibwer.experiment.experiment import Experiment
from tibwer.experiment.findings import Findings, Scores
from tibwer.experiment.hints.health import fits_another
from tibwer.experiment.systems import AnyMetric
from tibwer.metrics.splitting import split_like
from tibwer.read.corpus import Corpus, read_corpus
from tibwer.render.findings import format_findings
from tibwer.render.sentences import write_sentences
from tibwer.render.worst import format_worst

__all__ = [
    "AnyMetric",
    "Corpus",
    "Experiment",
    "Findings",
    "Scores",
    "fits_another",
    "format_findings",
    "format_worst",
    "locate",
    "read_corpus",
    "split_like",
    "write_sentences",
]
