import html
import json
import os
import re
import shutil
import subprocess

import pytest


def seen_in_browser(page, script, folder):
    """Runs `script` after the page's own, and returns the JSON that it leaves as the body."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")
    (folder / "page.html").write_text(page.replace("</body>", script + "</body>"))
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'profile'}"),
        *("--virtual-time-budget=2000", "--dump-dom", *["--no-sandbox"] * (os.geteuid() == 0)),
    ]
    command = [browser, *flags, (folder / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
