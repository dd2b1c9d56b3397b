"""The examples in the manual and in the docstrings run, and print what they show."""

import doctest
import importlib
import json
import os
import pkgutil
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tibwer

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md"]
PAGES += [*ROOT.glob("docs/**/*.md"), *ROOT.glob("packages/*/README.md")]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda p: str(p.relative_to(ROOT)))


@pytest.fixture
def workplace(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def run_session(text, namespace, name):
    test = doctest.DocTestParser().get_doctest(text, namespace, name, name, 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed == 0
    namespace.update(test.globs)


def run_console(text):
    for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=300)
        printed = done.stderr + done.stdout
        status = 2 if "tibwer: error" in shown else 1 if "tibwer: gate failed" in shown else 0
        assert done.returncode == status, printed
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


@each_page
def test_a_pages_examples(page, workplace, dictionary_if_present):
    namespace, left_out = {"__name__": "manual"}, 0
    for remark, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if remark == "needs: dictionary" and not dictionary_if_present:
            left_out += 1
        elif remark.startswith("not run"):
            continue
        elif language == "pycon" or text.startswith(">>>"):
            run_session(text, namespace, page.name)
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "console":
            run_console(text)
    if left_out:
        pytest.skip(f"{left_out} examples need the real dictionary; the others passed")


@each_page
def test_a_pages_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert os.path.exists(page.parent / target), target


@pytest.mark.parametrize("package", ["tibwer", "tibwer_segment", "tibwer_stats", "tibwer_hf"])
def test_docstring_examples(package, workplace):
    path = importlib.import_module(package).__path__
    names = [package, *(found.name for found in pkgutil.walk_packages(path, f"{package}."))]
    outcomes = [doctest.testmod(importlib.import_module(name), optionflags=FLAGS) for name in names]
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert sum(outcome.failed for outcome in outcomes) == 0


def test_the_stated_effect_of_the_particles(garchen, garchen_expected):
    def percent(system, equivalents=None):
        return 100 * tibwer.ser(garchen[system], garchen["uni"], equivalents=equivalents).micro

    rates = sorted((percent(name), percent(name, "particles")) for name in garchen_expected)
    gains = sorted(round(before - after, 1) for before, after in rates)
    page = " ".join((ROOT / "docs" / "references.md").read_text(encoding="utf-8").split())
    assert "from {:.1f}% to {:.1f}%".format(*rates[0]) in page
    assert f"between {gains[1]} and {gains[-1]} points, and the base model gains {gains[0]}" in page


def test_the_stated_share_of_clips_that_are_cut_exactly(garchen, tmp_path):
    recordings, own = {}, {}
    columns = (garchen[key] for key in ("file_name", "original_id", "base_transcript", "uni"))
    for _, name, said, meant in sorted(zip(*columns, strict=True)):
        recordings.setdefault(name, []).append((said, meant))
        own[f"{name}:{len(recordings[name])}"] = tibwer.syllable_segment(meant)
    heard, written = tmp_path / "heard", tmp_path / "written"
    heard.mkdir()
    written.mkdir()
    for name, clips in recordings.items():
        cues = [{"start": k, "end": k + 1, "text": said} for k, (said, _) in enumerate(clips)]
        transcript = " ".join(meant.replace("\n", " ") for _, meant in clips)
        (heard / f"{name}.json").write_text(json.dumps({"segments": cues}))
        (written / f"{name}.txt").write_text(transcript, encoding="utf-8")
    corpus = tibwer.read_corpus(heard, written, split="reference")
    pieces = zip(corpus.ids, map(tibwer.syllable_segment, corpus.references), strict=True)
    share = sum(own[id] == syllables for id, syllables in pieces) / len(own)
    page = (ROOT / "docs" / "guides" / "no-references.md").read_text(encoding="utf-8")
    assert f"{share:.0%} got exactly their own syllables" in " ".join(page.split())
