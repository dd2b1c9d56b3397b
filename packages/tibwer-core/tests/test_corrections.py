"""Mending references by the audit's CSV, which is a stored format."""

from pathlib import Path

import pytest

from tibwer import Experiment, InputError, any_of, read_corpus

STORED = Path(__file__).parent / "stored"
# Model-written. The stored audits are those of release 0.1.0, from three systems that wrote MENDED.
TYPED = {
    "007": "ཁོང་ཀི་དཔེ་ཆ་རེད།",
    "u2": "དཀའ་མོ་འདུག",
    "-u3": "ང་ང་ལྷ་སར་འགྲོ་ཡིན།",
    "u4": "བཀྲ་ཤིས་བདེ་ལེགས།",
}
MENDED = ["ཁོང་གི་དཔེ་ཆ་རེད།", "དཀའ་མོ་མི་འདུག", "ང་ལྷ་སར་འགྲོ།", "བཀྲ་ཤིས་བདེ་ལེགས།"]
HEADER = "id,reference,suggested,start,end,context,systems,checksum,metric\n"


@pytest.fixture
def table(write):
    def table(references=TYPED):
        rows = zip(references.items(), MENDED, strict=True)
        lines = (f"{id},{typed},{said}\n" for (id, typed), said in rows)
        return write("table.csv", "id,reference,prediction\n" + "".join(lines))

    return table


@pytest.mark.parametrize("metric", ["ser", "cer"])
def test_a_stored_audit_applies(table, metric):
    corpus = read_corpus(table(), corrections=STORED / f"audit-1-{metric}.csv")
    assert corpus.references == MENDED


def test_the_signature_tells_which_corrections_were_made_however_they_were_saved(table, write):
    header, *rows = (STORED / "audit-1-ser.csv").read_text("utf-8").splitlines()

    def signature(*lines):
        path = write("audit.csv", "\r\n".join(lines))
        return Experiment.read(table(), corrections=path).result().signature

    by_a_spreadsheet = (row.replace("007", "7") for row in ["\ufeff" + header, *rows[::-1]])
    assert signature(header, *rows) == signature(*by_a_spreadsheet) != signature(header, *rows[1:])


@pytest.mark.parametrize("changed", ["ཁོང་གི་དཔེ་ཆ་རེད།", "ཁོ་ཀི་དཔེ་ཆ་རེད།", "ཁོང་ཀི་དེབ་རེད།", ""])
def test_a_reference_that_has_changed_is_refused(table, changed):
    with pytest.raises(InputError, match=r"audit-1-ser.csv, line 2: that reference has changed"):
        read_corpus(table(TYPED | {"007": changed}), corrections=STORED / "audit-1-ser.csv")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("007,ཀི,གི,4,6,ཁོང་[ཀི]་,3,c00000000,ser", "has changed"),
        ("u9,ཀི,གི,4,6,ཁོང་[ཀི]་,3,,ser", "no reference has the id 'u9'"),
        ("007,ཀི,གི,four,6,ཁོང་[ཀི]་,3,,ser", "whole numbers"),
        ("007,ཀི,གི,4,6,ཁོང་[ཀི]་,,,ser\n007,ཀི,ཀྱི,4,6,ཁོང་[ཀི]་,,,ser", "change one place"),
        ("u2,,མི,7,7,མོ་[]འདུག,3,,", "a letter or a syllable"),
    ],
)
def test_a_row_that_cannot_be_applied_is_refused(table, write, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_corpus(table(), corrections=write("audit.csv", HEADER + rows))


def test_of_two_suggestions_for_a_unit_that_of_more_systems_is_taken(table, write):
    rows = "007,ཀི,ཀྱི,4,6,ཁོང་[ཀི]་,5,,ser\n007,ཀི,གི,4,6,ཁོང་[ཀི]་,9,,ser"
    corpus = read_corpus(table(), corrections=write("audit.csv", HEADER + rows))
    assert corpus.references[0] == MENDED[0]


def test_every_alternative_that_has_the_place_is_mended(write):
    table = write("t.csv", "id,a,b,c,prediction\n1,ཁོང་ཀི་དེབ,ཁོང་ཀི་དཔེ,ཁོའི་དེབ,ཁོང་གི་དཔེ")
    audit = write("audit.csv", HEADER + "1,ཀི,གི,4,6,ཁོང་[ཀི]་,3,,ser")
    experiment = Experiment.read(table, ref_column=list("abc"), corrections=audit)
    assert experiment.references() == [any_of("ཁོང་གི་དེབ", "ཁོང་གི་དཔེ", "ཁོའི་དེབ")]
    assert experiment.result().micro == 0


def test_the_corrections_are_an_input_that_no_output_may_replace(table, write, command):
    audit = write("audit.csv", HEADER + "007,ཀི,གི,4,6,ཁོང་[ཀི]་,3,,ser")
    status, _, err = command(table(), "--corrections", audit, "--export", audit)
    assert (status, "would overwrite an input" in err) == (2, True)


def test_a_stray_vowel_in_a_stored_audit_does_not_make_its_syllables_letters(table, write):
    stray = "u4,བདེ,ེ,8,11,ཤིས་[བདེ]་ལེགས།,3\n"
    audit = write("audit.csv", (STORED / "audit-1-ser.csv").read_text("utf-8") + stray)
    assert read_corpus(table(), corrections=audit).references[:3] == MENDED[:3]


@pytest.mark.parametrize(
    ("typed", "changes", "mended"),
    [
        ("ཁ་ཤས་ཀིས་དེ", [("ཀི", "", 5), ("ས་", "ཀྱིས་", 7)], "ཁ་ཤས་ཀྱིས་དེ"),
        ("ཤི་བོ་ཡི་བདག", [("ཡི་", "འི་", 6)], "ཤི་བོའི་བདག"),
        ("ཁང་ལ་འགྲོ", [("ལ་", "ས་", 3)], "ཁང་ས་འགྲོ"),
        ("ངའི་དེབ", [("འི་", "", 1)], "ང་དེབ"),
        ("ངའི་དེབ", [("ང", "ཁོ", 0)], "ཁོའི་དེབ"),
        ("ང་དེབ", [("", "འི་", 2)], "ངའི་དེབ"),
        ("འཛིན་ཡིན་", [("ཡིན་", "།", 5)], "འཛིན།"),
        ("ཚང་ཡིན་", [("ཡིན་", "།", 3)], "ཚང་།"),
        ("རེད།ངེད", [("།", "ཟེ་", 3)], "རེད་ཟེ་ངེད"),
        ("ཀ་ཁ་ག་ང", [("ཁ་", "", 2), ("ག་", "", 4)], "ཀ་ང"),
    ],
)
def test_words_are_mended_with_the_tseks_that_tibetan_has(write, typed, changes, mended):
    rows = [
        f"1,{old},{new},{at},{at + len(old)},{typed[:at]}[{old}]{typed[at + len(old) :]},3,,wer"
        for old, new, at in changes
    ]
    table = write("t.csv", f"id,reference,prediction\n1,{typed},{mended}")
    audit = write("audit.csv", HEADER + "\n".join(rows))
    assert read_corpus(table, corrections=audit).references == [mended]
