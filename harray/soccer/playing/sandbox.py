"""A scratch folder, a network and a process tree that last exactly as long as one match."""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import psutil

from harray.errors import HarrayError, InputError
from harray.soccer.logs.growing import SCRATCH_PREFIX

NO_NAMESPACES = "HARRAY_NO_NAMESPACES"
# A match's network: its own, the machine's loopback device alone, or all of the machine's.
PRIVATE, LOOPBACK, OPEN = "private", "loopback", "open"
ALLOW_NAMESPACES = (
    "on Ubuntu, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` allows user "
    "namespaces, and in Docker, `--security-opt seccomp=unconfined`"
)

_WARDEN = str(Path(__file__).with_name("warden"))
_OUTPUT_ENDS = 1500
# Teams are other people's programs, and have no use for the cluster's or the storage's keys.
_PRIVATE_PREFIXES = ("RAY_", "AWS_")


class Sandbox:
    """Programs started here end with `close`, or with this process, whichever comes first."""

    def __init__(self, open_ports: bool = False) -> None:
        self.statuses: dict[str, int] = {}
        self.cpu_seconds = 0.0
        self._errors: dict[str, str] = {}
        self._outputs: set[str] = set()
        networks = [PRIVATE, LOOPBACK] if sys.platform == "linux" else []
        if os.environ.get(NO_NAMESPACES):
            networks = networks[1:]
        if any(map(self._open, networks)):
            return
        if not open_ports:
            raise InputError(
                "this system cannot keep other machines from reaching a match; pass --open-ports "
                f"if you trust its network ({ALLOW_NAMESPACES})"
            )
        if not self._open(OPEN):
            raise HarrayError("the process that supervises a match did not start")

    @property
    def isolated(self) -> bool:
        return self.network == PRIVATE

    def _open(self, network: str) -> bool:
        self.folder = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX))
        self.network, self._group, self._unread = network, 0, b""
        self._warden = subprocess.Popen(
            [sys.executable, "-I", "-S", _WARDEN, str(self.folder), network],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        while not self._group and self.listen(None):
            pass
        if not self._group:
            self.close()
        return bool(self._group)

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(
        self,
        name: str,
        command: Sequence[str],
        folder: Path | str,
        libraries: Sequence[Path] = (),
        stand_ins: Sequence[tuple[str, str, bool]] = (),
    ) -> None:
        """Start a program. Its exit status appears in `statuses[name]`.

        With namespaces, it finds each copy in `stand_ins` at the original's path too.
        """
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_PRIVATE_PREFIXES)}
        environment |= library_environment(libraries)
        environment |= {"RCSS_CONF_DIR": str(self.folder / "settings"), "TMPDIR": str(self.folder)}
        order = {
            "name": name,
            "command": list(command),
            "folder": str(folder),
            "environment": environment,
            "stand_ins": stand_ins if self.isolated else [],
            "output": str(self.output_path(name)),
        }
        self._outputs.add(name)
        assert self._warden.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # `listen` reports a warden that is gone
            self._warden.stdin.write(json.dumps(order).encode() + b"\n")

    def start_sparring_team(self, port: int, name: str) -> None:
        script = os.path.join(_WARDEN, "sparring.py")
        self.start("right", [sys.executable, "-I", "-S", script, str(port), name], self.folder)

    def cpu_seconds_so_far(self) -> float:
        """Of the programs that are running now."""
        total = 0.0
        for process in psutil.Process(self._warden.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += sum(process.cpu_times()[:2])
        return total

    def listen(self, seconds: float | None) -> bool:
        """Wait until a program ends, for `seconds` at most. False if the sandbox is gone."""
        assert self._warden.stdout is not None
        if not select.select([self._warden.stdout], [], [], seconds)[0]:
            return True
        received = self._warden.stdout.read(1 << 16)
        *lines, self._unread = (self._unread + received).split(b"\n")
        for event in map(json.loads, lines):
            if "ready" in event:
                self._group = event["ready"]
            elif "cpu_seconds" in event:
                self.cpu_seconds, self._group = event["cpu_seconds"], 0
            else:
                self.statuses[event["name"]] = event["status"]
                if "error" in event:
                    self._errors[event["name"]] = event["error"]
        return bool(received)

    def output_path(self, name: str) -> Path:
        return self.folder / f"{name}.out"

    def output(self, name: str) -> str:
        """The start and the end of what a program printed."""
        content = b""
        with contextlib.suppress(OSError), self.output_path(name).open("rb") as file:
            content = file.read(_OUTPUT_ENDS)
            if file.seek(max(len(content), file.seek(0, os.SEEK_END) - _OUTPUT_ENDS)) > len(
                content
            ):
                content += b"\n[...]\n"
            content += file.read(_OUTPUT_ENDS)
        return content.decode(errors="replace") + self._errors.get(name, "")

    def outputs(self) -> dict[str, str]:
        return {name: self.output(name) for name in sorted(self._outputs)}

    def close(self) -> None:
        assert self._warden.stdin is not None and self._warden.stdout is not None
        self._warden.stdin.close()
        while self.listen(None):
            pass
        if self._group and not self.isolated:  # the warden was killed before it could clear up
            with contextlib.suppress(OSError):
                os.killpg(self._group, signal.SIGKILL)
        self._warden.stdout.close()
        self._warden.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


def library_environment(folders: Sequence[Path]) -> dict[str, str]:
    """The variable that adds `folders` to the search for shared libraries."""
    name = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
    paths = [*map(str, folders), *filter(None, [os.environ.get(name)])]
    return {name: os.pathsep.join(paths)} if paths else {}
