"""The real google-genai client against a loopback server that also misbehaves."""

import copy
import json
import pickle
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import traceback
import warnings
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_cuts import cuts

import tibwer
from tibwer.cli import main
from tibwer_segment import SegmentationError, gemini_client
from tibwer_segment.gemini import cut_like

genai = pytest.importorskip("google.genai")

KEY = "not-a-real-key"
UNMARKED = str.maketrans("", "", " \n|")


def reply(text, ending="STOP", **more):
    candidate = {"content": {"parts": [{"text": text}]}, "finishReason": ending}
    return 200, {"candidates": [candidate], **more}, {}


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
            if isinstance(content, dict):
                model = self.path.rpartition("/")[2].partition(":")[0]
                content = {"modelVersion": f"{model}-001", **content}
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

    monkeypatch.setattr(gemini_client, "Event", Hasty)
    return asked


def test_the_request(server, waits):
    assert tibwer.gemini_segment("ཀ་ཁ", max_output_tokens=50) == ["ཀ་", "ཁ"]
    [(path, key, body)] = server.asked
    assert path.endswith("/v1/models/gemini-3.5-flash-lite:generateContent")
    assert key == KEY
    assert body["generationConfig"] == {"maxOutputTokens": 50}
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
    with pytest.raises(PermissionError, match=r"quota is spent.*more seconds"):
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
            ("gemini-3.5-flash-lite-001",)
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
        (
            reply("", "MAX_TOKENS", usageMetadata={"thoughtsTokenCount": 48}),
            "48.*generation_config",
        ),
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


def test_the_cache_is_keyed_by_model_prompt_and_config_but_not_by_limits(server):
    cache = {}
    variants = [{}, {"model": "other"}, {"prompt": "Split."}, {"max_repetition_ratio": 5}]
    variants += [{"generation_config": each} for each in ({}, {"top_k": 1}, {"topK": 1})]
    signatures = {tibwer.gemini_wer("ཀ", "ཀ", cache=cache, **each).signature for each in variants}
    assert (len(signatures), len(server.asked)) == (5, 4)


def test_the_repetition_filter_drops_a_loop_and_keeps_long_lines(server, examples):
    ordinary = (examples / "references.txt").read_text("utf-8").replace("\n", " ") * 3
    pairs = [ordinary, ordinary[:150] + "ཀ་" * 300, "ཀ"], ["ཀ"] * 3
    with pytest.warns(tibwer.ScoringWarning, match="2 of 3"):
        assert tibwer.gemini_wer(*pairs, repetition_window=None)["num_skipped"] == 2
    assert len(server.asked) == 1
    with pytest.warns(tibwer.ScoringWarning, match="1 of 3"):
        assert tibwer.gemini_wer(*pairs)["num_skipped"] == 1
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
    assert "one in --model," in capsys.readouterr().err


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


def test_the_old_default_model_still_reads_its_cached_words(server, tmp_path):
    path = tmp_path / "segments.sqlite"
    shutil.copyfile(Path(__file__).parent / "fixtures" / "gemini-2.5-flash-lite.sqlite", path)
    assert tibwer.gemini_segment("ཀ་ཁ་ག", model="gemini-2.5-flash-lite", cache=path) == [
        "ཀ་ཁ་",
        "ག",
    ]
    assert server.asked == []
    assert tibwer.gemini_segment("ཀ་ཁ་ག", cache=path) == ["ཀ་", "ཁ་", "ག"]


@pytest.mark.parametrize(
    ("model", "version", "temperature"),
    [
        ("gemini-2.5-flash-lite", "v1", 0),
        ("models/gemini-3.1-flash-lite", "v1", 0),
        ("gemini-3-flash-preview", "v1beta", 0),
        ("gemini-3.5-flash-lite", "v1", None),
        ("gemini-3.6-flash", "v1", None),
        ("gemini-10-flash", "v1", None),
        ("gemini-flash-lite-latest", "v1beta", None),
    ],
)
def test_each_model_gets_its_api_version_and_temperature(server, model, version, temperature):
    tibwer.gemini_segment("ཀ", model=model)
    [(path, _, body)] = server.asked
    assert path.startswith(f"/{version}/models/gemini")
    assert body.get("generationConfig", {}).get("temperature") == temperature


def test_the_users_api_version_wins_and_a_404_names_the_remedy(server, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "v1")
    server.default = lambda text: reply(text) if "v1beta" in server.asked[-1][0] else error(404)
    with pytest.raises(ValueError, match="GOOGLE_GENAI_API_VERSION=v1beta"):
        tibwer.gemini_segment("ཀ", model="gemini-flash-latest")
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "v1beta")
    assert tibwer.gemini_segment("ཀ", model="unlisted") == ["ཀ"]


