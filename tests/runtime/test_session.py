import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harray.soccer.rating.models import SAMPLE_MATCHES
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


INSIDE = """
import os, ray, harray
from harray.runtime.cluster.tasks import map_tasks
with harray.connect():
    session = ray._private.worker._global_node.get_session_dir_path()
    folder = os.path.dirname(os.path.dirname(session))
    print(ray.cluster_resources()["CPU"], oct(os.stat(folder).st_mode & 0o777), folder)
    map_tasks(lambda divisor: 1 / divisor, [int(os.environ["DIVISOR"])], "Dividing")
"""


def inside(*prefix, **environment):
    command = [*prefix, sys.executable, "-c", INSIDE]
    environment = os.environ | {"DIVISOR": "1"} | environment
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    return done, *done.stdout.split()


def test_a_private_ray_heeds_taskset_and_starts_under_a_long_tmpdir(tmp_path):
    (long := tmp_path / ("scratch" * 8)).mkdir()
    one_cpu = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    done, cpus, *_ = inside(*one_cpu, TMPDIR=str(long))
    assert (done.returncode, cpus) == (0, "1.0")


@pytest.mark.parametrize("fails", [False, True])
def test_its_folder_is_private_and_stays_only_after_a_failure(fails):
    with tempfile.TemporaryDirectory(prefix="", dir="/tmp") as short:
        done, _, mode, folder = inside(TMPDIR=short, DIVISOR="0" if fails else "1")
        assert mode == "0o700" and folder.startswith(short)
        assert bool(os.listdir(short)) == fails
        if fails:
            assert "ZeroDivisionError" in Path(done.stderr.split()[-1]).read_text()


@pytest.mark.parametrize("change", ["ray.__version__ = '3.0.0'", "del node.Node.start_api_server"])
def test_a_ray_that_cannot_be_kept_quiet_is_not_started(change):
    require_namespaces()
    program = (
        f"import harray, ray; from ray._private import node; {change}\nwith harray.connect(): pass"
    )
    done = subprocess.run(["unshare", "-Urn", sys.executable, "-c", program], capture_output=True)
    assert b"cannot keep this Ray on loopback" in done.stderr.splitlines()[-1]


def test_a_dataset_does_not_start_a_ray_of_its_own():
    require_namespaces()
    program = f"import harray; harray.soccer.read_dataset({str(SAMPLE_MATCHES)!r})"
    done = subprocess.run(["unshare", "-Urn", sys.executable, "-c", program], capture_output=True)
    assert b"with harray.connect()" in done.stderr.splitlines()[-1]
