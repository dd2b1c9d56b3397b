"""The aligner against the plain table, on batches of short pairs: thousands in a second.

`targets.py` fuzzes it. Run alone, it tries random bytes, which needs nothing but NumPy and $CC.
"""

import ctypes
import random
import subprocess
import tempfile
from functools import cache
from itertools import pairwise
from os import environ
from pathlib import Path

import numpy as np

from tibwer.alignment.kernels._compiled import PATHS, CharacterRate, CompiledAligner

IDS, OFFSETS = np.zeros(100_000, np.uint32), np.zeros(100, np.int64)
COUNTS, EDITS = np.zeros((50, 4), np.int32), np.zeros((100_000, 3), np.int32)
ARRAYS = [ctypes.c_void_p(array.ctypes.data) for array in (IDS, OFFSETS, COUNTS, EDITS)]
RATES = {path: CharacterRate(path, len(IDS)).rate for path in PATHS}

pairs_checked = 0


@cache
def make_case():
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "cases.so"), Path(__file__).with_name("cases.c")
        command = [environ.get("CC", "cc"), "-O3", "-shared", "-fPIC", source, "-o", library]
        subprocess.run(command, check=True, timeout=120, env=environ | {"LD_PRELOAD": ""})
        return ctypes.CDLL(library).make_case


def aligner(data):
    """The first byte picks the path, the tie-break and the way in. The others make the pairs."""
    global pairs_checked
    if not data:
        return
    path, deletion_first, way = PATHS[(data[0] >> 3) % len(PATHS)], data[0] & 1, data[0] >> 1 & 3
    count = make_case()(data[1:], len(data) - 1, deletion_first, *ARRAYS)
    offsets, expected = OFFSETS[: 2 * count + 1], COUNTS[:count]
    ids, compiled = IDS[: offsets[-1]], CompiledAligner(deletion_first, path)
    if way == 0:
        assert compiled.count(ids, offsets).tobytes() == expected.tobytes()
    elif way == 1:
        counts, edits = compiled.trace(ids, offsets)
        assert counts.tobytes() == expected.tobytes()
        assert edits.tobytes() == EDITS[: expected[:, :3].sum()].tobytes()
    else:
        joined = ids.astype("<u4").tobytes().decode("utf-32-le")
        texts = tuple(joined[start:stop] for start, stop in pairwise(offsets.tolist()))
        hyps, refs = texts[:count], texts[count:]
        if way == 2:
            assert compiled.count_texts((hyps,), refs).tobytes() == expected.tobytes()
        else:
            rates = [(s + i + d) / n if n else None for s, i, d, n in expected.tolist()]
            assert list(map(RATES[path], hyps, refs)) == rates
    pairs_checked += count
    if pairs_checked % 100_000 < count:
        print(f"{pairs_checked:,} pairs checked", flush=True)


if __name__ == "__main__":
    rng = random.Random(0)
    for _ in range(10_000):
        # Any recipe, many tiny pairs, or one long pair.
        mask = rng.choice([0xFF, 0xFB, 0x7F])
        aligner(rng.randbytes(1) + bytes(b & mask for b in rng.randbytes(rng.randrange(60))))
    print(f"{pairs_checked:,} pairs agree with the plain table on {', '.join(PATHS)}")
