"""What the tests of every distribution share."""

import csv
import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    default = Path(__file__).parent.parent / "shared" / "data"
    return Path(os.environ.get("TIBWER_DATA") or default).resolve()


@pytest.fixture(scope="session")
def data(data_folder):
    """The folder of real data. Tests that use it skip when it is absent."""
    if not data_folder.is_dir():
        pytest.skip(f"no real data at {data_folder}; set TIBWER_DATA")
    return data_folder


@pytest.fixture(scope="session")
def garchen(data):
    """The columns of the speech table, by name. The references are in "uni"."""
    with open(data / "asr" / "garchen.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.fixture(scope="session")
def garchen_expected(data):
    """tibetan-wer's figures for each of the 18 systems."""
    return json.loads((data / "asr" / "garchen-expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def garchen_published(data):
    """OpenPecha's published row for each of the 18 systems."""
    with open(data / "asr" / "garchen-published.csv", encoding="utf-8", newline="") as file:
        return {row["model"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent / "examples"
