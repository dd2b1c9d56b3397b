"""Memory and time as the input grows, and how soon Ctrl-C is obeyed. Linux only."""

import random
import re
import signal
import sys
import time
from functools import partial
from pathlib import Path

import workloads
from timing import race, run_process, show

import tibwer


def many(count):
    return [(texts * (1 + count // len(texts)))[:count] for texts in workloads.utterances()]


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def growth(call):
    """How far the peak rises above the memory in use."""
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    call()
    return megabytes("VmHWM") - before


def interruption(after):
    """Seconds from a Ctrl-C to the end of aligning two unrelated texts of the greatest length."""
    texts = [random.Random(seed).randbytes(2_000_000).decode("latin-1") for seed in (0, 1)]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = time.perf_counter() + after
    signal.setitimer(signal.ITIMER_REAL, after)
    try:
        tibwer.cer(*texts)
    except KeyboardInterrupt:
        return time.perf_counter() - due
    raise SystemExit("the alignment ended before the signal")


if __name__ == "__main__":
    if sys.argv[1:] == ["volume"]:
        tibwer.cer(*workloads.volume())
        raise SystemExit
    million, tenth = many(1_000_000), many(100_000)
    for metric in ("cer", "ser"):
        score = partial(tibwer.score, metric=metric, workers=1)
        used = growth(partial(tibwer.score, *million, metric))
        calls = {"100,000": partial(score, *tenth), "1,000,000": partial(score, *million)}
        title = f"{metric.upper()} of many pairs; a million need {used:.0f} MB beyond the input"
        show(title, race(calls, seconds=3), ours="100,000")
    _, peak = run_process(sys.executable, __file__, "volume")
    print(f"\nvolume, CER: the whole process peaks at {peak:.0f} MB")
    slowest = max(interruption(0.2 * k) for k in range(1, 8))
    print(f"Ctrl-C ends a long alignment within {slowest * 1000:.0f} ms")
