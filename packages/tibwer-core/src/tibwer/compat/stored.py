"""The module paths that users' pickles name. They are a stored format, so they never move."""

import sys

from tibwer import model, text
from tibwer.model import result
from tibwer.text import cache


def keep_pickled_paths() -> None:
    """Let the paths resolve, and have new pickles name them too."""
    result._restore.__module__ = "tibwer.scoring.result"
    cache.CachedTokens.__module__ = "tibwer.segmentation.cache"
    sys.modules.update(
        {
            "tibwer.scoring": model,
            "tibwer.scoring.result": result,
            "tibwer.segmentation": text,
            "tibwer.segmentation.cache": cache,
        }
    )
