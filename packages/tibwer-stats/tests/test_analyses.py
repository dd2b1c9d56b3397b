import csv
import json
import random
import re
import zlib

import pytest

from tibwer import Experiment, InputError, ScoringWarning, any_of, format_findings
from tibwer_stats import ANALYSES

pytestmark = pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")

SYLLABLES = [letter + vowel for letter in "ཀཁགངཅཆཇཉཏཐདནཔཕབམ" for vowel in "ིེོུ"]
LINES = ["་".join(random.Random(seed).choices(SYLLABLES, k=14)) for seed in range(30)]


@pytest.fixture(scope="module")
def speech(garchen, garchen_expected):
    systems = {name: garchen[name] for name in garchen_expected}
    return Experiment(systems, garchen["uni"], ids=garchen["file_name"])


def rows(table, *keys):
    return [tuple(record[key] for key in keys) for record in table.records()]


def test_diff_tells_what_was_fixed_and_broken():
    systems = {"old": ["ཀ་ཅ་ག", "ང་ཅ", "ཇ"], "new": ["ཀ་ཁ་ག", "ཁ", "ཇ་ཉ"]}
    table = Experiment(systems, ["ཀ་ཁ་ག", "ང་ཁ", "ཇ"], ids=[*"abc"]).analysis("diff")
    assert rows(table, "kind", "reference", "output", "id", "count") == [
        ("fixed", None, None, None, 2),
        ("fixed most", "ཁ", "ཅ", None, 2),
        ("broke", None, None, None, 1),
        ("broke most", "ང", None, None, 1),
        ("insertions", None, None, None, 1),
        ("improved", None, None, "a", -1),
        ("worsened", None, None, "c", 1),
    ]
    assert table.sentences[:3] == [[0, 1], [0, 1], [1]]


def test_audit_lists_what_nearly_all_systems_agree_on():
    systems = {name: ["ཀ་ཀྱི་ག", "ང་ཅ་ཅ", "ཇ"] for name in "abcd"} | {"e": ["ཀ་ཀི་ག", "ང", "ཉ"]}
    table = Experiment(systems, [" ཀ་ཀི་ག", "ང", "ཇ"], normalize=True).analysis("audit")
    assert rows(table, "id", "reference", "suggested", "systems", "context") == [
        ("1", "ཀི", "ཀྱི", 4, "ཀ་[ཀི]་ག"),
        ("2", "", "ཅ་ཅ", 4, "ང[]"),
    ]


@pytest.mark.filterwarnings("ignore::tibwer.ScoringWarning")
@pytest.mark.parametrize("metric", ["ser", "cer", "stack"])
def test_a_passage_that_the_reference_lacks_is_one_suggestion_in_its_order(tmp_path, metric):
    said = "ང་ཚོ་སང་ཉིན་ལྷ་ས་ནས་ཁ་ཁ་ཀ་འགྲོ།"
    systems = dict.fromkeys("abcde", said) | {"loop": said.replace("ཁ་", "ཁ་" * 9)}
    table, saved = tmp_path / "texts.csv", tmp_path / "audit.csv"
    table.write_text(f"reference,{','.join(systems)}\nང་འགྲོ།,{','.join(systems.values())}", "utf-8")
    audit = Experiment.read(table, hyp_column="*").analysis("audit", metric)
    saved.write_text(audit.render("csv"), "utf-8")
    assert Experiment.read(table, hyp_column="a", corrections=saved).references() == [said]


def test_units_count_each_unit_and_what_it_became():
    table = Experiment(["ཀ་ག་ང", "ག", "ཅ"], ["ཀ་ཁ", "ཁ་ཁ", "ཀ"]).analysis("units")
    assert rows(table, "unit", "count", "correct", "became") == [
        ("ཁ", 3, 0, {"ག": 1, "ང": 1, "": 1}),
        ("ཀ", 2, 1, {"ཅ": 1}),
    ]
    assert table.sentences == [[0, 1], [2]]


def test_terms_span_whole_syllables_within_a_sentence():
    predictions, references = ["ཀ་ཁ་ཀ་ཁ", "ཀ", "ཁ་ཀ་ཁས"], ["ཀ་ཁ། ག", "ཀ་ཁ", "ག་ཀ་ཁ"]
    table = Experiment(predictions, references).analysis("terms", "cer", terms=["ཀ་ཁ།", "", "ཉ"])
    assert rows(table, "term", "in_references", "in_predictions", "recall", "precision") == [
        (None, 3, 2, 1 / 3, 1 / 2),
        ("ཀ་ཁ།", 3, 2, 1 / 3, 1 / 2),
    ]
    assert table.caveats == ["1 of 2 terms are in no reference, such as ཉ"]


