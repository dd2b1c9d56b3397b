"""Threads that share a `Scorer`. On free-threaded Python they really run at once."""

import os
import random
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tibwer import Scorer

THREADS = 6

IMPORT_EVERYTHING = """
import importlib, pkgutil, sys, tibwer
for module in pkgutil.walk_packages(tibwer.__path__, "tibwer."):
    if module.name != "tibwer.__main__":
        importlib.import_module(module.name)
sys.exit(sys._is_gil_enabled())
"""


def texts(seed, count, lengths):
    rng = random.Random(seed)
    return ["ང" + "".join(rng.choices("ཀཁགི་་། ", k=rng.choice(lengths))) for _ in range(count)]


def at_once(work):
    start = Barrier(THREADS, timeout=60)

    def wait_and_work(seed):
        start.wait()
        return work(seed)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(wait_and_work, range(THREADS)))


def test_threads_that_rate_single_pairs_never_share_scratch_space():
    # Each call takes and returns the aligner's spare memory, so these give a race most chances.
    scorer = Scorer("cer")
    predictions, references = texts(0, 200, [5, 20, 70]), texts(1, 200, [5, 20, 70])
    expected = scorer(predictions, references).rates.tolist()

    def count_wrong(seed):
        return sum(list(map(scorer.rate, predictions, references)) != expected for _ in range(500))

    assert at_once(count_wrong) == [0] * THREADS


@pytest.mark.parametrize("metric", ["cer", "ser", "stack"])
@pytest.mark.parametrize(
    "options",
    [{}, {"normalize": "speech"}, {"equivalents": [["ཀ", "ཁ"]]}, {"costs": "sclite"}],
    ids=str,
)
def test_threads_share_a_scorer_from_its_first_use(metric, options):
    def work(scorer, seed):
        pairs = texts(seed, 20, [5, 30, 150]), texts(seed + 1, 20, [5, 30, 150])
        return scorer(*pairs), list(map(scorer.rate, *pairs)), list(scorer.edits(*pairs))

    shared = Scorer(metric, **options)
    found = at_once(lambda seed: work(shared, seed))
    assert found == [work(Scorer(metric, **options), seed) for seed in range(THREADS)]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_importing_every_module_leaves_the_gil_off():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    command = [sys.executable, "-c", IMPORT_EVERYTHING]
    subprocess.run(command, env=environment, check=True, timeout=120)
