import csv
import io
import json
import pickle
import subprocess
import sys

import pytest

import tibwer
from tibwer_stats.tables import Column, Table, p_text


def table_of(label):
    return tibwer.breakdown([0.25], [label])


@pytest.mark.parametrize(
    ("format", "label", "expected"),
    [
        ("text", "\x1b[2\nJ", r"<U+001B>[2\nJ"),
        ("text", "0002", "\n0002 "),
        ("text", "1e5", "\n1e5 "),
        ("markdown", "a|b\n<script>", r"| a\|b\\n\<script\> "),
        ("markdown", "![x](y)_$", r"!\[x\](y)\_\$"),
        ("latex", r"\input{x}&_%", r"\textbackslash{}input\{x\}\&\_\%"),
        ("latex", "[noise]", "\n {[}noise{]} "),
        ("csv", "=1+1", "\n'=1+1,"),
        ("csv", 'a,"\x1b', '\n"a,""<U+001B>",'),
    ],
)
def test_names_and_labels_stay_text(format, label, expected):
    assert expected in table_of(label).render(format)
    ranking = tibwer.rank({label: [0.25]}).render(format)
    assert expected.strip("\n| ") in ranking


def test_notebooks_get_an_escaped_table():
    page = tibwer.rank({"</td><script>\x1b": [0.25]})._repr_html_()
    assert "<table>" in page
    assert "&lt;/td&gt;&lt;script&gt;&lt;U+001B&gt;" in page


def test_csv_holds_the_records_unrounded():
    ranking = tibwer.rank({"a": [1 / 3] * 8, "b": [0.5, 1] * 4})
    rows = list(csv.DictReader(io.StringIO(ranking.render("csv"))))
    assert list(rows[0]) == list(ranking.records()[0])
    assert [float(row["rate"]) for row in rows] == [1 / 3, 0.75]


def test_a_p_at_its_floor_is_shown_as_a_bound():
    systems = {"a": [0.25] * 40, "b": [0.5] * 40}
    assert " <0.0020 " in tibwer.rank(systems, n_iterations=500).render()
    assert " <0.0003 " in tibwer.rank(systems | {"c": [0.75] * 40}).render()
    ranking = tibwer.rank(systems)
    assert " <0.0001 " in ranking.render("text")
    assert r" \<0.0001 " in ranking.render("markdown")
    assert r" \textless{}0.0001 " in ranking.render("latex")
    assert "&lt;0.0001<" in ranking._repr_html_()
    assert " [0.2500, 0.2500] " in ranking.render("markdown")


@pytest.mark.filterwarnings("ignore:too few")
@pytest.mark.parametrize("form", [lambda result: result, dict])
def test_the_rate_is_headed_by_its_metrics_title(form):
    class Strict(tibwer.Segmenter):
        unit = "wer"

        def segment(self, text):
            return text.split()

        def describe(self):
            return "wer-strict(abc)"

    result = form(tibwer.score(["a b"], ["a c"], Strict()))
    assert "macro strict WER" in tibwer.rank({"bare": [0.5], "named": result}).render()
    assert "micro strict WER" in tibwer.breakdown(result, ["x"], statistic="micro").render()


def test_a_dict_without_a_signature_is_headed_by_its_keys():
    assert "macro SER" in tibwer.rank({"a": {"micro_ser": 0.5, "per_utterance": [0.5]}}).render()


def test_an_unknown_format_is_refused():
    with pytest.raises(ValueError, match="format must be one of"):
        table_of("a").render("html")


def test_heavy_libraries_wait_until_they_are_needed():
    program = (
        "import sys, tibwer; tibwer.rank({'a': [0.1, 0.2]}).records();"
        "print(*{'scipy', 'tabulate', 'jinja2', 'botok', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], timeout=300).strip() == b""


COLUMNS = [Column("unit", lambda row: row["unit"], "left"), Column("n", lambda row: str(row["n"]))]


def test_json_holds_the_records_and_the_words_around_them():
    records = [{"unit": "ཀ", "n": float("nan")}]
    table = Table(records, COLUMNS, "A note.", ["take care"], title="Units")
    assert json.loads(table.render("json")) == {
        "title": "Units",
        "note": "A note.",
        "caveats": ["take care"],
        "records": [{"unit": "ཀ", "n": None}],
    }


@pytest.mark.parametrize(
    ("format", "title"), [("text", r"a_b\n"), ("markdown", r"### a\_b\\n"), ("latex", r"% a_b\n")]
)
def test_a_table_without_records_says_so_under_its_title(format, title):
    table = Table([], COLUMNS, "", [], title="a_b\n")
    assert table.render(format).splitlines()[0] == title
    assert "(none)" in table.render(format)
    assert table.render("csv") == "unit,n"


def test_a_breakdown_knows_the_sentences_behind_each_record():
    table = tibwer.breakdown(
        {"a": [0, 1, float("nan"), 1], "b": [1, 1, float("nan"), 0]}, ["y", "x", "x", "y"]
    )
    assert table.sentences == [[1], [1], [0, 3], [0, 3]]


def test_rounding_takes_no_p_across_the_level():
    assert [p_text(p) for p in (500 / 10001, 0.05, 0.05004)] == ["0.0499", "0.0500", "0.0500"]


@pytest.mark.filterwarnings("ignore:too few")
def test_a_comparison_a_profile_and_findings_display_as_tables_of_escaped_text():
    name, references = "<i>$a", ["<u> ཀ"] * 12
    experiment = tibwer.Experiment({name: ["<s> ཀ"] * 12, "b": references}, references)
    dicts = [
        experiment.compare(name, "b"),
        experiment.profile(name, "whitespace"),
        tibwer.compare([0, 1], [1, 1], method="permutation"),
        tibwer.error_profile("", ""),
    ]
    findings = [
        experiment.findings(profile="whitespace", analysis="units", summary=summary)
        for summary in (False, True)
    ]
    pages = [
        shown._repr_html_()
        for shown in (*dicts, *findings, pickle.loads(pickle.dumps(findings[0])))
    ]
    assert all("<table>" in page for page in pages)
    assert not any(tag in page for page in pages for tag in ("<i>", "<u>", "<s>"))
    assert "&lt;i&gt;$a: 0.5000" in pages[0]
    assert "&lt;u&gt;-&gt;&lt;s&gt;" in pages[1]
    assert [page.count("<table>") for page in pages[4:]] == [5, 4, 5]
    for shown in dicts[:3]:
        stored = pickle.loads(pickle.dumps(shown))
        assert (type(stored), json.dumps(stored)) == (dict, json.dumps(shown))
        assert stored == shown