def test_the_context_of_an_audit_tears_no_stack():
    experiment = Experiment(dict.fromkeys("abc", ("བཅོ་བརྒྱད",)), ["བཅྭོ་བརྒྱད"])
    table = experiment.analysis("audit", "cer")
    assert rows(table, "reference", "start", "context") == [("ྭ", 2, "བ[ཅྭོ]་བརྒྱད")]
    assert "བ[ཅྭོ]་བརྒྱད" in table.render()


def test_audit_prints_each_edit_once_and_records_each_place():
    references = ["ང་ཅ", "ཀི་ཁ་ཀི", "ག་ཀི"]
    predictions = ["ང་ཆ", "ཀྱི་ཁ་ཀྱི", "ག་ཀྱི"]
    table = Experiment(dict.fromkeys("abc", predictions), references).analysis("audit")
    printed = [line.split()[:3] for line in table.render().splitlines()[3:-1]]
    assert printed == [["ཀི→ཀྱི", "3", "2"], ["ཅ→ཆ", "1", "1"]]
    header, *places = csv.reader(table.render("csv").splitlines())
    assert ",".join(header) == "id,reference,suggested,start,end,context,systems,checksum,metric"
    assert [place[0] for place in places] == [*"1223"]
    assert places[-1][-2:] == [f"c{zlib.crc32(references[2].encode()):08x}", "ser"]


@pytest.mark.parametrize(
    ("reference", "options", "mended"),
    [
        ("<a>ང་\u0f43ི་ཆ", {"normalize": {"ignore": "<a>"}}, "<a>ང་ཏ་ཆཉ"),
        ("{ ཀ་ཁ / ང } ཅ་ཆ", {"markup": "sclite"}, "{ ཀ་ཁ / ང } ཏ་ཆཉ"),
        ("[1a](ང,ཀ)་ཅ་ཆ", {"markup": "derge"}, "[1a](ང,ཀ)་ཏ་ཆཉ"),
        ("ང་ཅ་ཆ", {"equivalents": [["ཇ", "ཐ"]]}, "ང་ཏ་ཆཉ"),
    ],
)
def test_an_audits_places_are_in_the_reference_as_it_was_given(reference, options, mended):
    systems = dict.fromkeys("abc", ("ང་ཏ་ཆ་ཉ",))
    text = reference
    for place in Experiment(systems, [reference], **options).analysis("audit").records()[::-1]:
        start, end = place["start"], place["end"]
        assert f"{reference[:start]}[{place['reference']}]{reference[end:]}".endswith(
            place["context"]
        )
        assert reference[start:end] == place["reference"]
        text = text[:start] + place["suggested"] + text[end:]
    assert text == mended


