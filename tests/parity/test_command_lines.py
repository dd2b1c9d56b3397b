"""Each command line of tibetan-wer's manual gives the same figures and JSON keys."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("tibetan_wer")

LINES = [
    "predictions.txt references.txt --metric ser --ci",
    "predictions.txt references.txt --compare baseline.txt --metric wer",
    "predictions.txt references.txt --profile --level syllable --vocabulary -",
    "predictions.txt references.txt --metric cer --detail rates",
    "- references.txt --metric cer --normalize --backend python --profile --workers 2",
    "baseline.txt references.txt --compare predictions.txt --ci --statistic micro"
    " --iterations 500 --seed 7",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, examples):
    return shutil.copytree(examples, tmp_path_factory.mktemp("parity") / "examples")


@pytest.fixture
def run(folder):
    # botok would download a dictionary if its folder under the home had none.
    pack = folder / "Documents" / "pybo" / "dialect_packs" / "general"
    if not pack.exists():
        shutil.copytree(os.environ["TIBWER_DICTIONARY"], pack, copy_function=shutil.copyfile)
        pack.chmod(0o700)
        (pack / "adjustments").mkdir(exist_ok=True)

    def run(program, line):
        return subprocess.run(
            [program, *line.split()],
            input=Path(folder, "predictions.txt").read_text(encoding="utf-8"),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            cwd=folder,
            env=os.environ | {"HOME": str(folder)},
            timeout=300,
        ).stdout

    return run


def assert_holds(ours, theirs):
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert_holds(ours[key], value)
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_holds(*pair)
    else:
        assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("line", LINES)
def test_json(run, folder, line):
    reports = []
    for program in ("tibwer", "tibetan-wer"):
        run(program, f"{line} --json {program}.json")
        reports.append(json.loads((folder / f"{program}.json").read_text(encoding="utf-8")))
    ours, theirs = reports
    assert set(ours) == {*theirs, "signature"}
    assert_holds(ours, theirs)


@pytest.mark.parametrize("line", [LINES[0], LINES[2], LINES[5]])
def test_text_has_every_line_of_theirs(run, line):
    # A p that no draw reached is shown as the bound that it is.
    theirs = (
        run("tibetan-wer", line).replace("(bootstrap) 0.0000", "(bootstrap) <0.0040").splitlines()
    )
    ours = run("tibwer", line).splitlines()
    assert [shown for shown in theirs if shown not in ours] == []
