"""What the other distributions and custom segmenters build on."""

import importlib
from typing import TYPE_CHECKING

from tibwer.metrics.options import split_options
from tibwer.metrics.records import make_segmenter
from tibwer.model.drafts import clear_drafts, drafting
from tibwer.model.errors import (
    check_choice,
    check_options,
    check_whole,
    nearest,
    option,
    require,
    warn,
)
from tibwer.model.escaping import spell_out, spreadsheet_safe, visible
from tibwer.model.inputs.rows import category_order
from tibwer.model.inputs.texts import pair_texts
from tibwer.model.settings import default_statistic
from tibwer.model.tokens import Spans
from tibwer.render.output import check_writable, write_atomically
from tibwer.render.pieces import pieces_of
from tibwer.text.cache import DictCache
from tibwer.text.normalizer import Normalizer, make_normalizer
from tibwer.text.passes import Passes, Replace
from tibwer.text.segmenter import Segmentation, Segmenter
from tibwer.text.units import Units

if TYPE_CHECKING:
    from tibwer.deferred import AnyMetric, Scores, fits_another
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tibwer.extend' has no attribute {name!r}")
        return getattr(importlib.import_module("tibwer.deferred"), name)


__all__ = [
    "AnyMetric",
    "DictCache",
    "Normalizer",
    "Passes",
    "Replace",
    "Scores",
    "Segmentation",
    "Segmenter",
    "Spans",
    "Units",
    "category_order",
    "check_choice",
    "check_options",
    "check_whole",
    "check_writable",
    "clear_drafts",
    "default_statistic",
    "drafting",
    "fits_another",
    "make_normalizer",
    "make_segmenter",
    "nearest",
    "option",
    "pair_texts",
    "pieces_of",
    "require",
    "spell_out",
    "split_options",
    "spreadsheet_safe",
    "visible",
    "warn",
    "write_atomically",
]