@pytest.mark.parametrize(
    ("references", "heard", "options", "metric", "mended"),
    [
        (["ཀ་ཀི་ག་ང"], "ཀ་ཀྱི་ང་ཅ", {}, "ser", None),
        (["ང་འགྲོ་ཀྱང་།"], "ང་འགྲོ་བྱ།", {}, "ser", None),
        (["ང་འགྲོ་ཀྱང་།"], "ང་འགྲོ།", {}, "ser", None),
        (["དེ་ཡིན་ཨམ།"], "དེ་ཡིན་ཨང་།", {}, "ser", None),
        (["དེ་ཡིན།"], "དེ་ཡིན་ཀྱང་།", {}, "ser", None),
        (["ཡག་པོ་རེད། ཁོ་ཡིན།"], "ཡག་པོ་འདུག ཁོ་ཡིན།", {}, "ser", None),
        (["ཡག་པོ་འདུག ཁོ་ཡིན།"], "ཡག་པོ་རེད། ཁོ་ཡིན།", {}, "ser", None),
        (["རེད། ཁོ་ཡིན།"], "ཁོ་ཡིན།", {}, "ser", None),
        (["ཁོ་ཡིན། ང་འགྲོ།"], "ཁོ་ཡིན། ད་ང་འགྲོ།", {}, "ser", None),
        (["ཁོ་ཡིན། ང་འགྲོ།"], "ཁོ་ཡིན་ནོ། ང་འགྲོ།", {}, "ser", None),
        (["ཁོ་ཚོ་ཡིན་ནོ", "ཁོང་ཚོ་ཡིན་ནོ"], "ཁོང་ཚོ་རེད་ནོ", {}, "ser", any_of("ཁོ་ཚོ་ཡིན་ནོ", "ཁོང་ཚོ་རེད་ནོ")),
        (["ཀ་ཀི་ག་ང"], "ཀ་ཀྱི་ང", {}, "char", None),
        (["ཀ་ཀི་ག་ང"], "ཀ་ཀྱི་ང", {}, "stack", None),
        (["ཀ་ཁ", "ཅ་ཆ་ཀི་ཉ"], "ཅ་ཆ་ཀྱི་ཉ", {}, "ser", any_of("ཀ་ཁ", "ཅ་ཆ་ཀྱི་ཉ")),
        (["ཅ་ཆ་ཀི་ཉ་ཏ", "ཆ་ཀི་ཉ"], "ཆ་ཀྱི་ཉ", {}, "cer", any_of("ཅ་ཆ་ཀི་ཉ་ཏ", "ཆ་ཀྱི་ཉ")),
        (["{ ཀ / ཅ་ཀི་ཉ } ཏ"], "ཅ་ཀྱི་ཉ་ཏ", {"markup": "sclite"}, "ser", "{ ཀ / ཅ་ཀྱི་ཉ } ཏ"),
        (["(ཅ་ཀི,ཅ་ཀི་ས)་ཏ"], "ཅ་ཀྱི་ཏ", {"markup": "derge"}, "ser", "(ཅ་ཀྱི,ཅ་ཀི་ས)་ཏ"),
        (["(ཅ་ཀི་ས,ཅ་ཀི)་ཏ"], "ཅ་ཀྱི་ཏ", {"markup": "derge"}, "cer", "(ཅ་ཀི་ས,ཅ་ཀྱི)་ཏ"),
    ],
)
def test_the_audits_csv_mends_the_reading_that_the_systems_chose(
    tmp_path, references, heard, options, metric, mended
):
    columns = {f"r{k}": text for k, text in enumerate(references)}
    options |= {"ref_column": list(columns), "hyp_column": [*"abc"]}
    table, saved = tmp_path / "texts.jsonl", tmp_path / "audit.csv"
    table.write_text(json.dumps({"id": "=1", **columns, **dict.fromkeys("abc", heard)}))
    audit = Experiment.read(table, **options).analysis("audit", metric)
    saved.write_text(audit.render("csv"), "utf-8")
    experiment = Experiment.read(table, corrections=saved, **options)
    assert experiment.corpus.references == [mended or heard]
    table.write_text(table.read_text().replace('", "a"', ' ", "a"').replace('", "r1"', ' ", "r1"'))
    with pytest.raises(InputError, match="has changed since the audit"):
        Experiment.read(table, corrections=saved, **options)


