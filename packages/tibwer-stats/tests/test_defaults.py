"""Which rate is judged when none is named, and what the command prints for it."""

import csv
import json

import pytest

import tibwer
from tibwer.cli import main

# "steady" has the better micro rate and "spiky" the better macro rate, both significantly.
REFERENCES = ["ཀ་ཁ"] * 100 + ["ག་" * 100] * 20
SYSTEMS = {
    "steady": ["ཀ་ང"] * 100 + ["ག་" * 100] * 20,
    "spiky": ["ཀ་ཁ"] * 100 + ["ག་" * 70] * 20,
}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, texts in (SYSTEMS | {"references": REFERENCES}).items():
        (tmp_path / name).write_text("\n".join(texts), "utf-8")
        (tmp_path / f"few-{name}").write_text("\n".join(texts[:3]), "utf-8")

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


def test_tables_and_an_experiment_go_by_micro_and_tibetan_wers_functions_by_macro():
    experiment = tibwer.Experiment(SYSTEMS, REFERENCES)
    results = experiment.results()
    steady = results["steady"]
    for table in (tibwer.rank(results), tibwer.breakdown(results, [1] * 120), experiment.rank()):
        assert (table.rate, table.records()[0]["rate"]) == ("micro SER", steady.micro)
    assert experiment.summary().headings == ["system", "micro SER"]
    assert experiment.interval("steady")[0] == steady.micro
    assert experiment.compare("steady", "spiky")["delta"] < 0
    assert tibwer.compare(*results.values())["delta"] > 0
    assert tibwer.bootstrap_ci(steady)[0] == steady.macro
    assert tibwer.rank({"rates alone": steady.rates, "result": steady}).rate == "macro SER"


@pytest.mark.parametrize("form", [lambda result: result, dict])
def test_the_bdrc_recipe_keeps_its_macro_rate(form):
    pytest.importorskip("tibwer_segment")
    experiment = tibwer.Experiment(SYSTEMS, REFERENCES, normalize="bdrc", cap=1)
    results = {name: form(result) for name, result in experiment.results("cer").items()}
    assert tibwer.rank(results).rate == experiment.summary("cer").headings[1] == "macro CER"
    assert tibwer.rank(results, statistic="micro").rate == "micro CER"


@pytest.mark.parametrize("flags", ["", "--json", "--format markdown"])
def test_the_gate_goes_by_micro_and_gives_its_figures(command, flags):
    gate = f"references --fail-if-worse {flags} --compare"
    command(f"steady {gate} spiky")
    command(f"steady {gate} spiky --statistic macro", status=1)
    message = command(f"spiky {gate} steady", status=1).err
    assert "spiky is significantly worse than steady in micro SER, by 0.2273 (p " in message


def test_a_gate_that_could_never_fail_does_not_pass_a_system_that_is_behind(command):
    gate = "references --fail-if-worse --iterations 10 --compare"
    command(f"steady {gate} spiky")
    assert "cannot judge spiky" in command(f"spiky {gate} steady", status=2).err
    few = tibwer.Experiment({"new": ["ཁ"] * 4, "old": ["ཀ"] * 4}, ["ཀ"] * 4)
    with pytest.warns(tibwer.ScoringWarning), pytest.raises(tibwer.InputError, match="too few"):
        few.findings().failures(fail_if_worse=True)


def test_text_gives_each_rate_its_own_interval_and_test_and_json_keeps_macro(command):
    line = "steady references --ci --compare spiky"
    text, report = command(line).out, json.loads(command(f"{line} --json").out)
    for rate in ("micro", "macro"):
        assert f"({rate} rate, bootstrap)" in text
        assert f"comparison ({rate} rate" in text
    assert "p (bootstrap) <0.0002   p (permutation) <0.0001" in text
    assert (report["ci"]["statistic"], report["comparison"]["statistic"]) == ("macro", "macro")
    assert report["ci"]["point"] == report["macro"]
    first, _ = csv.DictReader(command(f"{line} --format csv").out.splitlines())
    assert (first["statistic"], float(first["delta"]) < 0) == ("micro", True)
    assert float(first["ci_low"]) < report["micro"] < float(first["ci_high"]) < report["macro"]
    assert "macro rate" not in command(f"{line} --statistic micro").out
    assert json.loads(command(f"{line} --statistic micro --json").out)["ci"]["point"] < 0.1


@pytest.mark.parametrize(
    "flags", ["--seed 1", "--iterations 99", "--interval bca", "--statistic micro", "--seed 0"]
)
def test_an_option_of_resampling_alone_asks_for_the_interval(command, flags):
    assert command(f"steady references {flags}") == command(f"steady references {flags} --ci")


def test_a_cluster_or_a_vocabulary_alone_does_what_was_meant():
    experiment = tibwer.Experiment(SYSTEMS["steady"], REFERENCES, labels={"book": range(120)})
    assert "jackknife of 120 groups" in tibwer.format_findings(experiment.findings(cluster="book"))
    assert "malformed" in tibwer.format_findings(experiment.findings(vocabulary=["ཀ"]))


@pytest.mark.parametrize("flags", ["", "--metric ser,cer", "--summary", "--by length"])
def test_a_warning_is_printed_once_and_json_keeps_it(command, flags):
    line = f"few-steady few-references --compare few-spiky {flags}"
    out, err = command(line)
    assert (out.count("too few"), err.count("to be significant")) == (0, 1)
    assert "to be significant" in command(f"{line} --json").out


def test_what_was_no_warning_is_still_a_note():
    experiment = tibwer.Experiment(["ཀ", ""], ["ཀ", ""])
    for summary in (False, True):
        assert "empty reference" in tibwer.format_findings(experiment.findings(summary=summary))


@pytest.mark.filterwarnings("error")
def test_real_systems_are_ranked_without_a_warning_and_alike_under_any_seed(
    garchen, garchen_expected
):
    experiment = tibwer.Experiment({n: garchen[n] for n in garchen_expected}, garchen["uni"])
    rows = experiment.findings().scores[0].assessment.ranking.records()
    assert all((row["p_holm"] < 0.05) == (row["verdict"] == "worse") for row in rows[1:])
    verdicts = {row["system"]: row["verdict"] for row in rows}
    assert verdicts["ft_v6_ft_inference_checkpoint-25000"] == "worse"
    assert {row["system"]: row["verdict"] for row in experiment.rank(seed=1).records()} == verdicts
