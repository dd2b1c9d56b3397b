"""The real google-genai client against a loopback server that also misbehaves."""

import copy
import json
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
import traceback
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_cuts import cuts

import tibwer
from tibwer.cli import main
from tibwer_segment import SegmentationError
from tibwer_segment.gemini import threads
from tibwer_segment.gemini.boundaries import cut_like

genai = pytest.importorskip("google.genai")

KEY = "not-a-real-key"
UNMARKED = str.maketrans("", "", " \n|")


def reply(text, ending="STOP"):
    candidate = {"content": {"parts": [{"text": text}]}, "finishReason": ending}
    return 200, {"candidates": [candidate], "modelVersion": "served-001"}, {}


def error(code, message="no", details=(), headers=()):
    return code, {"error": {"code": code, "message": message, "details": details}}, dict(headers)


def by_syllable(text):
    return reply(text.replace("་", "་|"))


class Gemini(BaseHTTPRequestHandler):
    """Answers from the server's `script`, then by its `default`. None drops the connection."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["x-goog-api-key"], body))
        step = self.server.script.pop(0) if self.server.script else self.server.default
        text = body["contents"][0]["parts"][0]["text"].rpartition("Text: ")[2]
        if answer := step(text) if callable(step) else step:
            code, content, headers = answer
            self.send_response(code)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )


@pytest.fixture(autouse=True)
def server(serve, monkeypatch):
    server = serve(Gemini)
    server.asked, server.script, server.default = [], [], by_syllable
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    return server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The delays that were asked for. None of them is sat through."""
    asked = []

    class Hasty(threading.Event):
        def wait(self, seconds):
            asked.append(seconds)
            return self.is_set()

    monkeypatch.setattr(threads, "Event", Hasty)
    return asked


def test_the_request(server, waits):
    assert tibwer.gemini_segment("ཀ་ཁ", max_output_tokens=50) == ["ཀ་", "ཁ"]
    [(path, key, body)] = server.asked
    assert path.endswith("/models/gemini-2.5-flash-lite:generateContent")
    assert key == KEY
    assert body["generationConfig"] == {"temperature": 0, "maxOutputTokens": 50}
    assert waits == [0.2]


def test_the_model_prompt_and_key_can_be_set(server):
    tibwer.gemini_segment("ཀ", "given", "other", prompt="Split. Text: {text}")
    [(path, key, body)] = server.asked
    assert ("/other:" in path, key) == (True, "given")
    assert body["contents"][0]["parts"] == [{"text": "Split. Text: ཀ"}]


def test_a_client_of_the_users_needs_no_key(server, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    with pytest.raises(ValueError, match="GEMINI_API_KEY"):
        tibwer.gemini_wer("ཀ་ག", "ཀ་ཁ", on_error="fallback")
    client = genai.Client(vertexai=False, api_key=KEY, http_options={"base_url": server.url})
    assert tibwer.gemini_wer(["ཀ་ག", " "], ["ཀ་ཁ", "ཀ་ཁ"], client=client).micro == 0.75
    assert len(server.asked) == 2


@pytest.mark.parametrize(
    "fault", [error(408), error(429), error(500), error(503), None, (200, b"<html>", {})]
)
def test_a_passing_fault_is_retried(server, waits, fault):
    server.script = [fault, fault]
    assert tibwer.gemini_segment("ཀ་ཁ", pause=0) == ["ཀ་", "ཁ"]
    assert waits == [1, 2, 0]
    server.default = fault
    with pytest.raises(SegmentationError):
        tibwer.gemini_segment("ཀ་ཁ", max_retries=2)
    assert len(server.asked) == 5


def test_the_servers_delay_is_honoured(server, waits):
    server.script = [
        error(429, details=[{"@type": "other"}, {"retryDelay": "52.5s"}]),
        error(503, headers={"Retry-After": "7"}),
        error(503, headers={"Retry-After": "soon"}),
        error(429, headers={"Retry-After": "Fri, 31 Dec 2999 23:59:59 GMT"}),
    ]
    with pytest.raises(SegmentationError, match="429"):
        tibwer.gemini_segment("ཀ", max_retries=9)
    assert waits == [52.5, 7, 4]


def test_a_silent_server_times_out(server):
    done = threading.Event()
    server.default = lambda text: done.wait(60) and None
    with pytest.raises(SegmentationError, match="Timeout"):
        tibwer.gemini_segment("ཀ", timeout=0.1)
    done.set()


@pytest.mark.parametrize(
    "refusal", [error(400, KEY, [{"reason": "API_KEY_INVALID"}]), error(401, KEY), error(403, KEY)]
)
def test_a_bad_key_fails_at_once_and_is_not_shown(server, refusal):
    server.default = refusal
    with pytest.raises(PermissionError, match="api_key=") as caught:
        tibwer.gemini_wer(["ཀ", "ཁ"], ["ག", "ང"], on_error="fallback")
    assert len(server.asked) == 1
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_the_key_is_stored_nowhere_and_the_model_version_is(tmp_path):
    path = tmp_path / "segments.sqlite"
    segmenter = tibwer.GeminiSegmenter(api_key=KEY, cache=path)
    result = tibwer.score("ཀ", "ཀ", segmenter)
    for content in (pickle.dumps((segmenter, result)), repr(segmenter).encode(), path.read_bytes()):
        assert KEY.encode() not in content
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT model_version FROM segments").fetchall() == [
            ("served-001",)
        ]
    with pytest.raises(ValueError, match="copied") as caught:
        tibwer.gemini_segment("ཀ", f"{KEY}\n{KEY}")
    assert KEY not in str(caught.value)


