"""No output of the command replaces one of its inputs."""

from pathlib import Path

import pytest

from tibwer.cli import main
from tibwer.cli.flags import FLAGS

OUTPUTS = [flag.name for flag in FLAGS if flag.value.role == "output"]
INPUTS = [flag.name for flag in FLAGS if flag.value.role == "input" and flag.name[0] == "-"]
FOLDERS = ("--dictionary", "--model")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("h.txt", "r.txt"):
        Path(name).write_text("ཀ་ཁ\n", encoding="utf-8")


def assert_spared(capsys, precious, output, *arguments):
    Path(precious).parent.mkdir(exist_ok=True)
    Path(precious).write_text("ཀ ཁ\n", encoding="utf-8")
    assert main([*arguments, f"{output}={precious}"]) == 2
    assert "would overwrite an input" in capsys.readouterr().err
    assert Path(precious).read_text(encoding="utf-8") == "ཀ ཁ\n"


def name_for(output):
    return "1.png" if output == "--plot" else "1.jsonl"


def test_a_flag_that_takes_a_path_says_whether_it_reads_or_writes_it():
    paths = [flag for flag in FLAGS if flag.value.parsing.get("metavar") in ("FILE", "FOLDER")]
    assert len(paths) > 9
    assert [flag.name for flag in paths if flag.value.role == "setting"] == []


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("flag", INPUTS)
def test_every_input_against_every_output(capsys, flag, output):
    precious = f"folder/{name_for(output)}"
    value = "folder" if flag in FOLDERS else precious
    report = ["--report", "report.html"] if flag == "--media" and output != "--report" else []
    assert_spared(capsys, precious, output, "h.txt", "r.txt", flag, value, *report)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("files", [["x", "r.txt"], ["h.txt", "x"], ["x"]])
def test_the_predictions_and_references_against_every_output(capsys, files, output):
    precious = name_for(output)
    assert_spared(capsys, precious, output, *(precious if name == "x" else name for name in files))


@pytest.mark.parametrize("output", [name for name in OUTPUTS if name != "--cache"])
def test_a_scan_that_a_template_names_is_an_input(capsys, output):
    precious = name_for(output)
    report = ["--report", "report.html"] * (output != "--report")
    media = ["--media", precious.replace("1", "{id}"), *report]
    assert_spared(capsys, precious, output, "h.txt", "r.txt", *media)
