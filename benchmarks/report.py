"""The HTML report: what it adds to the command, and how fast a large one answers in Chromium."""

import os
import shutil
import statistics
import sys
import tempfile
import warnings
from pathlib import Path

import workloads
from playwright.sync_api import sync_playwright
from timing import run_process

import tibwer

sys.path.append(str(workloads.ROOT / "packages" / "tibwer-stats" / "tests"))
from report_browsers import CHROMIUM_FLAGS

SIZE = 20_000
LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཝཞཟའཡརལཤསཧཨ"

# Resolves once the page has nothing left to do and has been painted.
SETTLED = """async () => {
  while (document.body?.ariaBusy !== "false") await new Promise((done) => setTimeout(done));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now();
}"""
CHANGE = f"""async ([id, value]) => {{
  const start = performance.now();
  const control = Object.assign(document.getElementById(id), {{ value }});
  control.dispatchEvent(new Event(id === "search" ? "input" : "change"));
  return await ({SETTLED})() - start;
}}"""


def command(folder):
    os.environ.setdefault("TIBWER_DICTIONARY", str(workloads.DATA / "botok-pack" / "general"))
    flags = "--ref-column uni --id-column file_name --hyp-column base_transcript --hyp-column ft_*"
    flags += " --metric ser,cer,wer --cluster original_id --by content_type"
    plain = [sys.executable, "-m", "tibwer", workloads.DATA / "asr" / "garchen.csv", *flags.split()]
    path = folder / "garchen.html"
    times = [(run_process(*plain)[0], run_process(*plain, "--report", path)[0]) for _ in range(3)]
    without, with_report = map(min, zip(*times, strict=True))
    print(
        f"16 systems, three metrics: {without:.2f} s, and {with_report:.2f} s with --report "
        f"({with_report / without:.2f}x), which writes {path.stat().st_size / 1e6:.2f} MB"
    )


def repeated(texts):
    """Each copy shifts the letters, so that compression gains nothing from the repetition."""
    shifts = [str.maketrans(LETTERS, LETTERS[k:] + LETTERS[:k]) for k in range(len(LETTERS))]
    return [texts[k % len(texts)].translate(shifts[k // len(texts)]) for k in range(SIZE)]


def write_large(path):
    references, systems = workloads.systems()
    systems = {name: repeated(texts) for name, texts in systems.items()}
    ids = [f"utterance-{k:05}" for k in range(SIZE)]
    experiment = tibwer.Experiment(systems, repeated(references), ids=ids)
    with warnings.catch_warnings(action="ignore"):
        experiment.write_report(path, ["ser", "cer", "stack"], n_iterations=100)
    print(f"18 systems by {SIZE:,} utterances, three metrics: {path.stat().st_size / 1e6:.1f} MB")


def browse(path):
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS).new_page()
        page.goto(path.as_uri())
        loads, switches = [], []
        for _ in range(3):
            page.goto("about:blank")
            page.goto(path.as_uri(), wait_until="commit")
            loads.append(page.evaluate(SETTLED))
            switches.append(page.evaluate(CHANGE, ["system", "17"]))
        print(f"  usable after {statistics.median(loads):.0f} ms: {page.inner_text('#status')}")
        print(f"  a switch of system at that very moment: {statistics.median(switches):.0f} ms")
        page.click("[data-section=aligned]")
        page.wait_for_timeout(3000)
        for title, control, values in (
            ("a switch of system, 3 s later", "system", map(str, range(18))),
            ("a search", "search", ["ང", "ཀྱི", "བྱང་ཆུབ", "utterance-19", "པ", "ཧྲཱིཿ", ""]),
        ):
            times = [page.evaluate(CHANGE, [control, value]) for value in values]
            print(f"  {title}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if workloads.REAL:
            command(Path(name))
        write_large(Path(name, "large.html"))
        browse(Path(name, "large.html"))
