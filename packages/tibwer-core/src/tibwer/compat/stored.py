"""The module paths that users' pickles name. They are a stored format, so they never move."""

import sys
from types import ModuleType
from typing import Any

from tibwer.model import counts, result
from tibwer.model.inputs import rows
from tibwer.text import builtin, cache

_MODULES = {
    "tibwer": "escaping files inputs messages normalization rendering scoring segmentation",
    "tibwer.alignment": "words",
    "tibwer.files": "corpus",
    "tibwer.inputs": "rows texts",
    "tibwer.normalization": "normalizer",
    "tibwer.rendering": "alignment alignment_pieces output",
    "tibwer.scoring": "counts edits metrics pipeline result settings",
    "tibwer.segmentation": "builtin cache names repetition segmenter units",
}


def keep_pickled_paths() -> None:
    """Let the paths resolve, and have new results and caches name them too."""
    result._restore.__module__ = "tibwer.scoring.result"
    cache.CachedTokens.__module__ = "tibwer.segmentation.cache"
    for package, names in _MODULES.items():
        for name in names.split():
            module = sys.modules[f"{package}.{name}"] = ModuleType(f"{package}.{name}")
            vars(module).update(__path__=[], __getattr__=_find)
            setattr(sys.modules[package], name, module)


def _find(name: str) -> Any:
    for module in (sys.modules["tibwer"], result, counts, rows, builtin, cache):
        if not name.startswith("__") and hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"{name!r} is not public; import from tibwer or tibwer.extend")
