"""A scratch folder, a network and a process tree that last exactly as long as one match."""

from __future__ import annotations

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

from harray.errors import HarrayError

NO_NAMESPACES = "HARRAY_NO_NAMESPACES"

_WARDEN = str(Path(__file__).with_name("warden.py"))
_OUTPUT_ENDS = 1500
# Teams are other people's programs, and have no use for the cluster's or the storage's keys.
_PRIVATE_PREFIXES = ("RAY_", "AWS_")


class Sandbox:
    """Programs started here end with `close`, or with this process, whichever comes first."""

    def __init__(self) -> None:
        self.statuses: dict[str, int] = {}
        self.cpu_seconds = 0.0
        self._errors: dict[str, str] = {}
        self._outputs: set[str] = set()
        self.isolated = sys.platform == "linux" and not os.environ.get(NO_NAMESPACES)
        if not self._open() and self.isolated:
            self.isolated = False
            self._open()
        if not self._group:
            raise HarrayError("the process that supervises a match did not start")

    def _open(self) -> bool:
        self.folder = Path(tempfile.mkdtemp(prefix="harray-match-"))
        self._group, self._unread = 0, b""
        mode = "isolated" if self.isolated else "shared"
        self._warden = subprocess.Popen(
            [sys.executable, "-I", "-S", _WARDEN, str(self.folder), mode],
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
        self, name: str, command: Sequence[str], folder: Path | str, libraries: Sequence[Path] = ()
    ) -> None:
        """Start a program. Its exit status appears in `statuses[name]`."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_PRIVATE_PREFIXES)}
        environment |= library_environment(libraries)
        environment |= {"RCSS_CONF_DIR": str(self.folder / "settings"), "TMPDIR": str(self.folder)}
        order = {
            "name": name,
            "command": list(command),
            "folder": str(folder),
            "environment": environment,
            "output": str(self.output_path(name)),
        }
        self._outputs.add(name)
        assert self._warden.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # `listen` reports a warden that is gone
            self._warden.stdin.write(json.dumps(order).encode() + b"\n")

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
