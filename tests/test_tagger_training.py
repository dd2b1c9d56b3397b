"""The tagger's training script, on a made-up language. The shipped model takes it a minute."""

import gzip
import hashlib
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tibwer

SCRIPT = Path(__file__).parent.parent / "training" / "train_tagger.py"
WORDS = ["ཀ་ཁ", "ག", "ང་ཅ་ཆ", "ཇ་ཉི", "ཏུ", "ཐར", "ད་ན་པ་ཕོ"]


def clauses(count, seed):
    """Each is its words as the tagger writes them."""
    draw = random.Random(seed).random
    for _ in range(count):
        words = []
        for _ in range(2 + int(draw() * 6)):
            words.append(WORDS[int(draw() * len(WORDS))])
            if words[-1] != "ཐར" and draw() < 0.3:
                words.append("-འི་" if draw() < 0.5 else "-ར་")
        yield words


def text_of(words):
    return "་".join(words).replace("་-", "").replace("་་", "་")


def line(words):
    return json.dumps({"text": text_of(words), "words": [word.lstrip("-") for word in words]})


def write(path, lines, start="", end="\n"):
    path.write_bytes(gzip.compress((start + "".join(each + end for each in lines)).encode()))


def train(folder, name, *options):
    command = [sys.executable, SCRIPT, folder, folder / name, *options]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    write(folder / "long.jsonl.gz", map(line, clauses(400, 1)))
    write(folder / "short.jsonl.gz", map(line, clauses(3, 2)))
    done = train(folder, "first.npz", "--like", "long")
    assert done.returncode == 0, done.stderr
    return folder


def test_the_model_cuts_new_text_as_it_was_taught(folder):
    gold = list(clauses(50, 3))
    assert tibwer.segment_all(map(text_of, gold), "tagger", model=folder / "first.npz") == gold


def test_training_again_gives_the_same_bytes_however_the_texts_are_saved(folder, tmp_path):
    write(tmp_path / "long.jsonl.gz", [*map(line, clauses(400, 1)), ""], "\ufeff", "\r\n")
    write(tmp_path / "short.jsonl.gz", map(line, clauses(3, 2)))
    write(tmp_path / "other.jsonl.gz", [line(["ཀ", "ཁ"])])
    train(tmp_path, "again.npz", "--like", "long", "--leave-out", "other")
    assert (tmp_path / "again.npz").read_bytes() == (folder / "first.npz").read_bytes()


def test_the_weights_are_the_same_on_every_machine(folder):
    """If a change moves this hash, the script no longer rebuilds the shipped model."""
    with np.load(folder / "first.npz") as arrays:
        content = b"".join(arrays[name].tobytes() for name in sorted(arrays))
    assert hashlib.sha256(content).hexdigest()[:12] == "152e02aca3c4"


def test_words_that_do_not_spell_their_text_are_refused(tmp_path):
    write(tmp_path / "bad.jsonl.gz", [line(["ཀ"]), json.dumps({"text": "ཀ་ཁ", "words": ["ཀ"]})])
    done = train(tmp_path, "model.npz")
    assert done.returncode == 1
    assert "bad.jsonl.gz, line 2" in done.stderr
    assert not (tmp_path / "model.npz").exists()
