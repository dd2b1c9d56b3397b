"""Tests across distributions. None of them may download a dictionary."""

from pathlib import Path

import pytest

SMALL_DICTIONARY = Path(__file__).parent.parent / "packages/tibwer-segment/tests/fixtures/pack"


@pytest.fixture(scope="session")
def lexicon_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def dictionary_if_present(monkeypatch, lexicon_cache, data_folder):
    """Whether word metrics use the pinned dictionary. Without the data they use a small one."""
    pinned = data_folder / "botok-pack" / "general"
    monkeypatch.setenv("TIBWER_CACHE", str(lexicon_cache))
    monkeypatch.setenv("TIBWER_DICTIONARY", str(pinned if pinned.is_dir() else SMALL_DICTIONARY))
    return pinned.is_dir()
