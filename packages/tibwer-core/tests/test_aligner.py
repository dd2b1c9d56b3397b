"""The compiled aligner gives the plain table's edits, positions included, on every SIMD path."""

import os
import random
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tibwer
from tibwer.alignment.kernels._compiled import PATHS, CharacterRate, CompiledAligner
from tibwer.alignment.oracle import table_edits
from tibwer.model.tokens import number_tokens

both_ties = pytest.mark.parametrize("deletion_first", [False, True])


def quick_table_edits(ref, hyp, deletion_first):
    """The plain table with its rows filled by NumPy, for texts too long for the original."""
    ramp, others = np.arange(len(hyp) + 1, dtype=np.int16), np.array(hyp)
    table = np.empty((len(ref) + 1, len(hyp) + 1), np.int16)
    table[0] = ramp
    for i, unit in enumerate(ref, 1):
        row, above = table[i], table[i - 1]
        row[0], row[1:] = i, np.minimum(above[:-1] + (others != unit), above[1:] + 1)
        row[:] = np.minimum.accumulate(row - ramp) + ramp
    edits, i, j = [], len(ref), len(hyp)
    while i or j:
        moves = [(1, 0, 1), (2, 1, 0)][:: -1 if deletion_first else 1]
        for op, up, left in [(0, 1, 1), *moves]:
            if i >= up and j >= left:
                cost = op != 0 or ref[i - 1] != hyp[j - 1]
                if table[i, j] == table[i - up, j - left] + cost:
                    i, j = i - up, j - left
                    edits += [(op, i, j)] * cost
                    break
    return edits[::-1]


def check(pairs, deletion_first, oracle=table_edits):
    expected = [oracle(ref, hyp, deletion_first) for ref, hyp in pairs]
    counts = [
        [*(sum(edit[0] == op for edit in edits) for op in range(3)), len(ref)]
        for edits, (ref, _) in zip(expected, pairs, strict=True)
    ]
    units = number_tokens([hyp for _, hyp in pairs] + [ref for ref, _ in pairs])
    rates = [sum(row[:3]) / row[3] if row[3] else None for row in counts]
    refs, hyps = (tuple("".join(map(chr, pair[side])) for pair in pairs) for side in (0, 1))
    for path in PATHS:
        aligner = CompiledAligner(deletion_first, path)
        traced, edits = aligner.trace(units.ids, units.offsets)
        assert list(map(tuple, edits.tolist())) == [e for edits in expected for e in edits], path
        assert traced.tolist() == counts, path
        assert aligner.count(units.ids, units.offsets).tolist() == counts, path
        assert aligner.count_texts((hyps,), refs)[0].tolist() == counts, path
        assert list(map(CharacterRate(path, 10**6).rate, hyps, refs)) == rates, path


def text(rng, length, alphabet):
    return [rng.randrange(alphabet) for _ in range(length)]


def noisy(rng, units, rate, alphabet):
    copy = []
    for unit in units:
        other = rng.randrange(alphabet)
        copy += [unit] if rng.random() > rate else rng.choice([[], [other], [unit, other]])
    return copy


@both_ties
def test_every_short_pair_of_two_letters(deletion_first):
    texts = [list(letters) for length in range(6) for letters in product((0, 1), repeat=length)]
    check(list(product(texts, texts)), deletion_first)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.lists(st.integers(0, 3), max_size=40)] * 2), max_size=35), st.booleans()
)
def test_batches_over_a_small_alphabet(pairs, deletion_first):
    check(pairs, deletion_first)
    for ref, hyp in pairs:
        assert quick_table_edits(ref, hyp, deletion_first) == table_edits(ref, hyp, deletion_first)


@both_ties
def test_lengths_around_one_and_two_words(deletion_first):
    rng = random.Random(1)
    lengths = (1, 63, 64, 65, 127, 128, 129)
    pairs = [(text(rng, m, 3), text(rng, n, 3)) for m, n in product(lengths, lengths)]
    check(pairs, deletion_first)


@both_ties
def test_lengths_around_the_end_of_lanes_and_strips(deletion_first):
    rng = random.Random(2)
    pairs = []
    lengths = (192, 256, 257, 383, 384, 385, 511, 512, 513, 1023, 1024, 1025, 2049)
    # The two tie orders share the three alphabets between them.
    for length, alphabet in list(product(lengths, (2, 30, 5000)))[deletion_first::2]:
        ref = text(rng, length, alphabet)
        others = [noisy(rng, ref, 0.2, alphabet), text(rng, rng.randrange(1, length), alphabet)]
        pairs += [pair for hyp in others for pair in ((ref, hyp), (hyp, ref))]
    check(pairs, deletion_first, quick_table_edits)


