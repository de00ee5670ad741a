import os
import re
import shutil
import subprocess

import pytest

from tests.support import HARRAY, require_namespaces

ADDRESS = re.compile(r'inet_addr\("([^"]*)"|inet_pton\(AF_INET6, "([^"]*)"')


def test_a_private_ray_uses_only_loopback_and_leaves_home_alone(tmp_path):
    require_namespaces()
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    (home := tmp_path / "home").mkdir()
    # The trace follows every child to its end, so it also shows that none is left running.
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto", "-o", "trace"]
    isolated = ["unshare", "-Urn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = [*isolated, *trace, *HARRAY, "skeleton", "synth", "-o", "clips", "--clips", "3"]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"HOME": str(home)},
        capture_output=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    addresses = {a or b for a, b in ADDRESS.findall((tmp_path / "trace").read_text())}
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not list(home.iterdir())
    assert all(line.startswith(b"Writing") for line in done.stderr.splitlines())
