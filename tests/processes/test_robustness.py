"""Threads, forks, signals and scarce memory."""

import os
import random
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

import tibwer

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, rlimits or /proc")
not_sanitized = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="AddressSanitizer manages memory itself"
)
PRELUDE = """
import os, random, resource, signal, tibwer
signal.signal(signal.SIGINT, signal.default_int_handler)  # a parent may have it ignored
def text(length):
    return random.randbytes(length).decode("latin-1")
def megabytes(field):
    return int(open("/proc/self/statm").read().split()[field]) * resource.getpagesize() / 1e6
"""


def command(code):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]


def output_of(code):
    return subprocess.run(
        command(code), stdout=subprocess.PIPE, text=True, check=True, timeout=120
    ).stdout


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    return ["".join(rng.choices("ཀཁག་", k=rng.choice([9, 90, 900]))) + "ང" for _ in range(800)]


def test_eight_threads_give_the_results_of_one(texts):
    def work(k):
        return tibwer.score(texts, texts[k:] + texts[:k], ["cer", "ser", "stack"][k % 3])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(24))) == list(map(work, range(24)))


def test_another_thread_may_change_the_list(texts):
    shared, stop = list(texts), threading.Event()

    def churn():
        while not stop.wait(0.0001):
            shared[:] = [text[::-1][::-1] for text in texts]  # equal texts, new objects

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        results = [tibwer.cer(shared, texts[::-1], workers=2) for _ in range(10)]
    finally:
        stop.set()
        thread.join()
    assert results == [tibwer.cer(texts, texts[::-1])] * 10


def test_a_failure_in_one_thread_reaches_the_caller(texts):
    class Failing(tibwer.Segmenter):
        parallel = True

        def segment(self, text):
            if text == "bad":
                raise OSError("the model is gone")
            return [text]

    with pytest.raises(OSError, match="model is gone"):
        tibwer.score([*texts, "bad"], [*texts, "a"], Failing(), workers=3)


def test_threads_see_the_context_of_the_caller(texts):
    language, seen = ContextVar("language", default=None), {}
    both = threading.Barrier(2, timeout=20)

    class Watching(tibwer.Segmenter):
        parallel = True

        def segment(self, text):
            if (thread := threading.get_ident()) not in seen:
                seen[thread] = language.get()
                both.wait()
            return [text]

    language.set("bo")
    tibwer.score(texts, texts, Watching(), workers=2)
    assert list(seen.values()) == ["bo", "bo"]


@linux_only
def test_scoring_works_after_a_fork():
    code = """
    texts = [text(500) for _ in range(2000)]
    before = tibwer.cer(texts, texts[::-1], workers=2)
    if os.fork() == 0:
        os._exit(7 if tibwer.cer(texts, texts[::-1], workers=2) == before else 1)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert output_of(code) == "7\n"


@linux_only
@not_sanitized
def test_memory_stays_flat_over_many_small_calls():
    code = """
    def calls(count):
        for k in range(count):
            tibwer.score(f"ཀ་ཁ་{k}", "ཀ་ག་ང", ["cer", "ser"][k % 2])
        return megabytes(1)
    print(-calls(2000) + calls(20_000))
    """
    assert float(output_of(code)) < 0.3


@linux_only
@pytest.mark.parametrize("pairs", [1, 2])
def test_ctrl_c_ends_a_long_alignment(pairs):
    # Left alone, this takes minutes on the scalar path.
    code = f"""
    a, b = text(2_000_000), text(2_000_000)
    try:
        print(flush=True)
        tibwer.cer([a] * {pairs}, [b] * {pairs}, workers={pairs})
    except KeyboardInterrupt:
        print("interrupted", tibwer.distance("ab", "b"))
    """
    environment = os.environ | {"TIBWER_SIMD": "off"}
    with subprocess.Popen(
        command(code), stdout=subprocess.PIPE, text=True, env=environment
    ) as child:
        try:
            child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.3)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "interrupted 1\n"
        finally:
            child.kill()


@linux_only
@not_sanitized
def test_a_memory_cap_gives_memory_error_and_scoring_goes_on():
    code = """
    a = text(150_000).replace("a", "\\U0010ffff")
    b = a[:1000] + a[1100:] + "x"
    outcomes = set()
    for room in range(0, 48, 3):
        resource.setrlimit(resource.RLIMIT_AS, (int((megabytes(0) + room) * 1e6), -1))
        for metric in ("cer", "ser", "stack"):
            try:
                outcomes.add(tibwer.score([a, b], [b, a], metric, workers=2)["num_scored"])
            except MemoryError:
                outcomes.add("MemoryError")
    print(sorted(outcomes, key=str))
    """
    assert output_of(code) == "[2, 'MemoryError']\n"
