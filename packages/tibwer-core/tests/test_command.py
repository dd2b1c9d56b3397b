"""The command, with the flags that need no sibling."""

import csv
import errno
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tibwer
from tibwer.cli.flags import build_parser
from tibwer.extend import write_atomically

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses links")


@pytest.fixture
def files(write):
    return write("p.txt", "ཀ་ཁ་ཅ\nང\n"), write("r.txt", "ཀ་ཁ་ག\nང\n")


def test_the_text_report_ends_with_its_signature(command, files):
    assert command(*files) == (
        0,
        "SER over 2 sentences\n  micro  0.2500\n  macro  0.1667\n  S/I/D  1 / 0 / 0\n\n"
        f"signature: {tibwer.ser([], []).signature}\n",
        "",
    )


def test_json_to_stdout_or_a_file(command, files):
    expected = {
        "metric": "ser",
        "num_sentences": 2,
        "micro": 0.25,
        "macro": 1 / 6,
        "substitutions": 1,
        "insertions": 0,
        "deletions": 0,
        "num_scored": 2,
        "num_skipped": 0,
        "signature": tibwer.ser([], []).signature,
    }
    assert json.loads(command(*files, "--json")[1]) == expected
    assert command(*files, "--json", "out.json") == (0, "", "")
    assert json.loads(Path("out.json").read_text()) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        "--json h.txt p.txt r.txt",
        "p.txt --json h.txt r.txt",
        "p.txt r.txt --json h.txt",
        "--json h.json p.txt r.txt",
        "t.csv --json h.json",
    ],
)
def test_json_never_swallows_what_could_be_an_input(command, files, write, arguments):
    write("t.csv", "ref,pred\nཀ,ཀ\n")
    name = write("h.json" if "h.json" in arguments else "h.txt", '{"text": "ཀ"}')
    status, _, err = command(*arguments.split())
    assert (status, f"--json={name}" in err) == (2, True)
    assert Path(name).read_text(encoding="utf-8") == '{"text": "ཀ"}'
    assert command(*arguments.replace("--json ", "--json=").split())[0] == 0
    assert command(*arguments.split())[0] == 0, "it is now an earlier result"
    assert command(*arguments.replace(name, write("empty", "")).split())[0] == 0


def test_json_is_the_only_flag_whose_value_is_optional():
    actions = [action for action in build_parser()._actions if action.nargs in ("?", "*", "+")]
    assert [flag for action in actions for flag in action.option_strings] == ["--json"]


def test_a_full_disk_is_named_by_the_users_file(write):
    def pieces():
        yield "new"
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match=r"No space left on device: 'out\.txt'"):
        write_atomically(write("out.txt", "old"), pieces())


def test_an_undefined_rate_is_null_and_fails_a_gate(command, write):
    files = write("p.txt", "ཀ\n"), write("r.txt", "།\n")
    status, out, err = command(*files, "--json", "--fail-above", "900%")
    assert (status, json.loads(out)["micro"]) == (1, None)
    assert "r.txt, line 1; --empty-references count" in err


def test_several_systems_and_metrics(command, files):
    arguments = [*files, "--compare", "r.txt", "--metric", "cer,ser"]
    results = json.loads(command(*arguments, "--json")[1])["results"]
    expected = [
        ("cer", "r.txt", 0),
        ("cer", "p.txt", 1 / 6),
        ("ser", "r.txt", 0),
        ("ser", "p.txt", 0.25),
    ]
    assert [(r["metric"], r["system"], r["micro"]) for r in results] == expected
    rows = csv.DictReader(command(*arguments, "--format", "csv")[1].splitlines())
    assert [(r["metric"], r["system"], float(r["micro"])) for r in rows] == expected
    status, text, _ = command(*arguments)
    assert (status, text.count("signature: ")) == (0, 2)
    assert text.index("r.txt") < text.index("p.txt")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--normalize", {"normalize": True}),
        ("--preset speech --ignore <.>", {"normalize": {"preset": "speech", "ignore": "<.>"}}),
        ("--cap 0.5 --tie-break deletion", {"cap": 0.5, "tie_break": "deletion"}),
        ("--empty-references count --backend python --workers 2", {"empty_references": "count"}),
    ],
)
def test_flags_are_the_librarys_options(command, write, flags, options):
    files = write("p.txt", "ཀ༌ཁ <n> \n"), write("r.txt", "ཀ་ཁ\n")
    report = json.loads(command(*files, "--metric", "cer", "--json", *flags.split())[1])
    result = tibwer.cer("ཀ༌ཁ <n> ", "ཀ་ཁ", **options)
    assert (report["micro"], report["macro"]) == (result.micro, result.macro)
    assert report["signature"] == result.signature