@both_ties
def test_paths_along_the_edges_of_the_window(deletion_first):
    rng = random.Random(4)
    ref = text(rng, 120, 30)
    pairs = []
    for dropped, added in [(31, 32), (32, 32), (33, 31), (62, 1), (63, 0), (64, 0), (63, 1)]:
        early, late = ref[dropped:] + [99] * added, [99] * added + ref[:-dropped]
        pairs += [(ref, early), (late, ref)]
    check(pairs, deletion_first, quick_table_edits)


def test_a_pair_that_a_window_finished_is_not_aligned_again():
    # The first two end in row 0 before column 0, and the others need blocks.
    close, far = ([1, 2, 3, 4, 5], [6, 7, 1, 2]), ([0] * 70, [1])
    for size in (2, 4, 8):
        check([close] * 2 + [far] * size, False)


def long_pair(shape):
    rng = random.Random(shape)
    ref = text(rng, 5500, 4)
    close = noisy(rng, ref, 0.05, 4)
    return {
        "close": (ref, close),
        "nearly equal": (ref, [9, *ref[:3000], *ref[3002:], 9]),
        "unrelated": (ref, text(rng, 5000, 4)),
        "page dropped": (ref, close[:1000] + close[2100:]),
        "page moved": (ref, close[900:] + close[:900]),
        "collapsed": (ref[:700], ref[:7] * 4000),
        "periodic": ([0, 1, 2] * 1700 + [3], [1, 2, 0, 0] * 1200),
        "one column": (ref * 5, [1]),
    }[shape]


@both_ties
@pytest.mark.parametrize(
    "shape",
    [
        "close",
        "nearly equal",
        "unrelated",
        "page dropped",
        "page moved",
        "collapsed",
        "periodic",
        "one column",
    ],
)
def test_texts_that_need_the_band_and_checkpoints(shape, deletion_first):
    ref, hyp = long_pair(shape)
    check([(hyp, ref) if deletion_first else (ref, hyp)], deletion_first, quick_table_edits)


def test_nested_checkpoints_give_the_same_edits_on_every_path():
    # Too long for a table. The paths cut it into different strips, and the edits must replay.
    rng = random.Random(3)
    ref = text(rng, 100_000, 5)
    hyp = noisy(rng, ref[:30_000] + ref[33_000:], 0.1, 5)
    units = number_tokens([hyp, ref])
    traces = [CompiledAligner(False, path).trace(units.ids, units.offsets)[1] for path in PATHS]
    assert all(np.array_equal(edits, traces[0]) for edits in traces)
    replayed, done = [], 0
    for op, i, j in traces[0].tolist():
        replayed += ref[done:i] + hyp[j : j + (op != 2)]
        done = i + (op != 1)
    assert replayed + ref[done:] == hyp


AWKWARD = st.text(["a", "ཀ", "\0", "\U0001f600", "\U0010ffff", "\ud800", "\udc00"], max_size=70)


@given(AWKWARD, AWKWARD, st.sampled_from(["insertion", "deletion"]))
def test_astral_characters_and_lone_surrogates_are_one_unit_each(ref, hyp, tie_break):
    edits = tibwer.align(ref, hyp, tie_break=tie_break)
    assert edits == tibwer.align(list(ref), list(hyp), "python", tie_break=tie_break)
    assert tibwer.distance(ref, hyp) == len(edits)


def test_edits_name_their_units_and_positions():
    assert tibwer.align("abcd", "xbd") == [("S", "a", "x", 0, 0), ("D", "c", None, 2, 2)]
    assert tibwer.align("ab", "axb") == [("I", None, "x", 1, 1)]


def test_a_shared_prefix_does_not_move_the_edits():
    assert tibwer.align("aab", "ab") == [("D", "a", None, 0, 0)]


def test_the_tie_break_chooses_the_last_edit():
    assert [edit.op for edit in tibwer.align("aba", "bab")] == ["D", "I"]
    assert [edit.op for edit in tibwer.align("aba", "bab", tie_break="deletion")] == ["I", "D"]


def test_tokens_with_equal_hashes_differ():
    assert hash(-1) == hash(-2)
    assert tibwer.edit_counts([-1], [-2]) == (1, 0, 0)


@pytest.mark.parametrize("offsets", [[], [0, 2], [1, 1, 2], [0, 3, 2], [0, -1, 2], [0, 1, 5]])
def test_offsets_that_leave_the_array_are_refused(offsets):
    with pytest.raises(ValueError, match="offsets"):
        CompiledAligner(False, "off").count(np.array([1, 2]), np.array(offsets))


@pytest.mark.parametrize(("path", "status"), [("off", 0), ("avx9", 2)])
def test_the_environment_forces_a_path(path, status):
    done = subprocess.run(
        [sys.executable, "-m", "tibwer", "--version"],
        env=os.environ | {"TIBWER_SIMD": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == status
    assert path in done.stdout + done.stderr
