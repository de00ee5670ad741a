"""A Ray cluster of hosts that share neither an address nor a data folder, with no route out.

Each host has its own network, mount and process namespaces, and hangs on a bridge in one more
namespace, where the S3 server runs. All of them end when the test's process does.
"""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import ROOT, require_namespaces, wait_for

SWITCH, HEAD = "10.77.0.254", "10.77.0.1"
RAY = str(Path(sys.executable).with_name("ray"))
_OWN_PROCESSES = ["--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
# As process 1, the shell reaps orphans, and takes every other process with it.
_HOLD = ["sh", "-c", "ip link set lo up && echo ready && cat"]
_IMPORTS = """import json
from pathlib import Path
from harray.runtime.storage.locations import Location as L
from harray.soccer.logs.store import MatchStore
from tests.support import wait_for
read_json = lambda where: json.loads(L.of(where).read_bytes())"""


class Host:
    def __init__(self, command, environment):
        self._holder = subprocess.Popen(
            [*command, "--net", *_OWN_PROCESSES, *_HOLD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"ready\n"
        self.pid, self.environment, self._started = self._holder.pid, environment, []

    def enter(self, *command):
        spaces = ["--user", "--net", "--mount", f"--pid=/proc/{self.pid}/ns/pid_for_children"]
        return [
            "nsenter",
            f"--target={self.pid}",
            *spaces,
            "--preserve-credentials",
            f"--wd={ROOT}",
            *map(str, command),
        ]

    def start(self, *command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        self._started.append(
            subprocess.Popen(self.enter(*command), env=self.environment, text=True, **options)
        )
        return self._started[-1]

    def run(self, *command, status=0):
        return finish(self.start(*command), status)

    def kill(self):
        if self._holder.returncode is None:
            self._holder.communicate()
        for process in self._started:
            process.wait()


def finish(process, status=0):
    printed, _ = process.communicate(timeout=900)
    assert status is None or process.returncode == status, printed
    return printed


@contextlib.contextmanager
def new_lab(folder):
    require_namespaces()
    with contextlib.closing(Lab(folder)) as lab:
        yield lab


class Lab:
    def __init__(self, folder):
        self.private = Path(tempfile.mkdtemp(prefix="h"))  # short, since Ray's sockets lie in it
        (home := folder / "home").mkdir()
        (home / "ray_bootstrap_config.yaml").write_text("{}")  # else Ray asks metadata addresses
        self._environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "AWS_"))
        } | {
            "HOME": str(home),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_TMPDIR": str(self.private),
            "RAY_health_check_period_ms": "1000",
            "RAY_health_check_timeout_ms": "2000",
            "TMPDIR": str(self.private),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "lab",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{SWITCH}:8333",
        }
        self.folder, self.hosts = folder, []
        self.switch = Host(["unshare", "--user", "--map-root-user"], self._environment)
        self.switch.run(
            "sh",
            "-c",
            f"ip link add lab type bridge && ip addr add {SWITCH}/24 dev lab && ip link set lab up",
        )

    def close(self):
        for host in [*self.hosts, self.switch]:
            host.kill()
        shutil.rmtree(self.private)

    def add_host(self):
        within = ["nsenter", f"--target={self.switch.pid}", "--user", "--preserve-credentials"]
        self.hosts.append(host := Host([*within, "unshare"], self._environment))
        host.address, cable = f"10.77.0.{len(self.hosts)}", f"cable{len(self.hosts)}"
        link = f"ip link add {cable} master lab up type veth peer name eth0 netns {host.pid}"
        subprocess.run([*within, "--net", *link.split()], check=True)
        own = f"mount -t tmpfs none {self.private} && mount -t tmpfs none /dev/shm"
        host.run(
            "sh", "-c", f"{own} && ip addr add {host.address}/24 dev eth0 && ip link set eth0 up"
        )
        assert not host.run("ip", "route", "show", "default")
        return host

    def start_node(self, *options):
        host = self.add_host()
        memory = "--object-store-memory=200000000"
        host.run(RAY, "start", f"--node-ip-address={host.address}", memory, *options)
        return host

    def start_head(self):
        self.head = self.start_node("--head", "--num-cpus=0", "--disable-usage-stats")

    def start_worker(self, cpus=1):
        return self.start_node(f"--address={HEAD}:6379", f"--num-cpus={cpus}")

    def start_storage(self):
        """A bucket on a real S3 server; without SeaweedFS, a folder that every host sees."""
        if not shutil.which("weed"):
            return str(self.folder / "shared")
        keys = {"accessKey": "lab", "secretKey": self._environment["AWS_SECRET_ACCESS_KEY"]}
        user = {"name": "lab", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        options = [f"-dir={self.private}/s3", f"-ip={SWITCH}", f"-s3.config={self.folder}/s3.json"]
        self.switch.run(
            "sh", "-c", f"mount -t tmpfs none {self.private} && mkdir {self.private}/s3"
        )
        sizes = ["-master.volumeSizeLimitMB=256", "-volume.max=40", "-master.telemetry=false"]
        self.switch.start("weed", "server", "-s3", *options, *sizes, stdout=subprocess.DEVNULL)
        make = (
            "from pyarrow import fs; "
            "s3, bucket = fs.FileSystem.from_uri('s3://lab?allow_bucket_creation=true'); "
            "s3.create_dir(bucket); s3.open_output_stream('lab/x').close()"
        )

        def bucket_is_made():
            with contextlib.suppress(AssertionError):
                self.switch.run(sys.executable, "-c", make)
                return True

        wait_for(bucket_is_made)
        return "s3://lab"

    def submit(self, *command):
        """Start a job through `ray job submit`."""
        jobs = "--address=http://127.0.0.1:8265"
        return self.head.start(RAY, "job", "submit", jobs, "--", sys.executable, *command)

    def evaluate(self, expression):
        """The value of an expression on the head, which can reach the storage."""
        code = f"{_IMPORTS}\nprint(json.dumps({expression}))"
        return json.loads(self.head.run(sys.executable, "-c", code))

    def await_files(self, folder, count):
        self.evaluate(f"wait_for(lambda: len(L({folder!r}).names()) >= {count}, 600)")
