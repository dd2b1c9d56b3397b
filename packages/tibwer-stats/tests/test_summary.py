"""The table for a paper, its picture, and the flags that lead to them."""

import csv
import dataclasses
import io
import json
import re
import shutil
import subprocess

import pytest

import tibwer
from tibwer.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")

HOSTILE = "[*a_b] $x$ 100% & #{\\input}~^ †é ཀྱི 手\n"


@pytest.fixture(scope="module")
def experiment():
    """A slip of one letter costs a whole syllable, so that CER and SER disagree."""
    references = ["ཀཀཀཀ་ཁཁཁཁ་གགགག"] * 12
    systems = {
        "slips": ["ཀཀཀ་ཁཁཁ་གགགག"] * 12,
        HOSTILE: ["ཀཀཀཀ་ཁཁཁཁ"] * 12,
        "close": ["ཀཀཀཀ་ཁཁཁཁ"] * 11 + ["ཀཀཀཀ"],
    }
    return tibwer.Experiment(systems, references, labels={"kind": ["ཁམས", "$a_$"] * 6})


@pytest.fixture
def command(examples, capsys):
    def run(flags, status=0):
        table = [str(examples / "experiment.csv"), "--ref-column", "reference"]
        systems = ["--hyp-column", "baseline", "--hyp-column", "tuned-*"]
        assert main([*table, *systems, *flags.split()]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_the_best_and_those_not_separable_from_it_are_marked(experiment):
    summary = experiment.summary(["ser", "cer"])
    assert [row[1:] for row in summary.cells] == [
        ["33.3 [33.3, 33.3]*", "35.7 [35.7, 35.7]"],
        ["36.1 [33.3, 41.7]†", "38.7 [35.7, 44.6]"],
        ["66.7 [66.7, 66.7]", "14.3 [14.3, 14.3]*"],
    ]
    assert "| **14.3** [14.3, 14.3] " in summary.render("markdown")
    assert r"\textbf{14.3} [14.3, 14.3]" in summary.render("latex")
    assert "<b>14.3</b>" in summary._repr_html_()
    assert "disagree: slips is 1st by micro CER and 3rd by micro SER" in summary.note
    assert all(experiment.scorer(metric).signature in summary.note for metric in ("ser", "cer"))
    assert "disagree" not in experiment.summary("ser").note


def test_with_a_baseline_the_marks_refer_to_that(experiment):
    summary = experiment.summary("cer", baseline="close")
    assert [row[1][-1] for row in summary.cells] == ["*", "†", "]"]
    assert "not separable from the baseline, close" in summary.note


def test_a_slice_too_small_to_test_is_not_called_a_tie():
    systems = {"right": ["ཀ"] * 12, "wrong": ["ཁ"] * 12}
    experiment = tibwer.Experiment(systems, ["ཀ"] * 12, labels={"kind": ["a"] * 9 + ["b"] * 3})
    summary = experiment.summary(by="kind")
    assert [cell[-1] for cell in summary.cells[1][1:]] == ["]", "]", "?"]
    assert "too small to test" in summary.note
    assert "too small" not in experiment.summary().note
    pytest.importorskip("matplotlib")
    assert "untested" in [line.get_label() for line in experiment.plot(by="kind").axes[-1].lines]


def test_two_scorers_of_one_title_keep_their_own_figures(experiment):
    summary = experiment.summary(["ser", tibwer.Scorer("ser", cap=0.5)], statistic="macro")
    last = summary.records()[-1]
    assert (last["macro SER: rate"], last["macro SER (2): rate"]) == pytest.approx((2 / 3, 0.5))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("preamble", ["", r"\usepackage{graphicx}"])
def test_the_summary_compiles_whatever_the_names(experiment, tmp_path, preamble):
    scorer = tibwer.Scorer("cer", normalize={"ignore": r"<\w+>|[༄%]"})
    table = experiment.summary(["ser", scorer], by="kind").render("latex")
    page = rf"\documentclass{{article}}{preamble}\begin{{document}}{table}"
    (tmp_path / "paper.tex").write_text(page + "\n\\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_a_plot_draws_each_rate_and_its_interval(experiment):
    pytest.importorskip("matplotlib")
    figure = experiment.plot(by="kind")
    assert [axes.get_title() for axes in figure.axes] == [
        "all sentences",
        "$a_$\n(n = 6)",
        "ཁམས\n(n = 6)",
    ]
    drawn = [x for line in figure.axes[0].lines for x in line.get_xdata()]
    rows = experiment.rank().records()
    assert drawn == [100 * row[key] for row in rows for key in ("ci_low", "ci_high", "rate")]
    figure.savefig(io.BytesIO(), format="svg")  # which fails if a name is read as mathematics


def test_a_collapsed_system_is_given_in_figures_and_does_not_stretch_the_axis():
    pytest.importorskip("matplotlib")
    systems = {"a": ["ཀ་ཁ"] * 12, "b": ["ཀ"] * 12, "loops": ["ག་" * 100] * 12}
    (axes,) = tibwer.Experiment(systems, ["ཀ་ཁ"] * 12).plot().axes
    assert 100 <= axes.get_xlim()[1] < 110
    assert [text.get_text() for text in axes.texts] == ["5000.0 [5000.0, 5000.0] →"]
    assert [line.get_xdata()[0] for line in axes.lines if line.get_marker() != "None"] == [0, 50]


def test_a_caveat_of_one_metric_names_it():
    with pytest.warns(tibwer.ScoringWarning, match="whitespace"):
        table = tibwer.Experiment(["ཀ "] * 12, ["ཀ"] * 12).summary(["ser", "cer"])
    assert [caveat.split(",")[0] for caveat in table.caveats] == [
        "CER: some texts start or end with whitespace"
    ]


def test_a_verdict_follows_from_the_p_beside_it_by_the_rule_in_the_caption():
    references, groups = ["ཀ་ཁ"] * 12, {"speaker": range(12)}
    systems = {"a": references, "b": ["ཀ"] * 11 + ["ག་" * 900]}
    experiment = tibwer.Experiment(systems, references, labels=groups)
    ranking = experiment.rank(cluster="speaker")
    last, (pair,) = ranking.records()[-1], ranking.comparisons()
    assert pair["ci_low"] < 0 < pair["ci_high"]
    assert (last["verdict"], last["p_holm"] < 0.05) == ("worse", True)
    for table in (ranking, experiment.summary(cluster="speaker")):
        assert "differ if a paired permutation test gives p below 0.05." in table.note


def test_one_systems_slices_share_a_panel():
    pytest.importorskip("matplotlib")
    experiment = tibwer.Experiment(["ཀ", "ཀ་ག", ""], ["ཀ", "ཀ་ཁ", ""])
    (axes,) = experiment.plot(by="length").axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert names == ["all sentences", "0 (n = 0)", "1 (n = 1)", "2 (n = 1)"]


@pytest.mark.parametrize(
    ("name", "start"), [("PDF", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89P")]
)
def test_a_pictures_name_gives_its_format(command, tmp_path, name, start):
    pytest.importorskip("matplotlib")
    command(f"--plot {tmp_path}/rates.{name}")
    assert (tmp_path / f"rates.{name}").read_bytes().startswith(start)


def test_length_is_a_label_unless_a_column_has_its_name():
    pair = ["ཀ", "ཀ་ཁ"], ["ཀ", "ཀ་ཁ"]
    for metric, labels, expected in [
        ("ser", {}, 2),
        ("cer", {}, 3),
        ("ser", {"length": [8, 9]}, 9),
    ]:
        experiment = tibwer.Experiment(*pair, labels=labels)
        assert experiment.breakdown("length", metric).records()[-1]["label"] == expected
        assert experiment.label("length", metric)[-1] == expected


def test_the_caption_says_what_a_length_counts(experiment):
    assert "by length in syllables. " in experiment.summary(by="length").note
    note = experiment.summary(["ser", "cer"], by="length").note
    assert "by length in syllables for SER and characters for CER. " in note


def test_a_baseline_may_be_the_number_of_a_checkpoint():
    experiment = tibwer.Experiment({1000: ["ཀ"] * 12, 2000: ["ཁ"] * 12}, ["ཁ"] * 12)
    for table in (experiment.rank(baseline=1000), experiment.breakdown("length", baseline=1000)):
        verdicts = {row["system"]: row["verdict"] for row in table.records()}
        assert verdicts == {"1000": "baseline", "2000": "better"}


def test_json_and_csv_carry_the_tests_within_slices(command):
    flags = "--by length --quantiles 2 --baseline baseline "
    report = json.loads(command(flags + "--summary --json"))
    assert (len(report["comparisons"]), len(report["slice_comparisons"])) == (2, 4)
    assert report["summary"]["records"][0]["micro SER: rate"] == report["results"][0]["micro"]
    rows = list(csv.DictReader(io.StringIO(command(flags + "--format csv"))))
    assert [row["verdict"] for row in rows] == ["better"] * 6 + ["baseline"] * 3


def test_with_a_baseline_the_gate_holds_every_system_to_it(command):
    command("--baseline baseline --fail-if-worse")
    message = command("--baseline tuned-small --fail-if-worse", status=1)
    assert "baseline is significantly worse than tuned-small" in message


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--bins 20", "--bins cuts a numeric label; name one, as in --by length"),
        ("--by length --bins 40,20", "not a list of rising numbers"),
        ("--by length --bins 9 --quantiles 2", "pass --bins or --quantiles, not both"),
        ("--by setting --quantiles 2", "--quantiles cuts numbers"),
        ("--baseline basline", "did you mean 'baseline'?"),
    ],
)
def test_a_bad_flag_is_named(command, flags, message):
    assert message in command(flags, status=2)


def test_the_findings_on_real_systems(garchen, garchen_expected):
    experiment = tibwer.Experiment(
        {name: garchen[name] for name in garchen_expected}, garchen["uni"]
    )
    options = {"statistic": "micro", "n_iterations": 1000, "baseline": "base_transcript"}
    table = experiment.breakdown("length", bins=[40], **options)
    short = next(row for row in table.records() if "latin" in row["system"])
    assert (short["sentences"], round(short["rate"], 3), short["verdict"]) == (778, 0.407, "better")
    assert "4000 is behind base_transcript overall, but better in 'up to 40'" in table.finding
    note = experiment.summary(["ser", "cer"], **options).note
    assert "ft_v7_scratch_inference_checkpoint-23000 is 1st by micro CER and 9th" in note


def test_every_heading_and_note_calls_a_row_what_the_corpus_does(tmp_path):
    systems = {name: ["ཀ་ཁ"] * 5 + [name] for name in "ཀཁག"}
    experiment = tibwer.Experiment(systems, ["ཀ་ཁ"] * 6, labels={"book": [*"aaabbb"]})
    experiment.corpus = dataclasses.replace(experiment.corpus, noun="page")
    asked = {"by": "book", "analysis": ["health", "audit", "units"], "terms": ["ཀ"]}
    for summary in (False, True):
        text = tibwer.format_findings(experiment.findings(summary=summary, **asked))
        assert ("6 pages" in text, "sentence" in text) == (True, False)
    experiment.write_report(tmp_path / "report.html", **asked)
    page = (tmp_path / "report.html").read_text("utf-8")
    shown = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", page)
    assert ("on 6 pages" in shown, "sentence" in shown.lower()) == (True, False)


def test_an_experiment_keeps_the_order_of_categories_in_a_selection():
    pandas = pytest.importorskip("pandas")
    sizes = pandas.Categorical(["large", "small", "tiny"], ["tiny", "small", "large"], ordered=True)
    experiment = tibwer.Experiment(["ཀ"] * 3, ["ཀ"] * 3, labels={"size": sizes}).select([0, 1])
    assert [row["label"] for row in experiment.breakdown("size").records()] == ["small", "large"]
    assert type(experiment.label("size")) is list