def test_a_retired_model_is_no_fallback(server):
    server.default = error(404)
    with pytest.raises(ValueError, match=r"flash-lite.*model="):
        tibwer.gemini_wer("ཀ", "ཁ", on_error="fallback")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ((200, {"promptFeedback": {"blockReason": "SAFETY"}}, {}), "blocked"),
        ((200, {"candidates": [{"finishReason": "RECITATION"}]}, {}), "RECITATION"),
        ((200, {}, {}), "empty"),
        (reply("ཀ་|ཁ", "MAX_TOKENS"), "max_output_tokens"),
        (reply(""), "empty"),
        (reply("ཀ་|ག"), "spell"),
        (reply("Here you are: ཀ་|ཁ"), "spell"),
        (error(400), "400"),
    ],
)
def test_a_bad_reply_is_a_failure_and_is_not_cached(server, bad, reason):
    server.default, cache = bad, {}
    with pytest.raises(SegmentationError, match=reason):
        tibwer.gemini_segment("ཀ་ཁ", cache=cache)
    with pytest.warns(tibwer.ScoringWarning, match=f"1 of 1 texts.*{reason}"):
        assert tibwer.gemini_segment("ཀ་ཁ", cache=cache, on_error="fallback") == ["ཀ", "ཁ"]
    assert (cache, tibwer.fallback_counts(), len(server.asked)) == ({}, {"gemini": 1}, 2)


def test_a_reply_cannot_mend_a_prediction(server):
    server.default = reply("བཀྲ་ཤིས་|བདེ་ལེགས།")
    assert tibwer.gemini_segment("བཀྲཤིསབདེལེགས") == ["བཀྲཤིས", "བདེལེགས"]
    assert tibwer.gemini_wer("བཀྲཤིསབདེལེགས", "བཀྲ་ཤིས་བདེ་ལེགས།").micro == 1


@pytest.mark.parametrize(
    ("marked", "text", "words"),
    [
        ("ཀ|ཁ།", "ཀ་ཁ།", ["ཀ་", "ཁ།"]),
        ("ཀ|ང|།", "ཀ་ང་།", ["ཀ་", "ང་", "།"]),
        ("༄|ཀ་|།|ཁ་|།", "ཀ་ཁ་", ["ཀ་", "ཁ་"]),
        ("ཀ་|ཁ་ ག", "༄ ཀ༌ཁག།", ["༄ ཀ༌", "ཁག།"]),
        ("ང|འི|།|།|ཀ ཁ", " ངའི། །ཀ ཁ\n", ["ང", "འི", "།", "།", "ཀ ཁ"]),
        ("ཀ|ཁ|ག", "ཀ|ཁ\nག", ["ཀ", "ཁ", "ག"]),
    ],
)
def test_a_reply_gives_only_the_boundaries(server, marked, text, words):
    server.default = reply(marked)
    assert tibwer.gemini_segment(text) == words


@given(st.lists(st.text("ཀཁ་། ").map(str.strip).filter(bool), min_size=1), st.data())
def test_faithful_words_are_kept_and_no_others_change_the_text(words, data):
    text = "".join(word + data.draw(st.sampled_from(["", " ", "\n", "|"])) for word in words)
    assert cut_like(words, text) == words
    altered = [word.replace("་", data.draw(st.text("་། ", max_size=2))) for word in words]
    assert "".join(cut_like(altered, text)).translate(UNMARKED) == text.translate(UNMARKED)


