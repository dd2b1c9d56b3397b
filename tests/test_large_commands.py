"""The command gives the same output whether its files are read whole or in place."""

from pathlib import Path

import pytest

from tibwer.cli import main
from tibwer.read import source

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    "flags",
    [
        "--metric ser,cer,stack,bag --show 2 --workers 2",
        "--normalize --empty-references count --by length --quantiles 2",
        "--profile --level syllable --vocabulary - --analysis health,units",
        "--compare BASELINE --analysis diff --per-sentence out.csv --report out.html",
        "--whole",
        "--split text",
    ],
)
def test_with_these_flags(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = [str(EXAMPLES / f"{name}.txt") for name in ("predictions", "references", "baseline")]
    arguments = [files[2] if word == "BASELINE" else word for word in flags.split()]

    def run():
        assert main([*files[:2], *arguments, "--iterations", "50"]) == 0
        return capsys.readouterr(), [path.read_text("utf-8") for path in tmp_path.glob("*.csv")]

    whole = run()
    monkeypatch.setattr(source, "LARGE", 4)
    assert run() == whole
