"""A killed run's draft is cleared, and a live run's is not."""

import subprocess
import sys

import pytest

from tibwer.model import writing

# Run from its file, as importing tibwer would take ten times as long.
WRITER = """
import pathlib, runpy, sys
with runpy.run_path(sys.argv[1])["drafting"](pathlib.Path(sys.argv[2])) as draft:
    draft.write_text("whole")
    print(flush=True)
    input()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="drafts are not locked")
@pytest.mark.parametrize(("killed", "left"), [(True, ["ours"]), (False, ["ours", "theirs"])])
def test_only_a_killed_writers_draft_is_cleared(tmp_path, killed, left):
    command = [sys.executable, "-S", "-c", WRITER, writing.__file__, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if killed:
            writer.kill()
            writer.wait(30)
        assert len(list(tmp_path.iterdir())) == 1
        with writing.drafting(tmp_path / "ours") as draft:
            draft.write_text("whole")
        writer.communicate(b"\n", timeout=30)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys(
        left, "whole"
    )


def test_a_failure_leaves_the_target_as_it_was(tmp_path):
    (target := tmp_path / "ours").write_text("old")
    with pytest.raises(ZeroDivisionError), writing.drafting(target) as draft:
        draft.write_text(str(1 / 0))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