def test_outer_spaces_are_charged_as_published_but_not_silently(command, write):
    arguments = write("p.txt", "ཀཁ \n"), write("r.txt", "ཀཁ\n"), "--metric", "cer"
    _, out, err = command(*arguments)
    assert ("micro  0.5000" in out, "--normalize mends" in err) == (True, True)
    _, out, err = command(*arguments, "--normalize")
    assert ("micro  0.0000" in out, err) == (True, "")


def test_ignore_alone_does_nothing_else(command, write):
    files = write("p.txt", "ཀ༌<n>\n"), write("r.txt", "ཀ་\n")
    assert "micro  0.5000" in command(*files, "--metric", "cer", "--ignore", "<n>")[1]


def test_the_gate_is_on_the_micro_rate_and_spares_baselines(command, files):
    assert command(*files, "--fail-above", "0.25")[0] == 0
    status, out, err = command(*files, "--fail-above", "0.2")
    assert (status, "micro" in out, "0.25, above 0.2" in err) == (1, True, True)
    assert command("r.txt", "r.txt", "--compare", "p.txt", "--fail-above", "0")[0] == 0


def test_a_gate_takes_a_percentage(command, files):
    assert [command(*files, "--fail-above", rate)[0] for rate in ("24%", "25%", 0.25)] == [1, 0, 0]


def test_any_number_of_predictions_are_named_and_gated(command, files, write):
    arguments = files[1], write("q.txt", "ཅ\nཅ\n"), *files, "--name", "q.txt=poor", "--json"
    status, out, err = command(*arguments, "--fail-above", "50%")
    assert [each["system"] for each in json.loads(out)["results"]] == ["r.txt", "p.txt", "poor"]
    assert (status, "gate failed: poor: micro SER is 1" in err) == (1, True)


def test_a_folder_of_a_runs_evaluations_is_ranked(command, write):
    for name, text in [
        ("references", "ཀ་ཁ"),
        ("step-100", "ཀ་ཁ"),
        ("step-20", "ཀ"),
        ("a/step-1", ""),
    ]:
        write(f"runs/{name}.jsonl", json.dumps({"id": 0, "text": text}) + "\n")
    results = json.loads(command("runs", "--json")[1])["results"]
    assert [(each["system"], each["micro"]) for each in results] == [
        ("step-100", 0),
        ("step-20", 0.5),
    ]


def test_show_starts_with_insertions_against_an_empty_reference_if_they_count(command, write):
    arguments = write("p.txt", "ཀ\nཁ\n"), write("r.txt", "ག\n།\n"), "--show", 1
    assert "line 1  1.0000" in command(*arguments)[1]
    assert "line 2  no reference  (1 / 0)" in command(*arguments, "--empty-references", "count")[1]


def test_show_prints_the_worst_sentences(command, files):
    out = command(*files, "--show", 5)[1]
    assert f"  line 1  0.3333  (1 / 3)\n    {tibwer.format_alignment('ཀ་ཁ་ཅ', 'ཀ་ཁ་ག')}\n" in out
    assert "line 2" not in out
    assert json.loads(command(*files, "--show", 5, "--json")[1])["micro"] == 0.25


