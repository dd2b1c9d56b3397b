"""The command as a process: its streams, its terminal and Ctrl-C."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import zlib
from base64 import b64decode
from functools import partial
from pathlib import Path

import pytest

TIBWER = [sys.executable, "-m", "tibwer"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses pipes, terminals or signals")
windows_only = pytest.mark.skipif(os.name != "nt", reason="uses locked files or drives")
run = partial(subprocess.run, timeout=60)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.txt").write_text("ཀ་ཁ་ཅ\nང\n", encoding="utf-8")
    Path("r.txt").write_text("ཀ་ཁ་ག\nང\n", encoding="utf-8")
    return "p.txt", "r.txt"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("p.txt r.txt >&-", 2, "standard output: it is closed"),
        ("--version >/dev/full", 2, "standard output: No space left on device; make room"),
        ("- r.txt <&-", 2, "standard input is closed"),
        ("p.txt r.txt --json --show 1 2>/dev/full", 0, ""),
        ("p.txt r.txt --json --show 1 2>&-", 0, ""),
    ],
)
def test_a_closed_or_full_stream_is_no_failed_gate(files, line, status, message):
    line = f"{shlex.join(TIBWER)} {line}"
    done = run(line, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, bool(message))
    assert message in done.stderr
    assert status or json.loads(done.stdout)["micro"] == 0.25


def test_a_bom_and_crlf_on_stdin_are_not_charged(files):
    done = run(
        [*TIBWER, "-", "r.txt", "--metric", "cer", "--json"],
        input="\ufeffཀ་ཁ་ག\r\nང\r\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert json.loads(done.stdout)["micro"] == 0


def test_redirected_streams_are_utf8_whatever_the_code_page(files):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for flags, stream in [([], "stdout"), (["--json"], "stderr")]:
        done = run([*TIBWER, *files, "--show", "1", *flags], capture_output=True, env=environment)
        assert "ཀ་ཁ་[ག→ཅ]" in getattr(done, stream).decode()


@pytest.mark.parametrize("flag", ["--json", "--per-sentence"])
def test_the_null_device_is_not_taken_for_a_pipe_of_ours(files, flag):
    done = run([*TIBWER, *files, f"{flag}={os.devnull}"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"substitutions" not in done.stdout  # a key of both outputs
    assert sorted(os.listdir()) == sorted(files)


@windows_only
@pytest.mark.parametrize("sharing", [0, 1, 3], ids=["none", "read, as in Excel", "read and write"])
def test_an_output_that_another_program_holds_is_kept_and_the_remedy_is_named(files, sharing):
    import _winapi as windows

    Path("rows.csv").write_text("before")
    held = windows.CreateFile(
        "rows.csv", windows.GENERIC_WRITE, sharing, 0, windows.OPEN_EXISTING, 0, 0
    )
    done = run([*TIBWER, *files, "--per-sentence", "rows.csv"], capture_output=True, text=True)
    windows.CloseHandle(held)
    assert done.returncode == 2
    assert re.fullmatch("tibwer: error: rows.csv: .*such as Excel, close it\n", done.stderr)
    assert Path("rows.csv").read_text() == "before"
    assert sorted(os.listdir()) == sorted([*files, "rows.csv"])


@windows_only
def test_a_report_links_to_media_on_another_drive(files, examples):
    pytest.importorskip("tibwer_stats")
    scan = examples.resolve().parent / "docs" / "report.png"
    if scan.drive == Path.cwd().drive:
        pytest.skip("the checkout and the temporary folder share a drive")
    Path("rows.tsv").write_text(f"ref\thyp\tscan\nཀ\tཁ\t{scan}\n", encoding="utf-8")
    run([*TIBWER, "rows.tsv", "--media", "scan", "--report", "report.html"], check=True)
    blobs = re.findall(r'id="blob-\w+">(.*?)<', Path("report.html").read_text(encoding="utf-8"))
    assert scan.as_uri().encode() in b"".join(zlib.decompress(b64decode(blob)) for blob in blobs)


@posix_only
def test_our_own_output_is_appended_to_and_never_replaced(files):
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        run([*TIBWER, *files, "--per-sentence", "/dev/stdout"], stdout=log, check=True)
    before, header, _, _, report = Path("log").read_text(encoding="utf-8").splitlines()[:5]
    assert (before, header[:3], report) == ("before", "id,", "SER over 2 sentences")


@posix_only
@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
def test_color_needs_a_terminal_and_no_objection(files, no_color, colored):
    screen, terminal = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    run([*TIBWER, *files, "--show", "1"], stdout=terminal, env=environment, check=True)
    assert (b"\x1b[" in os.read(screen, 4096)) == colored


def test_a_closed_pipe_prints_no_traceback(files):
    reader, writer = os.pipe()
    os.close(reader)
    done = run([*TIBWER, *files], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix_only
def test_ctrl_c_prints_no_traceback(files):
    os.mkfifo("slow.txt")
    with (
        subprocess.Popen(
            [*TIBWER, "slow.txt", "r.txt"],
            stderr=subprocess.PIPE,
            # A script's background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child,
        open("slow.txt", "w"),  # opens once the command is reading
    ):
        child.send_signal(signal.SIGINT)
        assert (child.communicate(timeout=60)[1], child.returncode) == (b"", 130)
