"""What a custom segmenter builds on: the names in `__all__`.

The other names are what tibwer-segment, tibwer-stats and tibwer-hf share with core. They are not
for other programs, and may change in any release.
"""

from typing import TYPE_CHECKING

from tibwer.model.arguments import category_order as category_order
from tibwer.model.arguments import checksum_of as checksum_of
from tibwer.model.arguments import options_of as options_of
from tibwer.model.arguments import pair_texts as pair_texts
from tibwer.model.errors import check_choice as check_choice
from tibwer.model.errors import check_options as check_options
from tibwer.model.errors import check_whole as check_whole
from tibwer.model.errors import nearest as nearest
from tibwer.model.errors import option as option
from tibwer.model.errors import require as require
from tibwer.model.errors import warn as warn
from tibwer.model.escaping import spell_out as spell_out
from tibwer.model.escaping import spreadsheet_safe as spreadsheet_safe
from tibwer.model.escaping import visible as visible
from tibwer.model.settings import default_statistic as default_statistic
from tibwer.model.tokens import Spans, Units
from tibwer.model.writing import check_writable as check_writable
from tibwer.model.writing import clear_drafts as clear_drafts
from tibwer.model.writing import drafting as drafting
from tibwer.model.writing import write_atomically as write_atomically
from tibwer.render.alignment import pieces_of as pieces_of
from tibwer.render.media import media_sources as media_sources
from tibwer.scoring.metrics import make_segmenter as make_segmenter
from tibwer.scoring.options import split_options as split_options
from tibwer.scoring.scorer import AnyMetric as AnyMetric
from tibwer.scoring.shifts import fits_another as fits_another
from tibwer.text.cache import DictCache as DictCache
from tibwer.text.normalize import Normalizer as Normalizer
from tibwer.text.normalize import Passes as Passes
from tibwer.text.normalize import Replace as Replace
from tibwer.text.normalize import make_normalizer as make_normalizer
from tibwer.text.segmenters import Segmentation, Segmenter

if TYPE_CHECKING:
    from tibwer.alignment.lines import Line as Line
    from tibwer.experiment.findings import Scores as Scores

__all__ = ["Segmentation", "Segmenter", "Spans", "Units"]