def test_users_text_stays_text(command, write):
    table = write("t.csv", "id,ref,=a\x1b[2J\x9b\u202e,@b\n-1\x1b[H,=1+1 ཀ,+ཁ\x1b[0m,ཀ\n")
    arguments = [table, "--hyp-column", "*", "--show", 1]
    for more in ([], ["--format", "csv"], ["--ref-column", "\x1b[H"], ["--json"]):
        assert not set("\x1b\x9b\u202e") & set("".join(command(*arguments, *more)[1:]))
    assert ",'@b," in command(*arguments, "--format", "csv", "--per-sentence", "s.csv")[1]
    with open("s.csv", encoding="utf-8", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert {"'=1+1 ཀ", "'+ཁ<U+001B>[0m"} <= set(cells)
    assert not set("\x1b\x9b\u202e") & set("".join(cells))
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_per_sentence_as_json_lines(command, files):
    command(*files, "--per-sentence", "s.jsonl")
    first, _ = map(json.loads, Path("s.jsonl").read_text(encoding="utf-8").splitlines())
    texts = {
        "id": "1",
        "system": "p.txt",
        "metric": "ser",
        "reference": "ཀ་ཁ་ག",
        "prediction": "ཀ་ཁ་ཅ",
    }
    assert first == texts | tibwer.ser("ཀ་ཁ་ཅ", "ཀ་ཁ་ག")["per_sentence"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required"),
        ("p.txt", "not a table"),
        ("p.txt absent.txt", "absent.txt: No such file"),
        ("- -", "standard input"),
        ("p.txt r.txt --metric cer,wre", "'wre'"),
        ("p.txt r.txt --cap -1", "cap"),
        ("p.txt r.txt --ignore (", "regular expression"),
        ("p.txt r.txt --encoding klingon", "klingon"),
        ("p.txt r.txt --fail-above 25", "write 25% or 0.25"),
        ("p.txt r.txt --model m", "--model needs one of the metrics bert, gemini"),
        ("p.txt r.txt --max-rate 5%", "--max-rate needs --export"),
        ("p.txt r.txt --metric cer --split-han", "--split-han needs a metric of syllables"),
        ("p.txt r.txt --name q.txt=new", "renames 'q.txt', which is no system"),
        ("p.txt r.txt --ignore a --ignore b", "join the patterns"),
        ("p.txt r.txt --per-sentence o.xlsx", "cannot write .xlsx"),
        ("p.txt r.txt --iterations 0", "--iterations"),
        ("p.txt r.txt --ref-column text", "has none"),
        ("p.txt r.txt --json ./r.txt", "would overwrite an input"),
        (". . --per-sentence p.txt", "would overwrite an input"),
        ("p.txt r.txt --json o --per-sentence o", "would overwrite --json"),
        ("absent.txt r.txt --json no/o.json", "folder does not exist"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(command, files, arguments, message):
    status, out, err = command(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert sorted(os.listdir()) == ["p.txt", "r.txt"]


@posix_only
def test_a_link_to_an_input_is_not_overwritten(command, files):
    os.symlink("r.txt", "link.json")
    assert command(*files, "--json", "link.json")[0] == 2


def test_a_failed_write_leaves_the_old_file(write):
    def pieces():
        yield "new"
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_atomically(write("out.txt", "old"), pieces())
    assert (os.listdir(), Path("out.txt").read_text()) == (["out.txt"], "old")


@pytest.mark.parametrize(
    ("flags", "package"),
    [
        *((flags, "stats") for flags in ("--ci", "--profile", "--report r.html", "--format latex")),
        *((flags, "segment") for flags in ("--metric wer", "--preset bdrc", "--wylie both")),
    ],
)
def test_a_flag_of_an_absent_sibling_says_what_to_install(command, write, flags, package):
    files = write("p.txt", "bkra shis"), write("r.txt", "bkra shis bde legs")
    if importlib.util.find_spec(f"tibwer_{package}"):
        pytest.skip("needs core alone")
    status, _, err = command(*files, *flags.split())
    assert (status, f"./packages/tibwer-{package}" in err) == (2, True)


def test_two_files_of_lines_load_no_other_format_or_feature(write):
    code = "import sys, tibwer.cli; tibwer.cli.main(); print(*sys.modules)"
    run = [sys.executable, "-c", code, write("p.txt", "ཀ་ཁ\nག"), write("r.txt", "ཀ་ག\nག")]
    loaded = subprocess.check_output(run, encoding="utf-8").split()
    unused = [
        "sheets",
        "columns",
        "folders",
        "labels",
        "recordings",
        "volumes",
        "outputs",
        "records",
        "sentences",
    ]
    assert "tibwer.read.formats.lines" in loaded
    ours = [name for name in loaded if name.startswith("tibwer")]
    assert [name for name in ours if name.rpartition(".")[2] in unused] == []
