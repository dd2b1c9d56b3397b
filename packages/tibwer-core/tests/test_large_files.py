"""A large file of lines is read in place, and gives what a small one would."""

import os
import pickle
import random
import re

import pytest

from tibwer import InputError, read_corpus
from tibwer.model.lines import FileLines
from tibwer.read import source
from tibwer.read._scan import is_usual
from tibwer.read.corpus import read_files

pytestmark = pytest.mark.skipif(not hasattr(os, "pread"), reason="files are read whole here")

LINES = ["ཀ་ཁ\u2028ག ", "", "é 手 😀", "ང" * 9]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(source, "LARGE", 4)
    monkeypatch.setattr(source, "_SCANNED", 16)


@pytest.mark.parametrize(
    ("content", "in_place"),
    [
        (TEXT, True),
        (TEXT[:-1], True),
        (TEXT + "\n \n", True),
        ("\ufeff" + TEXT.replace("\n", "\r\n"), True),
        (TEXT.replace("\n", "\r"), False),
        (TEXT.replace("é", "\ufeffé"), False),
    ],
)
def test_however_it_was_saved(write, content, in_place):
    files = write("p.txt", content), write("r.txt", TEXT)
    lines = read_files(*files).systems["p.txt"]
    assert isinstance(lines, FileLines) == in_place
    assert (list(lines), lines[-1], list(lines[1:3]), list(lines[::-2])) == (
        (LINES, LINES[-1], LINES[1:3], LINES[::-2])
    )
    assert pickle.loads(pickle.dumps(lines)) == LINES
    corpus = read_corpus(*files)
    assert isinstance(corpus.references, list)
    assert corpus.references == corpus.systems["p.txt"] == LINES


@pytest.mark.parametrize(
    ("content", "message"),
    [(TEXT.encode()[:-2], "not utf-8"), (TEXT.replace("é", "\0"), "line 3 holds a NUL")],
)
def test_a_fault_is_explained_as_in_any_file(write, content, message):
    with pytest.raises(InputError, match=message):
        read_files(write("p.txt", content), write("r.txt", TEXT))


def test_the_check_of_utf_8_agrees_with_pythons():
    generator = random.Random(0)
    edges = bytes.fromhex("41 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e0 e0 e1 ed ef f0 f1 f4 f5 ff")
    for _ in range(5000):
        odd = bytes([generator.choice(edges), *generator.choices(edges[:8], k=3)])
        content = ("ཀ" * generator.choice([0, 1, 7, 30])).encode() + odd[: generator.randint(1, 4)]
        usual = bool(re.fullmatch("[\x01-\x7f\u0800-\u0fff]*", content.decode(errors="replace")))
        assert is_usual(content + b" " * 40) == usual, content


def test_a_file_that_changes_is_not_scored_half_and_half(write):
    corpus = read_files(write("p.txt", TEXT), write("r.txt", TEXT))
    os.replace(write("new.txt", "ཅ\n"), "r.txt")
    assert corpus.references == LINES
    write("p.txt", "ཅ\n")
    with pytest.raises(InputError, match=r"p\.txt changed while it was in use"):
        list(corpus.systems["p.txt"])


@pytest.mark.parametrize("token", ["[BLANK_AUDIO]", "<|bo|>"])
def test_a_rare_special_token_is_taken_out_as_in_a_small_file(write, token):
    lines = ["ཀ་ཁ"] * 999
    corpus = read_files(
        write("p.txt", "\n".join(["ག", token, *lines])), write("r.txt", "ག\n" * 1001)
    )
    assert list(corpus.systems["p.txt"]) == ["ག", "", *lines]
