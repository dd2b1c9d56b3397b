"""Chromium and Firefox behind one small interface, with real clicks and keys.

Playwright drives only its own build of Firefox, so the system's is driven over WebDriver BiDi.
"""

import base64
import json
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count

import pytest

TIMEOUT = 60

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.cubeb.force_mock_context": True,  # so that it plays without a sound card
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # With no proxy and no look-up of names, whatever else runs in the background reaches nothing.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
_KEYS = {"Enter": "\ue006", "Escape": "\ue00c", "Tab": "\ue004", "ArrowDown": "\ue015"}
_PRELUDE = """
const $$ = (selector) => [...document.querySelectorAll(selector)];
const $ = (selector, text = "") =>
  $$(selector).find((one) => one.checkVisibility() && one.textContent.includes(text));
const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
"""


class Page:
    """`requests` and `noise` gather what the page fetched, and what it logged or threw."""

    def run(self, body, *args):
        """What the body of an async function returns. It has `args`, `$` and `$$`."""
        call = f"(async (...args) => {{{_PRELUDE}{body}}})(...{json.dumps(args)})"
        late = f"new Promise((_, fail) => setTimeout(fail, {TIMEOUT}e3, Error('timed out')))"
        answer = f"Promise.race([{call}, {late}]).then((value) => JSON.stringify(value ?? null))"
        return json.loads(self.evaluate(answer))

    def get(self, expression, *args):
        return self.run(f"return {expression}", *args)

    def wait(self, condition, *args):
        met = self.run(
            f"const end = Date.now() + 20000; while (!({condition}) && Date.now() < end)"
            f" await frame(); return Boolean({condition})",
            *args,
        )
        assert met, (condition, self.noise)

    def settle(self):
        self.run("await frame()")
        self.wait("document.body.ariaBusy === 'false'")

    def open(self, url):
        self.navigate("about:blank")
        self.navigate(url)
        self.settle()

    def paste(self, url):
        """Goes to an address in the tab that has the report open."""
        self.navigate(url)
        self.settle()

    def refresh(self):
        self.reload()
        self.settle()

    def back(self):
        self.run("await new Promise((done) => { onpopstate = done; history.back() })")
        self.settle()

    def box(self, selector, text=""):
        return self.get("$(...args).getBoundingClientRect().toJSON()", selector, text)

    def texts(self, selector):
        shown = "$$(args[0]).filter((one) => one.checkVisibility())"
        return self.get(f"{shown}.map((one) => one.textContent.trim())", selector)

    def click(self, selector, text=""):
        # Sentences are aligned as they come near the screen, which can move what is to be clicked.
        self.wait("$(...args)", selector, text)
        middle = self.run(
            """for (let last; ; await frame()) {
              $(...args).scrollIntoView({block: "center", inline: "nearest"});
              await frame();
              const box = $(...args).getClientRects()[0];
              const middle = [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
              if (`${middle}` === last) return middle;
              last = `${middle}`;
            }""",
            selector,
            text,
        )
        self.click_at(*middle)
        self.settle()

    def press(self, key):
        self.send_key(key)
        self.settle()

    def _set(self, selector, assignment, event, value):
        self.run(
            f"const one = $(args[0]); one.focus(); one.value = {assignment};"
            f"one.dispatchEvent(new Event('{event}'))",
            selector,
            value,
        )
        self.settle()

    def search(self, text):
        self._set("#search", "args[1]", "input", text)

    def choose(self, selector, label):
        option = "[...one.options].find((o) => !o.disabled && o.text.includes(args[1])).value"
        self._set(selector, option, "change", label)


