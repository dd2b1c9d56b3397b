"""`cache=`, as a dict and as a file."""

import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import tibwer
from tibwer_segment import SegmentationError

FORMAT_1 = Path(__file__).parent / "fixtures" / "segments-format-1.sqlite"


class Letters:
    """A stand-in pipeline that makes a word of each character."""

    def __init__(self):
        self.asked = []

    def __call__(self, text):
        self.asked.append(text)
        return [{"word": character} for character in text]


@pytest.fixture(params=["dict", "file"])
def cache(request, tmp_path):
    return {} if request.param == "dict" else tmp_path / "segments.sqlite"


def test_each_text_is_segmented_once(cache):
    nlp, texts = Letters(), ["ཀཁ", "ག\0\ud800", "ཀཁ", ""]
    for _ in range(2):
        assert tibwer.segment_all(texts, "bert", cache, nlp=nlp) == list(map(list, texts))
    assert sorted(nlp.asked) == ["ཀཁ", "ག\0\ud800"]


def test_segmenters_never_mix(cache):
    for _ in range(2):
        assert tibwer.segment_all("ངའི", "botok", cache) == [["ང", "འི་"]]
        assert tibwer.segment_all("ངའི", "wer-strict", cache) == [["ང", "-འི་"]]
        assert tibwer.segment_all("ངའི", "bert", cache, nlp=Letters()) == [list("ངའི")]


def test_a_fallback_is_counted_and_raises_with_a_warm_cache(cache):
    for _ in range(2):
        assert tibwer.wer("༢་པ་", "ང", cache=cache)["num_segmentation_fallbacks"] == 1
    with pytest.raises(SegmentationError):
        tibwer.wer("༢་པ་", "ང", cache=cache, on_error="raise")


def test_a_dict_maps_texts_to_tokens_and_pickles():
    cache = {}
    tibwer.wer("ངའི", "ང", cache=cache)
    cache = pickle.loads(pickle.dumps(cache))
    assert cache == {"ངའི": ["ང", "འི་"], "ང": ["ང་"]}
    assert tibwer.segment_all("ངའི", "syllable", cache) == [["ངའི"]]


def test_entries_of_unknown_origin_serve_one_segmenter_with_a_warning():
    cache = {"ཀཁ": ["ཀཁ"]}
    with pytest.warns(tibwer.ScoringWarning, match="which segmenter"):
        assert tibwer.segment_all("ཀཁ", "bert", cache, nlp=Letters()) == [["ཀཁ"]]
    assert tibwer.segment_all("ཀཁ", "botok", cache) == [["ཀཁ་"]]
    with pytest.raises(TypeError, match="not a list of tokens"):
        tibwer.segment_all("ཀཁ", cache={"ཀཁ": "ཀ ཁ"})


def test_the_first_stored_format_is_still_read(tmp_path):
    nlp, path = Letters(), shutil.copy(FORMAT_1, tmp_path)
    assert tibwer.bert_segment("བོད་", nlp=nlp, cache=path) == ["བ", "ོ", "ད", "་"]
    assert nlp.asked == []


def test_caches_from_the_first_release_serve_the_published_rate(tmp_path):
    file = shutil.copy(FORMAT_1.with_name("wer-0.1.0.sqlite"), tmp_path)
    in_dict = pickle.loads(FORMAT_1.with_name("wer-0.1.0.pickle").read_bytes())
    for cache, texts in [(file, stored), (in_dict, set)]:
        before = Path(file).read_bytes(), len(in_dict)
        assert texts(cache) == {"ལོ་༡༩", "ལོ་༢༥"}
        assert tibwer.wer("ལོ་༡༩", "ལོ་༢༥", cache=cache, published=True).micro == 0
        assert (Path(file).read_bytes(), len(in_dict)) == before  # so nothing was cut again
        assert tibwer.wer("ལོ་༡༩", "ལོ་༢༥", cache=cache).micro == 0.5


def edited(statement):
    def edit(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return edit


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (edited("PRAGMA user_version = 2"), "format 2.*upgrade"),
        (edited("PRAGMA application_id = 0"), "another program"),
        (edited("UPDATE segments SET tokens = '[]'"), "damaged"),
        (rewritten(lambda content: b"a line of text\n"), "not a database"),
        (rewritten(lambda content: b"\n"), "segment cache"),
        (rewritten(lambda content: content[: len(content) // 2]), "segment cache"),
        (rewritten(lambda content: content[:-512] + bytes(512)), "segment cache"),
    ],
)
def test_a_damaged_or_newer_file_is_reported_and_left_untouched(tmp_path, damage, message):
    nlp, path = Letters(), Path(shutil.copy(FORMAT_1, tmp_path))
    damage(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        tibwer.bert_wer("ཀ", "བོད་", nlp=nlp, cache=path)
    assert (path.read_bytes(), nlp.asked) == (before, [])


def test_a_file_in_a_missing_folder_is_reported(tmp_path):
    with pytest.raises(ValueError, match="absent"):
        tibwer.wer("ང", "ང", cache=tmp_path / "absent" / "file")


WRITER = """
import sys, tibwer
from types import SimpleNamespace as Stand

def answer(contents, **request):
    print(contents, flush=True)
    return Stand(text=contents)

texts = list(map(str, range(int(sys.argv[2]), int(sys.argv[3]))))
client = Stand(models=Stand(generate_content=answer))
words = tibwer.segment_all(texts, "gemini", sys.argv[1], client=client, prompt="{text}", pause=0.01)
assert words == [[text] for text in texts]
"""


def writer(path, start, stop):
    command = [sys.executable, "-c", WRITER, path, str(start), str(stop)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, encoding="ascii")


def stored(path):
    with closing(sqlite3.connect(path, timeout=60)) as database:
        return {text for (text,) in database.execute("SELECT text FROM segments")}


def test_a_killed_run_resumes_where_it_stopped(tmp_path):
    path = tmp_path / "segments.sqlite"
    with writer(path, 0, 10_000) as first:
        while first.stdout.readline() and len(stored(path)) < 20:
            pass
        first.kill()
    kept = stored(path)
    assert 20 <= len(kept) < 10_000
    second = writer(path, 0, len(kept) + 10)
    assert second.communicate(timeout=300)[0].split() == [str(len(kept) + k) for k in range(10)]
    assert second.returncode == 0


def test_two_writers_share_a_new_file(tmp_path):
    path = tmp_path / "segments.sqlite"
    for each in [writer(path, 0, 100), writer(path, 50, 150)]:
        each.communicate(timeout=300)
        assert each.returncode == 0
    assert stored(path) == set(map(str, range(150)))
