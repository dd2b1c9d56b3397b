"""Threads that share a segmenter. On free-threaded Python they really run at once."""

import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace

import pytest
from awkward_texts import awkward_texts, entries

import tibwer


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("metric", ["wer", "wer-published", "wer-strict", "tagger"])
def test_threads_share_a_segmenter_from_its_first_use(own_pack, metric, cached):
    settings = {} if metric == "tagger" else {"dictionary": own_pack}
    shared = tibwer.make_segmenter(metric, cache={} if cached else None, **settings)
    batches = [awkward_texts(entries(own_pack), 300, seed % 3) for seed in range(6)]
    start = Barrier(len(batches), timeout=60)

    def cut(segmenter, texts):
        units = segmenter.encode(texts)
        return list(map(units.decode, units.ids.tolist())), segmenter.spans(texts, units).tolist()

    def work(texts):
        start.wait()
        return [cut(shared, texts) for _ in range(5)]

    with ThreadPoolExecutor(len(batches)) as pool:
        found = list(pool.map(work, batches))
    alone = tibwer.make_segmenter(metric, **settings)
    assert found == [[cut(alone, texts)] * 5 for texts in batches]


def test_geminis_workers_ask_for_each_text_once():
    asked, texts = [], list(map(str, range(3000)))

    def answer(contents, **request):
        asked.append(contents)
        return SimpleNamespace(text=contents)

    client = SimpleNamespace(models=SimpleNamespace(generate_content=answer))
    tibwer.segment_all(texts, "gemini", workers=8, client=client, prompt="{text}", pause=0)
    assert sorted(asked) == sorted(texts)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_importing_the_compiled_modules_leaves_the_gil_off():
    code = "import sys, tibwer_segment; sys.exit(sys._is_gil_enabled())"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True, timeout=120)
