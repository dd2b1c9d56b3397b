"""Word error rate against tibetan-wer: the utterances, one line in a new process, and a loop.

tibetan-wer takes about half a minute on the utterances, so it runs once. `--alone` leaves it out.
"""

import importlib.util
import os
import shutil
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from timeit import timeit

import workloads
from timing import race, run_process, show

import tibwer

PEER = "tibetan-wer"


def find_pack():
    if folder := os.environ.get("TIBWER_DICTIONARY"):
        return Path(folder)
    if workloads.REAL:
        return workloads.DATA / "botok-pack" / "general"
    print("No real data and no TIBWER_DICTIONARY: generated texts and the tests' tiny dictionary.")
    return workloads.ROOT / "packages" / "tibwer-segment" / "tests" / "fixtures" / "pack"


def isolate(home):
    """Give both libraries a scratch home that holds the dictionary, so that neither downloads."""
    pack = home / "Documents" / "pybo" / "dialect_packs" / "general"
    shutil.copytree(find_pack(), pack, copy_function=shutil.copyfile)
    pack.chmod(0o700)
    (pack / "adjustments").mkdir(exist_ok=True)
    os.environ.update(HOME=str(home), TIBWER_CACHE=str(home / "cache"), TIBWER_DICTIONARY=str(pack))


def new_process(modules):
    print("\nWER, one line in a new process")
    for name, module in modules.items():
        code = f"import {module}; {module}.wer('བོད་ཡིག', 'བོད་སྐད')"
        first, *later = (run_process(sys.executable, "-W", "ignore", "-c", code) for _ in range(5))
        for label, (seconds, peak) in [("first use", first), ("dictionary cached", min(later))]:
            print(f"  {f'{name}, {label}':<46}{seconds * 1000:12.0f} ms{peak:8.0f} MB", flush=True)


def one_pair():
    pair = "ངའི་སློབ་གྲྭ་ཆེན་པོ་ཡིན།", "ངའི་སློབ་མ་ཆེན་པོ་རེད།"
    segmenter, scorer = tibwer.BotokSegmenter(), tibwer.Scorer("wer")
    ways = {
        "tibwer.score, reused segmenter": lambda: tibwer.score(*pair, segmenter),
        "reused Scorer": lambda: scorer(*pair),
        "tibwer.wer": lambda: tibwer.wer(*pair),
    }
    times = race({name: partial(timeit, call, number=1000) for name, call in ways.items()})
    show("WER, 1,000 calls on one pair", times, ours="reused Scorer")


def utterances(with_peer):
    predictions, references = workloads.utterances()
    results = {}

    def ours(**options):
        return tibwer.wer(predictions, references, workers=1, **options)

    def theirs():
        results[PEER] = tibetan_wer.wer(predictions, references, detail="rates", cache={})

    calls = {
        "tibwer": ours,
        "tibwer, strict": lambda: ours(strict=True),
        "tibwer, filling a dict cache": lambda: ours(cache={}),
    }
    micro = ours(published=True).micro
    if with_peer:
        import tibetan_wer

        tibetan_wer.wer("ཀ", "ཀ")
        calls[f"{PEER}, rates only, shared cache"] = theirs
    show(f"WER, utterances ({len(references):,} pairs), one thread", race(calls))
    if with_peer and abs(results[PEER]["micro_wer"] - micro) > 1e-12:
        sys.exit(f"the rates differ: {micro} against {results[PEER]['micro_wer']}")


def main():
    warnings.simplefilter("ignore")
    modules = {"tibwer": "tibwer"}
    if importlib.util.find_spec("tibetan_wer") and "--alone" not in sys.argv:
        modules[PEER] = "tibetan_wer"
    elif "--alone" not in sys.argv:
        print(f"{PEER} is not installed, so there is nothing to compare with.")
    with tempfile.TemporaryDirectory() as home:
        isolate(Path(home))
        new_process(modules)
        one_pair()
        utterances(PEER in modules)


if __name__ == "__main__":
    main()
