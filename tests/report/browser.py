"""Chromium, offline, driven through its debugging pipe as a user would drive it."""

import base64
import contextlib
import itertools
import json
import os
import shutil
import subprocess
import time

import pytest

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *["--no-sandbox"] * (os.geteuid() == 0),
)
_KEY_CODES = {"Tab": 9, "Enter": 13, " ": 32, "ArrowLeft": 37, "ArrowRight": 39, "ArrowDown": 40}
_SHIFT = 8


@contextlib.contextmanager
def new_browser(folder):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    # It reads orders from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", program, *_FLAGS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, f"--user-data-dir={folder}/profile"], **pipes) as process:
        browser = Browser(process, folder)
        try:
            yield browser
        finally:
            process.terminate()


class Browser:
    def __init__(self, process, folder):
        self._process, self._folder, self._numbers = process, folder, itertools.count(1)
        self._unread, self._session, self.faults = b"", {}, []
        target = self._ask("Target.createTarget", url="about:blank")
        self._session = self._ask("Target.attachToTarget", flatten=True, **target)
        for part in ("Runtime", "Log", "Network"):
            self._ask(f"{part}.enable")

    def _ask(self, method, **parameters):
        number = next(self._numbers)
        order = {"id": number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(order).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._message()).get("id") != number:
            event, details = message.get("method"), message.get("params", {})
            asks_elsewhere = event == "Network.requestWillBeSent" and details["request"]["url"][
                :5
            ] not in ("file:", "data:")
            if asks_elsewhere or event in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.faults.append(details)
        return message["result"]

    def _message(self):
        while b"\0" not in self._unread:
            received = self._process.stdout.read1(1 << 20)
            assert received, "the browser ended"
            self._unread += received
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, page, size=(1366, 657), theme="light"):
        """`page` is a page's text, or an address."""
        if page.startswith("<"):
            (file := self._folder / f"{next(self._numbers)}.html").write_text(page)
            page = file.as_uri()
        self._ask("Page.navigate", url="about:blank")
        self.wait_for("location.href === 'about:blank'")
        self._ask(
            "Emulation.setDeviceMetricsOverride",
            width=size[0],
            height=size[1],
            deviceScaleFactor=1,
            mobile=False,
        )
        self._ask(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": theme}],
        )
        self.faults.clear()
        self._ask("Page.navigate", url=page)
        self.wait_for("location.protocol === 'file:' && document.readyState === 'complete'")

    def value(self, script):
        answer = self._ask("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, script):
        deadline = time.monotonic() + 60
        while not (found := self.value(script)):
            assert time.monotonic() < deadline, f"waited in vain for {script}"
            time.sleep(0.02)
        return found

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).innerText")

    def press(self, *keys, shift=False):
        for key in keys:
            code = _KEY_CODES.get(key) or ord(key.upper())
            about = {"key": key, "windowsVirtualKeyCode": code, "modifiers": _SHIFT * shift}
            typed = "\r" if key == "Enter" else key if len(key) == 1 else ""
            self._ask("Input.dispatchKeyEvent", type="keyDown", text=typed, **about)
            self._ask("Input.dispatchKeyEvent", type="keyUp", **about)

    def tab_to(self, selector):
        for _ in range(40):
            self.press("Tab")
            if self.value(f"document.activeElement.matches({selector!r})"):
                return
        raise AssertionError(f"the keyboard does not reach {selector}")

    def click(self, selector):
        x, y = self.value(
            f"""(each => {{
                each.scrollIntoView({{ block: "nearest" }});
                const box = each.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})(document.querySelector({selector!r}))"""
        )
        for kind in ("mousePressed", "mouseReleased"):
            self._ask("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def picture(self):
        return base64.b64decode(self._ask("Page.captureScreenshot")["data"])