class Chromium(Page):
    def __init__(self, page, downloads):
        self.page, self.downloads, self.noise, self.requests = page, downloads, [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: self.noise.append(str(message)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("download", lambda file: file.save_as(downloads / file.suggested_filename))
        self.evaluate, self.navigate, self.reload = page.evaluate, page.goto, page.reload
        self.click_at, self.screenshot = page.mouse.click, page.screenshot

    def send_key(self, key):
        (self.page.keyboard.press if key in _KEYS else self.page.keyboard.type)(key)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def pdf(self):
        return self.page.pdf(
            format="A4", margin=dict.fromkeys(("top", "left", "bottom", "right"), "1cm")
        )


class Firefox(Page):
    def __init__(self, socket, downloads):
        self.socket, self.downloads, self.noise, self.requests = socket, downloads, [], []
        self._ids = count()
        self._send("session.new", capabilities={})
        # The first tab leaves the focus in the address bar, and Enter then presses no button.
        self.context = self._send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"]
        self._send("session.subscribe", events=events, contexts=[self.context])

    def _send(self, method, **params):
        id = next(self._ids)
        self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(TIMEOUT))).get("id") != id:
            if message["type"] != "event":  # a late answer to a test that has already failed
                continue
            if message["method"] != "network.beforeRequestSent":
                self.noise.append(message["params"].get("text", message["method"]))
            elif not (url := message["params"]["request"]["url"]).startswith(("data:", "about:")):
                self.requests.append(url)
        assert message["type"] == "success", message
        return message["result"]

    def _tell(self, method, **params):
        return self._send(method, context=self.context, **params)

    def evaluate(self, expression):
        target = {"context": self.context}
        reply = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"].get("value")

    def navigate(self, url):
        self._load("browsingContext.navigate", url=url)

    def reload(self):
        self._load("browsingContext.reload")

    def _load(self, method, **params):
        """Firefox's own wait never ends if the page rewrites its address while it is loading."""
        self.evaluate("window.isOld = true; onpopstate = () => { window.isOld = false }; null")
        self._tell(method, wait="none", **params)
        end = time.monotonic() + TIMEOUT
        while True:
            with suppress(AssertionError):  # the old document went while it was being asked
                if self.evaluate("!window.isOld && document.readyState === 'complete'"):
                    return
            assert time.monotonic() < end, f"{method} did not end"
            time.sleep(0.02)

    def _act(self, device, *actions):
        self._tell(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )

    def click_at(self, x, y):
        self.drag((x, y))

    def drag(self, *points):
        first, *others = ({"type": "pointerMove", "x": x, "y": y} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", first, down, *others, up)

    def send_key(self, key):
        self._act(
            "key", *({"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp"))
        )

    def resize(self, width, height):
        self._tell("browsingContext.setViewport", viewport={"width": width, "height": height})

    def screenshot(self):
        return base64.b64decode(self._tell("browsingContext.captureScreenshot")["data"])

    def pdf(self):
        reply = self._tell(
            "browsingContext.print", page={"width": 21, "height": 29.7}, background=True
        )
        return base64.b64decode(reply["data"])


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"no {names[0]} on PATH"
    )


@contextmanager
def chromium(folder):
    api = pytest.importorskip("playwright.sync_api")
    path = _program("chromium", "chromium-browser")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield Chromium(browser.new_page(), folder)
        browser.close()


@contextmanager
def firefox(folder):
    client = pytest.importorskip("websockets.sync.client")
    path, profile = _program("firefox-esr", "firefox"), folder / "profile"
    profile.mkdir()
    preferences = FIREFOX_PREFERENCES | {"browser.download.dir": str(folder)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([path, *flags, "about:blank"], **quiet)
    try:
        server, end = profile / "WebDriverBiDiServer.json", time.monotonic() + TIMEOUT
        while not (server.exists() and server.read_text().rstrip().endswith("}")):
            assert process.poll() is None, "Firefox stopped"
            assert time.monotonic() < end, "Firefox did not start"
            time.sleep(0.1)
        address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(server.read_text()))
        with client.connect(address, proxy=None, max_size=None, open_timeout=TIMEOUT) as socket:
            yield Firefox(socket, folder)
    finally:
        process.terminate()
        process.wait(TIMEOUT)
