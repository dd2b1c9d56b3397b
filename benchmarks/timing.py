"""Timing calls side by side, and measuring fresh processes."""

import os
import subprocess
import sys
import time


def race(calls, seconds=1.0, most=50, clock=time.perf_counter):
    """The best time of each named call. They take turns, so that a noisy spell hits them all."""
    best = dict.fromkeys(calls, float("inf"))
    spent = dict.fromkeys(calls, 0.0)
    for _ in range(most):
        for name, call in calls.items():
            if spent[name] < seconds:
                start = clock()
                call()
                took = clock() - start
                best[name] = min(best[name], took)
                spent[name] += took
    return best


def run_process(*command):
    """The seconds and peak megabytes of a command. Unix only."""
    # A child inherits its parent's peak, so a small go-between starts it.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", launcher, *map(os.fspath, command)])
    seconds, peak = map(float, output.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def show(title, times, ours="tibwer"):
    """Print each time, and how many times longer than ours it is."""
    print(f"\n{title}")
    for name, took in times.items():
        ratio = "" if name == ours else f"{took / times[ours]:10.2f}x"
        print(f"  {name:<46}{took * 1000:12.3f} ms{ratio}", flush=True)


def run_sections(*sections):
    """Run the functions that the command line names, or all."""
    by_name = {section.__name__: section for section in sections}
    names = [name for name in sys.argv[1:] if not name.startswith("--")]
    if unknown := set(names) - set(by_name):
        raise SystemExit(f"no section {min(unknown)!r}; choose from {', '.join(by_name)}")
    for name in names or by_name:
        by_name[name]()
