"""Every test gets a home and a cache of its own, a small dictionary, and no real server."""

import shutil
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

import tibwer


@pytest.fixture(scope="session")
def small_pack():
    return Path(__file__).parent / "fixtures" / "pack"


@pytest.fixture
def own_pack(small_pack, tmp_path):
    """A copy of the small dictionary, with a content that no other test has loaded."""
    pack = shutil.copytree(small_pack, tmp_path / "packs" / "own")
    (pack / "dictionary" / "words" / "unique.tsv").write_text(f"# {tmp_path}\n", "utf-8")
    return pack


@pytest.fixture(scope="session")
def real_pack(data):
    return data / "botok-pack" / "general"


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path, small_pack):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("TIBWER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TIBWER_DICTIONARY", str(small_pack))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    tibwer.reset_fallback_counts()


@pytest.fixture
def serve():
    """Start a loopback server with a handler class. Its address is in `url`."""
    servers = []

    def start(handler):
        quiet = type("Quiet", (handler,), {"log_message": lambda *args: None})
        server = ThreadingHTTPServer(("127.0.0.1", 0), quiet)
        server.handle_error = lambda *args: None  # clients hang up on purpose
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
