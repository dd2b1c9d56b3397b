"""Input past a stated limit is refused before it can take the machine's time or memory."""

import gzip
import os

import pytest

import tibwer
from tibwer import InputError, read_corpus
from tibwer.read import source


def test_the_unpacked_size_of_gzip(write, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED", 3_000_000)
    within, past = (gzip.compress("ཀ\n".encode() * count, 1) for count in (10, 1_000_000))
    assert len(read_corpus(write("p.txt.gz", within), "p.txt.gz").ids) == 10
    with pytest.raises(InputError, match=r"p\.txt\.gz unpacks to more than the limit of 3 MB"):
        read_corpus(write("p.txt.gz", past), "p.txt.gz")


def test_the_nesting_of_hocr(write):
    page = "<div class='ocr_page'>" + "<span>" * 100_000
    with pytest.raises(InputError, match="nests elements past the limit of 1,000"):
        read_corpus(write("p.hocr", page), write("r.txt", "ཀ"))
    many_breaks = "<div class='ocr_page'>" + "ཀ<br>" * 2000 + "</div>"
    assert len(read_corpus(write("p.hocr", many_breaks), "p.hocr").references[0]) == 3999


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.srt", "1\n{0}:00:00,000 --> {0}:00:01,000\nཀ\n"),
        ("p.ctm", "a 1 {0} 1 ཀ\n"),
        ("p.stm", "a 1 s 0 {0} ཀ\n"),
        ("p.json", '{{"segments": [{{"start": 0, "end": {0}, "text": "ཀ"}}]}}'),
        ("p.txt", "[{0}:00.000 --> 00:02.000] ཀ\n"),
    ],
)
@pytest.mark.parametrize("digits", [400, 5000])
def test_a_time_of_very_many_digits(write, name, content, digits):
    with pytest.raises(InputError, match="time past the limit"):
        read_corpus(write(name, content.format("9" * digits)), write("r.txt", "ཀ"))


@pytest.mark.skipif(os.name != "posix", reason="uses links")
def test_a_folder_that_links_to_itself(write):
    write("p/1.txt", "ཀ")
    for name in ("a", "b"):
        os.symlink(".", f"p/{name}")
    with pytest.raises(InputError, match="is a link to p, which was read already"):
        read_corpus("p", "p")


def test_a_long_chain_of_equivalents_becomes_one_class():
    chain = [[f"a{k}", f"a{k + 1}"] for k in range(50_000)]
    (spellings,) = tibwer.Scorer(equivalents=chain)._plan.options.equivalents
    assert len(spellings) == 50_001
