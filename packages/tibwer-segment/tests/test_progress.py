"""The progress bar."""

import io
import sys
import time

import pytest

import tibwer


@pytest.mark.parametrize("terminal", [True, False])
def test_slow_work_shows_a_bar_only_on_a_terminal(monkeypatch, terminal):
    def slow(text):
        time.sleep(1.1)
        return [{"word": text}]

    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    tibwer.bert_segment("ཀ", nlp=slow)
    assert ("bert" in stream.getvalue()) == terminal
