"""Where the dictionary comes from. The small one plays the pinned one, on a loopback server."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler

import pytest

import tibwer
from tibwer_segment import dictionary


def described(**settings):
    return tibwer.BotokSegmenter(**settings).describe()


@pytest.fixture
def origin(serve, small_pack, monkeypatch):
    class Files(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            content = server.alter((small_pack / self.path[1:]).read_bytes())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    server = serve(Files)
    server.asked, server.alter = [], bytes
    pinned = dictionary.read_dictionary(small_pack)
    for name, value in {"URL": server.url, "SHA256": pinned.sha256, "FILES": pinned.files}.items():
        monkeypatch.setattr(dictionary, name, value)
    monkeypatch.delenv("TIBWER_DICTIONARY")
    return server


def test_the_pinned_hashes_are_those_of_the_published_dictionary(real_pack):
    published = dictionary.read_dictionary(real_pack)
    assert (published.sha256, tuple(published.files)) == (dictionary.SHA256, dictionary.FILES)


def test_the_argument_beats_the_variable(own_pack, small_pack):
    assert described(dictionary=own_pack) != described() == described(dictionary=str(small_pack))


def test_a_download_is_kept_and_a_damaged_one_fetched_again(origin, tmp_path, monkeypatch):
    assert tibwer.word_segment("ངའི") == ["ང", "འི་"]
    assert len(origin.asked) == 2
    for name, damaged, requests in [("intact", False, 2), ("damaged", True, 4)]:
        # A cache folder that this process has not seen stands for a new process.
        moved = shutil.copytree(tmp_path / "cache", tmp_path / name)
        if damaged:
            (words := next(moved.rglob("words.tsv"))).write_text("ཀ\n", "utf-8")
            # As a killed run leaves it. Windows clears a draft only when it is a day old.
            (draft := words.with_name(".tibwer-0123456789abcdef.tmp")).touch()
            os.utime(draft, (1e9, 1e9))
        monkeypatch.setenv("TIBWER_CACHE", str(moved))
        assert tibwer.word_segment("ངའི") == ["ང", "འི་"]
        assert len(origin.asked) == requests
        assert not list(moved.rglob("*.tmp"))


@pytest.mark.parametrize(("edited", "requests"), [(False, 0), (True, 2)])
def test_botoks_folder_is_used_only_if_it_holds_the_pinned_files(
    origin, tmp_path, small_pack, own_pack, edited, requests
):
    folder = tmp_path / "home" / "Documents" / "pybo" / "dialect_packs" / "general"
    shutil.copytree(own_pack, folder)  # which has one file more
    if edited:
        (folder / "dictionary" / "words" / "words.tsv").write_text("ཀ\n", "utf-8")
    assert described() == described(dictionary=small_pack)
    assert len(origin.asked) == requests


def test_a_download_with_the_wrong_content_is_refused(origin, tmp_path):
    origin.alter = lambda content: content + b"x"
    with pytest.raises(OSError, match=r"wrong hash.*TIBWER_DICTIONARY"):
        tibwer.wer("ང", "ང")
    assert not list(tmp_path.rglob("*.tsv"))


def test_a_server_that_drops_the_connection_is_not_asked_again(origin):
    origin.alter = None
    with pytest.raises(OSError, match=r"ConnectionError.*metric=.tagger"):
        tibwer.wer("ང", "ང")
    assert len(origin.asked) == 1


def test_a_silent_server_times_out(origin):
    done = threading.Event()
    origin.alter = lambda content: done.wait(60) and content
    with pytest.raises(OSError, match=r"Timeout.*dictionary="):
        tibwer.wer("ང", "ང")
    done.set()


def test_a_cache_folder_that_cannot_be_made_still_scores(origin, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TIBWER_CACHE", str(tmp_path / "file" / "cache"))
    assert tibwer.word_segment("ངའི") == ["ང", "འི་"]


@pytest.mark.parametrize("engine", ["auto", "botok"])
def test_nothing_is_read_or_written_beside_the_dictionary(own_pack, tmp_path, engine):
    (own_pack.parent / "own_trie.pickled").write_bytes(b"stale")
    before = set(own_pack.parent.rglob("*"))
    assert tibwer.word_segment("ངའི", dictionary=own_pack, engine=engine) == ["ང", "འི་"]
    assert set(own_pack.parent.rglob("*")) == before
    assert not (tmp_path / "home").exists()


def test_a_folder_without_a_dictionary_is_no_fallback(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"dictionary is .*absent"):
        tibwer.wer("ང", "ང", dictionary=tmp_path / "absent")
    monkeypatch.setenv("TIBWER_DICTIONARY", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="TIBWER_DICTIONARY is"):
        tibwer.wer("ང", "ང")


@pytest.mark.parametrize("engine", ["auto", "botok"])
@pytest.mark.parametrize("content", [b"\xff\xfe", b"English only\n"])
def test_a_dictionary_without_readable_words_is_no_fallback(tmp_path, content, engine):
    (tmp_path / "dictionary" / "words").mkdir(parents=True)
    (tmp_path / "dictionary" / "words" / "a.tsv").write_bytes(content)
    with pytest.raises(ValueError, match="the dictionary in"):
        tibwer.wer("ང", "ང", dictionary=tmp_path, engine=engine)
    with pytest.raises(ValueError, match="the dictionary in"):
        tibwer.BotokSegmenter(dictionary=tmp_path, engine=engine).prepare()


def test_the_extra_files_of_a_copy_made_on_macos_are_ignored(own_pack):
    clean = described(dictionary=own_pack)
    (own_pack / "dictionary" / "words" / "._words.tsv").write_bytes(b"\0\5\x16\7Mac OS X\xb0")
    assert described(dictionary=own_pack) == clean
    assert tibwer.word_segment("ངའི", dictionary=own_pack) == ["ང", "འི་"]


def test_a_file_that_is_not_utf_8_is_named(own_pack):
    (own_pack / "dictionary" / "words" / "wide.tsv").write_text("ང\n", "utf-16")
    with pytest.raises(ValueError, match=r"words/wide\.tsv.*not UTF-8"):
        tibwer.wer("ང", "ང", dictionary=own_pack)