def read_pages(folder, systems, references, **options):
    rows = [{"reference": text} for text in references] if references else [{}, {}]
    for name, pages in systems.items():
        rows = [row | {name: page} for row, page in zip(rows, pages, strict=True)]
    (folder / "pages.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return Experiment.read(folder / "pages.jsonl", hyp_column=list(systems), **options)


def test_dropped_and_added_lines_are_in_health_and_not_among_the_units(tmp_path):
    pages = ["\n".join(LINES[:5]), "\n".join(LINES[5:10])]
    read = ["\n".join([LINES[0], *LINES[3:5]]), "\n".join(["title " * 4, *LINES[5:10]])[:-2] + "ཨ"]
    experiment = read_pages(tmp_path, {"a": read}, pages)
    assert rows(experiment.analysis("health"), "kind", "ids", "lines")[-2:] == [
        ("dropped lines", ["1"], 2),
        ("added lines", ["2"], 1),
    ]
    units = rows(experiment.analysis("units"), "unit", "became")
    assert [row for row in units if row[1]] == [(pages[1][-2:], {"ཨ": 1})]


def test_against_a_consensus_no_table_speaks_of_errors(tmp_path):
    systems = {"a": LINES[:2], "b": LINES[:2], "c": [LINES[0], LINES[2]]}
    experiment = read_pages(tmp_path, systems, None, consensus=True)
    asked = {"analysis": ["diff", "units", "health"], "baseline": "a", "terms": [LINES[0][:2]]}
    findings = experiment.findings(summary=True, profile="char", n_iterations=10, **asked)
    for shown in (
        *(format_findings(findings, f) for f in ("text", "latex")),
        findings._repr_html_(),
    ):
        assert not re.search("(?i)error|accuracy|[SC]ER ", shown)
    for table in (findings.summary, *findings.analyses.values()):
        assert "disagreement" in table.note.lower()
    with pytest.raises(InputError, match="a consensus has none"):
        experiment.analysis("audit")


def test_a_short_loop_is_not_a_repeat_of_the_reference_nor_one_across_sentences():
    experiment = Experiment(["ཧ་ཧ་ཧ་ཧ", "ཀ་ཉ་ཉ", "ཉ་ཀ"], ["ཧ་ཧ་ཧ", "ཀ་ཉ་ཏ", "ཉ་ཀ"])
    assert rows(experiment.analysis("health"), "kind", "ids") == [("any", [])]


MANTRA = "ཨོཾ་མ་ཎི་པདྨེ་ཧཱུྃ་" * 6


@pytest.mark.parametrize(
    ("kind", "failed", "sound", "reference"),
    [
        ("empty", " །", LINES[0], LINES[0]),
        ("other script", "bkra shis bde legs", "ཉ་" * 2 + LINES[0][:30] + " OK", LINES[0]),
        ("loop", LINES[0][:21] + "དེ་ནས་" * 6, LINES[0] + "་དེ་ནས་" * 2, LINES[0]),
        ("loop", LINES[0] + "ཀ" * 40, LINES[0] + "ཀ" * 4, LINES[0]),
        ("loop", MANTRA * 3, MANTRA.replace("ཎ", "ན"), MANTRA),
        ("cut short", LINES[0][:18], LINES[0].replace("་", "", 9), LINES[0]),
        ("short loop", "དེ་དེ་དེ་" + LINES[0], "དེ་དེ་" + LINES[0], LINES[0]),
        ("short loop", "ཉ་ཉ་ཉ་" + LINES[0], "ཉ་ཁ་" + LINES[0], "ཉ་ཉ་" + LINES[0]),
        ("wrong reference", LINES[1], LINES[0][::-1], LINES[0]),
        ("wrong reference", LINES[17][3:], LINES[0][9:], LINES[0]),
    ],
)
def test_health_finds_a_planted_failure_and_not_its_sound_twin(kind, failed, sound, reference):
    systems = {"bad": [failed, *LINES[1:]], "good": [sound, *LINES[1:]]}
    table = Experiment(systems, [reference, *LINES[1:]]).analysis("health")
    assert rows(table, "system", "kind", "ids", "median") == [
        ("bad", "any", ["1"], 0),
        ("bad", kind, ["1"], 0),
        ("good", "any", [], 0),
    ]
    assert table.records()[0]["macro_without"] == 0 < table.records()[0]["macro"]


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.parametrize("size", [0, 3])
def test_every_analysis_renders_even_with_nothing_to_say(name, size):
    experiment = Experiment(dict.fromkeys(("=a", "b", "c"), LINES[:3]), LINES[:3]).select(
        range(size)
    )
    options = {"diff": {"baseline": "b"}, "terms": {"terms": "ཀི"}}.get(name, {})
    table = experiment.analysis(name, **options)
    assert all(table.title in table.render(format) for format in ("text", "markdown", "latex"))
    assert json.loads(table.render("json"))["records"] == table.records()
    assert "\n=a" not in table.render("csv")
    assert len(table.sentences) == len(table.records())


@pytest.mark.parametrize(
    ("systems", "name", "message"),
    [
        ("abc", "diff", "name it in baseline="),
        ("a", "diff", "only one"),
        ("ab", "audit", "needs 3 or more"),
        ("a", "terms", "list them in terms="),
        ("a", "audti", "did you mean 'audit'"),
    ],
)
def test_an_analysis_says_what_it_lacks(systems, name, message):
    with pytest.raises(ValueError, match=message):
        Experiment({system: ["ཀ"] for system in systems}, ["ཀ"]).analysis(name)


def test_the_real_findings(speech):
    baseline, system = (f"ft_v8_scartch_inference_checkpoint-{step}" for step in (55000, 59000))
    diff = rows(speech.analysis("diff", baseline=baseline), "system", "kind", "count")
    assert {(system, "fixed", 356), (system, "broke", 751)} <= set(diff)
    note = speech.analysis("audit").note
    assert note.startswith("1008 edits are shared by 15 or more of 18 systems: 21% of the best")
    assert speech.analysis("audit").render().splitlines()[3].split()[:2] == ["ཀི→ཀྱི", "75"]
    assert [scores.hints for scores in speech.findings("ser", n_iterations=10).scores] == [[]]


@pytest.mark.parametrize("seed", range(3))
def test_audit_recalls_references_that_were_corrupted_at_random(speech, seed):
    rng, references = random.Random(seed), list(speech.corpus.references)
    tokens, planted = speech.scorer("ser").tokens(references), set()
    for row in rng.sample(range(len(references)), 50):
        start, end = rng.choice(tokens.spans[tokens.of(row)].tolist())
        wrong = rng.choice(tokens.units)
        references[row] = references[row][:start] + wrong + references[row][end:]
        planted.add((str(row + 1), wrong))
    table = Experiment(speech.corpus.systems, references).analysis("audit")
    assert len(planted & set(rows(table, "id", "reference"))) >= 45


def test_diff_and_audit_follow_a_unit_past_different_alternatives():
    long, short = "ཀ་ཁ་ང་{}་ཆ་ཇ་ཉ", "ག་ང་{}་ཆ་ཇ་ཉ"
    systems = {"a": [long.format("ཏ")], "b": [short.format("ཏ")], "c": [short.format("ཏ")]}
    references = ["{ ཀ་ཁ / ག } ང་ཅ་ཆ་ཇ"]
    table = Experiment(systems, references, markup="sclite").analysis("audit")
    assert rows(table, "reference", "suggested", "systems") == [("ཅ", "ཏ", 3), ("", "ཉ", 3)]
    systems["c"] = ["ག་པ་ཅ་ཆ་ཇ"]
    table = Experiment(systems, references, markup="sclite").analysis("diff", baseline="a")
    units = [row for row in rows(table, "system", "kind", "reference") if row[2]]
    assert units == [("c", "fixed most", "ཅ"), ("c", "broke most", "ང")]
    assert "b, c took other alternatives" in table.note


def test_readings_of_one_length_are_not_taken_for_the_same_reading():
    systems = {"old": ["ཀ་ཁ་ང་ཏ་ཆ"], "new": ["ག་ང་ཏ་ཇ་ཉ"]}
    experiment = Experiment(systems, ["{ ཀ་ཁ / ག } ང་ཅ { ཆ / ཇ་ཉ }"], markup="sclite")
    assert rows(experiment.analysis("diff"), "count") == [(0,)] * 3


def test_the_diff_of_many_systems_prints_their_totals():
    systems = {step: ["ཀ་ཁ" if step else "ཀ"] for step in range(5)}
    table = Experiment(systems, ["ཀ་ཁ"]).analysis("diff", baseline=0)
    printed = [table.cells[k][:2] for k in table.excerpt]
    assert printed == [[n, kind] for n in "1234" for kind in ("fixed", "broke", "insertions")]


def test_terms_are_syllables_under_any_metric():
    table = Experiment(["ཀ་ཁ་ག"], ["ཀ་ཁ་ང"]).analysis("terms", "whitespace", terms=["ཀ་ཁ"])
    assert rows(table, "found") == [(1,), (1,)]


def test_a_list_or_a_dict_in_a_csv_cell_is_json():
    experiment = Experiment(["", "ག"], ["ཀ", "ཀ"], ids=["it's", "b"])
    for name, key, value in [("health", "ids", ["it's"]), ("units", "became", {"ག": 1, "": 1})]:
        row = next(csv.DictReader(experiment.analysis(name).render("csv").splitlines()))
        assert json.loads(row[key]) == value


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        *((name, {"top": -1}, "top must be") for name in ("diff", "audit", "units", "terms")),
        ("audit", {"min_systems": 4}, "only 3 systems"),
    ],
)
def test_a_bad_option_is_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        Experiment(dict.fromkeys("abc", LINES), LINES).analysis(name, **options)


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "json"])
@pytest.mark.parametrize("summary", [False, True])
def test_what_was_a_warning_is_in_every_format_but_text(format, summary):
    experiment = Experiment(LINES[1:] + LINES[:1], LINES)
    with pytest.warns(ScoringWarning, match="the rows may be shifted"):
        findings = experiment.findings(ranked=True, summary=summary, n_iterations=10)
    assert ("the rows may be shifted" in format_findings(findings, format)) == (format != "text")


def test_json_keeps_the_caveats_of_an_analysis():
    report = json.loads(format_findings(Experiment(LINES, LINES).findings(terms=["ཨ"]), "json"))
    assert report["caveats"] == ["1 of 1 terms are in no reference, such as ཨ"]