def test_a_generation_config_is_sent_and_signed(server):
    config = {"thinking_config": {"thinking_budget": 0}, "temperature": None, "seed": 7}
    signatures = set()
    for given_as in (config, genai.types.GenerateContentConfig(**config)):
        result = tibwer.gemini_wer("ཀ", "ཀ", model="gemini-2.5-flash", generation_config=given_as)
        sent = server.asked[-1][2]["generationConfig"]
        assert sent == {"thinkingConfig": {"thinking_budget": 0}, "seed": 7}
        signatures.add(result.signature)
    [signature] = signatures
    assert "config=" in signature
    segmenter = tibwer.GeminiSegmenter(generation_config=config)
    assert pickle.loads(pickle.dumps(segmenter)).describe() == segmenter.describe()


@pytest.mark.parametrize(
    "config", ["low", {"temprature": 1}, {"http_options": {"timeout": 1}}, {"maxOutputTokens": 9}]
)
def test_a_bad_generation_config_is_refused_before_any_request(config):
    with pytest.raises(ValueError, match="generation_config="):
        tibwer.GeminiSegmenter(generation_config=config, max_output_tokens=50)


def quota(name):
    violations = [{"quotaId": "InputTokensPerMinute"}, {"quotaId": name, "quotaValue": "20"}]
    return error(429, "Over quota. " * 40, [{"violations": violations}, {"retryDelay": "9s"}])


@pytest.mark.parametrize(
    ("refusal", "kind", "message"),
    [
        (error(402), PermissionError, "no credit.*cache="),
        (
            quota("RequestsPerDayPerProject"),
            PermissionError,
            "RequestsPerDayPerProject: 20.*cache=",
        ),
        (error(400, "Manually set deadline 5s is too short."), ValueError, "10 seconds.*timeout="),
        (error(400, "Thinking level is not supported."), ValueError, "generation_config="),
    ],
)
def test_what_dooms_every_text_stops_at_once_and_keeps_what_was_paid_for(
    server, tmp_path, refusal, kind, message
):
    settings = {"cache": tmp_path / "segments.sqlite", "on_error": "fallback"}
    server.script, server.default = [by_syllable], refusal
    with pytest.raises(kind, match=message) as caught:
        tibwer.gemini_wer(["ཀ", "ཁ"], ["ག", "ང"], **settings)
    assert "fallback" not in str(caught.value)
    assert len(server.asked) == 2
    server.default = by_syllable
    assert tibwer.gemini_wer(["ཀ", "ཁ"], ["ག", "ང"], **settings).micro == 1
    assert len(server.asked) == 2 + 3


@pytest.mark.parametrize("fault", [error(402), quota("RequestsPerDay"), reply("")])
def test_without_a_cache_the_error_names_a_file_of_what_was_paid_for(server, tmp_path, fault):
    scorer, path = tibwer.Scorer("gemini"), tmp_path / "cache" / "rescued.sqlite"
    scorer(["ཀ"], ["ཁ"])
    assert not path.exists()
    server.script = [by_syllable, fault]
    with pytest.raises((PermissionError, SegmentationError)) as caught:
        scorer(["ག"], ["ང"])
    assert f'the 3 replies so far, pass cache="{path}"' in str(caught.value)
    server.asked.clear()
    assert tibwer.gemini_wer(["ཀ", "ག"], ["ཁ", "ང"], cache=path).micro == 1
    assert len(server.asked) == 1


def test_a_cache_folder_that_cannot_be_written_does_not_hide_the_error(server, tmp_path):
    (tmp_path / "cache").touch()
    server.script = [by_syllable, error(402)]
    with pytest.raises(PermissionError, match="no credit") as caught:
        tibwer.gemini_wer("ཀ", "ཁ")
    assert "so far" not in str(caught.value)


def test_a_quota_for_the_minute_is_waited_out(server, waits):
    server.script = [quota("RequestsPerMinutePerProject")]
    assert tibwer.gemini_segment("ཀ", pause=0) == ["ཀ"]
    assert waits == [9, 0]


@pytest.mark.parametrize("in_file", [False, True])
def test_a_rerouted_model_gets_a_warning_also_from_the_cache(server, tmp_path, in_file):
    settings = {"model": "gemini-3.5-flash", "cache": tmp_path / "c.sqlite" if in_file else {}}
    with warnings.catch_warnings(action="error", category=tibwer.ScoringWarning):
        tibwer.gemini_wer("ཀ", "ཁ", **settings)
    server.default = reply("ག", modelVersion="gemini-3.5-flash-lite")
    for _ in range(2):
        with pytest.warns(tibwer.ScoringWarning, match="'gemini-3.5-flash-lite' for 1 of"):
            tibwer.gemini_segment("ག", **settings)
        settings = pickle.loads(pickle.dumps(settings))
    with pytest.warns(tibwer.ScoringWarning, match="flash-001' for 2, .*flash-lite' for 1"):
        tibwer.gemini_wer(["ཀ", "ག"], ["ཁ", "ག"], **settings)
    assert len(server.asked) == 3


def test_a_retrying_client_makes_no_more_attempts_than_were_asked_for(server):
    options = {"base_url": server.url, "retry_options": {"attempts": 3, "max_delay": 0.001}}
    client = genai.Client(vertexai=False, api_key=KEY, http_options=options)
    server.default = error(503)
    with pytest.raises(SegmentationError, match="503"):
        tibwer.gemini_segment("ཀ", client=client)
    assert len(server.asked) == 3
