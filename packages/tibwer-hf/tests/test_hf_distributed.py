"""Several real processes against one. Everything listens on loopback only."""

import csv
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hf_manual import run_block

import tibwer


@pytest.fixture(scope="module")
def columns(examples):
    with open(examples / "experiment.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows] for name in ("baseline", "reference")}


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def score_on_dask(client):
    import dask

    with dask.config.set(scheduler=client):
        yield run_block("def score_on_dask")["score_on_dask"]


def partitioned(columns, parts):
    frames = pytest.importorskip("dask.dataframe")
    table = frames.from_dict(columns, npartitions=parts)
    return table["baseline"], table["reference"]


def test_two_ranks_with_unequal_shares_give_the_figures_of_one(tmp_path):
    for name in "torchmetrics", "transformers", "accelerate":
        pytest.importorskip(name)
    import hf_models

    loopback = next(name for _, name in socket.if_nameindex() if name in ("lo", "lo0"))
    shared = {"GLOO_SOCKET_IFNAME": loopback, "MASTER_ADDR": "127.0.0.1", "OMP_NUM_THREADS": "1"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    command = [sys.executable, Path(__file__).with_name("hf_rank.py"), tmp_path]
    ranks = [
        subprocess.Popen(command, env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    ]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()

    tokenizer = hf_models.ctc_processor(tmp_path).tokenizer
    alone = hf_models.figures(hf_models.ctc_transcripts(hf_models.ctc_model(tokenizer), tokenizer))
    for rank in "01":
        assert json.loads((tmp_path / rank / "found.json").read_text("utf-8")) == {
            "torchmetrics 2": pytest.approx(alone["eval_tib_micro_cer"]),
            "torchmetrics 0": pytest.approx(alone["eval_tib_micro_cer"]),
            "trainer False": alone,
            "trainer True": alone,
            "references": hf_models.TEXTS,
        }
    for folder, names in [
        ("runs", ["evaluation-001", "evaluation-002", "references"]),
        ("steps", ["references", "step-000001", "step-000002"]),
    ]:
        assert sorted(path.stem for path in (tmp_path / folder).iterdir()) == names


def test_the_manuals_dask_cluster_gives_the_result_of_one_call(columns, examples, monkeypatch):
    pytest.importorskip("distributed")
    pytest.importorskip("dask.dataframe")
    monkeypatch.chdir(examples.parent)
    names = run_block("LocalCluster(", **run_block("def score_on_dask"))
    assert names["on_dask"] == tibwer.ser(*columns.values())


def test_dask_takes_options_and_empty_partitions(score_on_dask, columns):
    hyps, refs = partitioned(columns, 24)
    kept = refs != columns["reference"][3]
    options = {"metric": "cer", "normalize": {"spaces": "drop"}, "cap": 0.1}
    expected = tibwer.score(hyps[kept].compute(), refs[kept].compute(), **options)
    assert expected["num_sentences"] == 23
    assert score_on_dask(hyps[kept], refs[kept], **options) == expected


def test_datasets_map_gives_the_result_of_one_call(columns):
    dataset = pytest.importorskip("datasets").Dataset.from_dict(columns)
    score_dataset = run_block("def score_dataset")["score_dataset"]
    result = score_dataset(dataset, "baseline", "reference", metric="cer", batch_size=5, num_proc=2)
    assert result == tibwer.cer(*columns.values())


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
def test_each_dask_worker_loads_the_dictionary_once(
    client, score_on_dask, data, garchen, tmp_path, tmp_path_factory, monkeypatch
):
    pytest.importorskip("tibwer_segment")
    cache, log = tmp_path_factory.getbasetemp() / "lexicons", tmp_path / "log"
    monkeypatch.setenv("TIBWER_CACHE", str(cache))
    segmenter = tibwer.make_segmenter("wer", dictionary=data / "botok-pack/general")
    columns = {"baseline": garchen["base_transcript"], "reference": garchen["uni"]}
    expected = tibwer.score(*columns.values(), segmenter)

    def log_loads():
        def note(event, args):
            if event == "open" and str(args[0]).startswith(str(cache / "lexicon")):
                with open(log, "a") as file:
                    print(os.getpid(), file=file)

        os.environ["TIBWER_CACHE"] = str(cache)
        sys.addaudithook(note)

    client.run(log_loads)
    results = [score_on_dask(*partitioned(columns, parts), segmenter) for parts in (16, 7)]
    assert results == [expected, expected]
    loads = log.read_text().split()
    assert 0 < len(loads) == len(set(loads))
