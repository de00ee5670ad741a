import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

HARRAY = [sys.executable, "-m", "harray"]
ROOT = Path(__file__).parents[1]


def external(variable, what):
    """The path in an environment variable, or a skip that says what it should name."""
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {what}")
    return Path(os.environ[variable])


def require_namespaces():
    command = ["unshare", "--user", "--map-root-user", "--net", "ip", "link", "set", "lo", "up"]
    try:
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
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
