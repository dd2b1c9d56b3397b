"""The command with every sibling installed."""

import csv
import html
import json
import shutil
import subprocess
import sys

import pytest

import tibwer


def run(*arguments, status=0):
    command = [sys.executable, "-m", "tibwer", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done.stdout if status == 0 else done.stderr


@pytest.fixture(autouse=True)
def _among_the_examples(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))


def test_fifteen_real_checkpoints_rank_as_published(data, garchen, garchen_expected):
    flags = "--id-column file_name --ref-column uni --hyp-column ft_* --metric cer,ser,wer"
    flags += " --cluster original_id --by content_type --json"
    report = json.loads(run(data / "asr" / "garchen.csv", *flags.split()))
    assert (len(report["results"]), len(report["comparisons"])) == (3 * 15, 3 * 105)
    for metric in ("cer", "ser", "wer"):
        rows = [row for row in report["results"] if row["metric"] == metric]
        expected = {name: garchen_expected[name][metric] for name in garchen if name[:3] == "ft_"}
        assert [row["system"] for row in rows] == sorted(
            expected, key=lambda n: expected[n]["micro"]
        )
        assert all(row["micro"] == expected[row["system"]]["micro"] for row in rows)
    best = report["results"][0]
    result = tibwer.cer(garchen[best["system"]], garchen["uni"])
    _, *bounds = tibwer.bootstrap_ci(result, statistic="micro", groups=garchen["original_id"])
    assert [best["ci"]["lo"], best["ci"]["hi"]] == pytest.approx(bounds)
    for part in best["breakdown"]:
        members = [label == part["label"] for label in garchen["content_type"]]
        assert part["rate"] == pytest.approx(result.select(members).micro)


def test_the_bdrc_recipe_with_empty_pages_left_out_of_the_file(data, tmp_path):
    lines = (data / "ocr" / "engines.jsonl").read_text(encoding="utf-8").split("\n")
    records = [{k: v for k, v in json.loads(line).items() if v} for line in lines if line]
    records[0].pop("web_modern")
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = "--hyp-column * --metric cer --preset bdrc --cap 1 --missing empty --json"
    results = json.loads(run(tmp_path / "runs.jsonl", *flags.split()))["results"]
    scores = {row["system"]: row["macro"] for row in results}
    expected = json.loads((data / "ocr" / "engines-bdrc-expected.json").read_text())
    # The page taken out now scores 1.
    first = json.loads(lines[0])
    was = tibwer.cer(first["web_modern"], first["reference"], "bdrc", cap=1).macro
    expected["web_modern"] += (1 - was) / len(records)
    assert scores == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", ["ser", "ser,cer"])
def test_the_gate_fails_only_for_the_significantly_worse_system(metric):
    gate = ["references.txt", "--fail-if-worse", "--metric", metric, "--compare"]
    run("predictions.txt", *gate, "baseline.txt")
    run("predictions.txt", *gate, "predictions.txt")
    assert "worse than predictions.txt" in run("baseline.txt", *gate, "predictions.txt", status=1)


def test_csv_is_one_table_with_the_librarys_figures():
    flags = "--hyp-column tuned* --by setting --cluster speaker --statistic micro --format csv"
    rows = list(csv.DictReader(run("experiment.csv", *flags.split()).splitlines()))
    corpus = tibwer.read_corpus("experiment.csv", hyp_column="tuned*", label_column="speaker")
    results = {name: tibwer.ser(texts, corpus.references) for name, texts in corpus.systems.items()}
    ranking = tibwer.rank(results, corpus.labels["speaker"], "micro").records()
    assert [row["label"] for row in rows] == ["", "phone", "studio"] * 2
    assert [(row["system"], float(row["micro"]), float(row["ci_low"])) for row in rows[::3]] == [
        (record["system"], record["rate"], record["ci_low"]) for record in ranking
    ]


@pytest.mark.parametrize(("format", "mark"), [("markdown", "|:--"), ("latex", r"\begin{tabular}")])
def test_tables_for_papers_end_with_the_signature(format, mark):
    table = run("predictions.txt", "references.txt", "--format", format)
    assert mark in table
    assert table.endswith(tibwer.ser([], []).signature + "\n")


def test_wylie_is_converted(tmp_path):
    (tmp_path / "p.txt").write_text("bkra shis bde leg\n")
    (tmp_path / "r.txt").write_text("བཀྲ་ཤིས་བདེ་ལེགས།\n", encoding="utf-8")
    assert "micro  0.2500" in run(tmp_path / "p.txt", tmp_path / "r.txt", "--wylie", "predictions")
    (tmp_path / "p.txt").write_text("bkra shis <noise> bde leg\n")
    flags = ["--wylie", "predictions", "--ignore", "<.*?>"]
    assert "micro  0.2500" in run(tmp_path / "p.txt", tmp_path / "r.txt", *flags)


def test_the_standard_vocabulary_finds_malformed_syllables(tmp_path):
    (tmp_path / "p.txt").write_text("ཁ་ཀཀཀཀ\n", encoding="utf-8")
    (tmp_path / "r.txt").write_text("ག་ང\n", encoding="utf-8")
    flags = ["--profile", "--level", "syllable", "--vocabulary", "standard"]
    assert "produced 50.0%" in run(tmp_path / "p.txt", tmp_path / "r.txt", *flags)


def test_the_report_carries_caveats_and_signatures(tmp_path):
    (tmp_path / "p.kaldi").write_text("0001 ཀ\n0002 ཁ\n", encoding="utf-8")
    flags = "--missing skip --metric ser,wer-strict --by setting --cache c.sqlite --report r.html"
    run(tmp_path / "p.kaldi", "experiment.csv", *flags.split())
    page = (tmp_path / "examples" / "r.html").read_text(encoding="utf-8")
    assert "22 missing prediction(s) skipped" in page
    signature = tibwer.wer([], [], strict=True).signature
    assert signature.replace("|tibwer:", "|missing:skip|tibwer:") in html.unescape(page)


def test_stacks_are_botoks():
    from botok import tokenize_in_stacks

    texts = [f"{c}ཀ{c}{c}\n{c}" for c in map(chr, range(0x0EFF, 0x1001))]
    assert tibwer.segment_all(texts, "stack") == list(map(tokenize_in_stacks, texts))


def test_json_keeps_the_caveats_of_a_ranking(examples):
    flags = ["--hyp-column", "tuned*", "--cluster", "setting", "--json"]
    result = json.loads(run(examples / "experiment.csv", *flags))["results"][0]
    assert any("too few groups" in caveat for caveat in result["caveats"])
