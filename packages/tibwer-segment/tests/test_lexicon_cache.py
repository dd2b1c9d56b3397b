"""The lexicon on disk: shared by processes, and never trusted."""

import os
import random
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from awkward_texts import awkward_texts, entries

from tibwer.extend import drafting
from tibwer_segment._matcher import Lexicon, find_words
from tibwer_segment.dictionary import read_dictionary
from tibwer_segment.lexicon import build_arrays, mark_table

SCORE = [
    sys.executable,
    "-c",
    "import tibwer; assert len(tibwer.word_segment('\\u0f44\\u0f62')) == 2",
]


def test_two_processes_build_one_file_and_a_third_reads_it(tmp_path):
    assert [each.wait(120) for each in [subprocess.Popen(SCORE) for _ in range(2)]] == [0, 0]
    [file] = (tmp_path / "cache").iterdir()
    written = file.stat()
    subprocess.run(SCORE, check=True, timeout=120)
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_a_damaged_file_is_rebuilt(tmp_path):
    subprocess.run(SCORE, check=True, timeout=120)
    [file] = (tmp_path / "cache").iterdir()
    whole = file.read_bytes()
    at = whole.index(b"classes.npy") - 40  # among the entries
    for damaged in (b"", whole[:-20], whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :]):
        file.write_bytes(damaged)
        subprocess.run(SCORE, check=True, timeout=120)
        assert file.read_bytes() == whole


@pytest.mark.skipif(sys.platform == "win32", reason="drafts are not locked")
def test_a_run_clears_the_drafts_of_killed_runs_but_not_of_live_ones(tmp_path):
    subprocess.run(SCORE, check=True, timeout=120)
    [file] = (cache := tmp_path / "cache").iterdir()
    with drafting(cache / "live"):
        for name in (".tibwer-0123456789abcdef.tmp", ".users.tmp"):
            (cache / name).touch()
        subprocess.run(SCORE, check=True, timeout=120)
    assert {each.name for each in cache.iterdir()} == {file.name, "live", ".users.tmp"}


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="the default folder ignores HOME")
def test_a_home_that_cannot_be_written_still_scores(tmp_path, monkeypatch):
    # A file stops root too, as permissions do not.
    (tmp_path / "home").touch()
    monkeypatch.delenv("TIBWER_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    subprocess.run(SCORE, check=True, timeout=120)


@pytest.fixture(scope="module")
def arrays(small_pack):
    built = build_arrays(read_dictionary(small_pack))
    return {name: built[name] for name in ("keys", "entries", "classes")}


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("keys", 5, 0),
        ("keys", 5, 1 << 62 | 5 << 31),
        ("keys", 5, 1 << 62 | 5),
        ("keys", 5, 1 << 63 | 0x110000),
        ("entries", (5, 1), 1 << 20),
        ("entries", (5, 2), 1 << 20),
        ("classes", 65, 200),
    ],
)
def test_arrays_that_point_out_of_bounds_are_refused(arrays, name, index, value):
    damaged = {key: array.copy() for key, array in arrays.items()}
    damaged[name][index] = value
    with pytest.raises(ValueError, match="lexicon"):
        Lexicon(**damaged, marks=mark_table())


def test_arrays_with_flipped_bits_are_refused_or_safe_to_use(arrays, small_pack):
    rng, marks = random.Random(0), mark_table()
    texts = tuple(awkward_texts(entries(small_pack), 200, seed=6))
    used = 0
    for _ in range(300):
        keys, rows, classes = (array.copy() for array in arrays.values())
        raw = rng.choice([keys, rows.ravel(), classes[0x0F00:0x0F80]]).view(np.uint8)
        raw[rng.randrange(len(raw))] ^= 1 << rng.randrange(8)
        with suppress(ValueError):
            lexicon = Lexicon(keys, rows, classes, marks)
            mode = rng.choice(["default", "published", "strict"])
            ids, _, decode, _ = find_words(lexicon, texts, mode)
            used += len([decode(number) for number in range(ids.max() + 1)]) == len(decode)
    assert used > 50
