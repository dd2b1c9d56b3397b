"""The module paths that users' pickles name. They are a stored format, so they never move."""

import sys
from types import ModuleType

from tibwer.compat import edits
from tibwer.model import counts, result, settings
from tibwer.model.inputs import rows
from tibwer.read import corpus
from tibwer.render import pieces
from tibwer.text import builtin, cache, segmenter

_PATHS = {
    "tibwer.scoring.result": result,
    "tibwer.scoring.counts": counts,
    "tibwer.scoring.settings": settings,
    "tibwer.scoring.edits": edits,
    "tibwer.segmentation.cache": cache,
    "tibwer.segmentation.builtin": builtin,
    "tibwer.segmentation.segmenter": segmenter,
    "tibwer.files.corpus": corpus,
    "tibwer.inputs.rows": rows,
    "tibwer.rendering.alignment_pieces": pieces,
}


def keep_pickled_paths() -> None:
    """Let the paths resolve, and have new results and caches name them too."""
    result._restore.__module__ = "tibwer.scoring.result"
    cache.CachedTokens.__module__ = "tibwer.segmentation.cache"
    for path, module in _PATHS.items():
        folder, _, name = path.rpartition(".")
        package = sys.modules.setdefault(folder, ModuleType(folder))
        vars(package).update({"__path__": [], name: module})
        sys.modules[path] = module