def test_fallbacks_get_one_warning_that_hides_the_key(server):
    server.script = [error(400, f"first {KEY}"), error(400, "second")]
    with pytest.warns(tibwer.ScoringWarning, match="3 of 4 texts.*first <key>") as caught:
        tibwer.gemini_wer(["ཀ", "ཁ"], ["ཀ", "ག"], on_error="fallback")
    assert [warning.filename for warning in caught] == [__file__]


def test_an_unserved_region_is_no_fallback(server):
    refusal = {"message": "User location is not supported", "status": "FAILED_PRECONDITION"}
    server.default = 400, {"error": refusal}, {}
    with pytest.raises(PermissionError, match=r"region.*User location"):
        tibwer.gemini_wer("ཀ", "ཁ", on_error="fallback")
    assert len(server.asked) == 1


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_keeps_its_key_and_its_client(server, duplicate):
    client = genai.Client(vertexai=False, api_key="proxy", http_options={"base_url": server.url})
    for settings in ({"api_key": "given"}, {"client": client}):
        duplicate(tibwer.GeminiSegmenter(**settings)).segment("ཀ")
    assert [key for _, key, _ in server.asked] == ["given", "proxy"]


def test_preparing_checks_for_a_key_and_sends_nothing(server, monkeypatch):
    tibwer.GeminiSegmenter().prepare()
    monkeypatch.delenv("GEMINI_API_KEY")
    with pytest.raises(ValueError, match="GEMINI_API_KEY"):
        tibwer.GeminiSegmenter().prepare()
    assert server.asked == []


def test_workers_ask_at_once_and_keep_the_order(server):
    together = threading.Barrier(4, timeout=30)
    server.default = lambda text: (together.wait(), by_syllable(text))[1]
    words = tibwer.segment_all([f"ཀ་{k}" for k in range(12)], "gemini", workers=4, max_retries=1)
    assert words == [["ཀ་", str(k)] for k in range(12)]


def test_answers_under_way_are_kept_when_one_fails(server):
    together, cache = threading.Barrier(3, timeout=30), {}
    server.default = lambda text: (together.wait(), reply("" if text == "ཁ" else text))[1]
    with pytest.raises(SegmentationError):
        tibwer.segment_all(["ཀ", "ཁ", "ག"], "gemini", cache, workers=3)
    assert cache == {"ཀ": ["ཀ"], "ག": ["ག"]}


def test_the_cache_is_keyed_by_model_and_prompt_but_not_by_limits(server):
    cache = {}
    variants = [{}, {"model": "other"}, {"prompt": "Split."}, {"max_repetition_ratio": 5}]
    signatures = {tibwer.gemini_wer("ཀ", "ཀ", cache=cache, **each).signature for each in variants}
    assert (len(signatures), len(server.asked)) == (4, 3)


def test_the_repetition_filter_warns_and_a_window_keeps_long_lines(server, examples):
    ordinary = (examples / "references.txt").read_text("utf-8").replace("\n", " ") * 3
    pairs = [ordinary, ordinary[:150] + "ཀ་" * 300, "ཀ"], ["ཀ"] * 3
    with pytest.warns(tibwer.ScoringWarning, match="2 of 3.*repetition_window=200"):
        assert tibwer.gemini_wer(*pairs)["num_skipped"] == 2
    assert len(server.asked) == 1
    with pytest.warns(tibwer.ScoringWarning, match="1 of 3"):
        assert tibwer.gemini_wer(*pairs, repetition_window=200)["num_skipped"] == 1
    assert tibwer.gemini_wer(*pairs, max_repetition_ratio=None)["num_skipped"] == 0


def test_spans_cut_the_words_and_cost_no_request(server):
    server.script = [reply("ཀ་ཁ|ཀ"), error(400)]
    with pytest.warns(tibwer.ScoringWarning, match="1 of 3"):
        found = cuts(tibwer.GeminiSegmenter(on_error="fallback"), [" ཀ|ཁ། ཀ", "ག་ང", " ཀ|ཁ། ཀ"])
    assert [cut for _, cut in found] == ["ཀ|ཁ།", "ཀ", "ག", "ང", "ཀ|ཁ།", "ཀ"]
    assert len(server.asked) == 2


def test_the_command_names_its_own_flag_from_a_worker(server, examples, capsys):
    server.default = error(404)
    assert main([*[str(examples / "references.txt")] * 2, "--metric", "gemini"]) == 2
    assert " --model " in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_ends_the_process_while_a_request_hangs(server):
    asked, done = threading.Event(), threading.Event()
    server.default = lambda text: asked.set() or (done.wait(120) and None)
    code = (
        "import signal, tibwer; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "tibwer.gemini_segment('a', timeout=120)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as child:
        try:
            assert asked.wait(60)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
            done.set()
