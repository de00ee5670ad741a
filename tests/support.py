import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

HARRAY = [sys.executable, "-m", "harray"]
ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests" / "stored"

full = pytest.mark.skipif(not os.environ.get("HARRAY_LONG_TESTS"), reason="in `make long-test`")


def external(variable, what):
    """The path in an environment variable, or a skip that says what it should name."""
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {what}")
    return Path(os.environ[variable])


def require_namespaces():
    command = ["unshare", "--user", "--map-root-user", "--net", "ip", "link", "set", "lo", "up"]
    try:
        subprocess.run(command, check=True, capture_output=True)
    except OSError, subprocess.CalledProcessError:
        pytest.skip("needs Linux user and network namespaces, and the ip command")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def processes_from(folder):
    """The live processes whose command line mentions a test's own folder."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if any(str(folder) in word for word in process.info["cmdline"] or ())
    ]


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def zeroed(content, start, end=None):
    end = len(content) if end is None else end
    return content[:start] + bytes(end - start) + content[end:]


def without_privileges(*command):
    """The command as a user who owns the test's files, and has none of root's rights."""
    require_namespaces()
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    return ["unshare", "--user", "--map-root-user", *drop, *map(str, command)]
