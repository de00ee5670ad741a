"""The process that owns a match's programs and ends them all when its stdin closes.

A pipe closes however its writer ends, SIGKILL included. This folder runs as a script, on the
standard library alone. It reads one JSON order a line, and writes one JSON event a line.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
from functools import partial
from typing import Any

import loopback
import namespaces

_PR_SET_CHILD_SUBREAPER = 36


def _tell(**event: Any) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(event).encode() + b"\n")


def _start(order: dict[str, Any], running: dict[int, tuple[str, Any]], scratch: str) -> None:
    mount = partial(namespaces.show_instead, order["stand_ins"], scratch)
    try:
        with open(order["output"], "ab") as output:
            process = subprocess.Popen(
                order["command"],
                cwd=order["folder"],
                env=order["environment"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=mount if order["stand_ins"] else None,
            )
        running[process.pid] = (order["name"], process)
    except OSError as error:
        _tell(name=order["name"], status=127, error=str(error))


def _serve(scratch: str) -> None:
    wake_reader, wake_writer = os.pipe()
    os.set_blocking(wake_writer, False)
    signal.set_wakeup_fd(wake_writer)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # a script's `kill 0` must not end the warden
    running: dict[int, tuple[str, Any]] = {}
    unread = b""
    _tell(ready=os.getpgrp())
    while True:
        readable, _, _ = select.select([0, wake_reader], [], [])
        if wake_reader in readable:
            os.read(wake_reader, 4096)
        if 0 in readable:
            received = os.read(0, 1 << 16)
            if not received:
                return
            *orders, unread = (unread + received).split(b"\n")
            for order in orders:
                _start(json.loads(order), running, scratch)
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in running:
                    name, process = running.pop(ended[0])
                    process.returncode = os.waitstatus_to_exitcode(ended[1])
                    _tell(name=name, status=process.returncode)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def _end_descendants(isolated: bool) -> None:
    """Orphans come to this process, so once it has no child, it has no descendant."""
    with contextlib.suppress(ChildProcessError):
        while True:
            # As process 1 of a new tree, -1 reaches that tree and nothing else.
            for pid in [-1] if isolated and os.getpid() == 1 else _children():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()


def main(scratch: str, network: str) -> None:
    isolated = network == "private"
    if isolated:
        namespaces.isolate()
    # Ray may kill a worker's direct children outright, so the work is done one step further down.
    if os.fork():
        os.close(0)
        os.wait()
        return
    os.setsid()
    if network == "loopback":
        loopback.confine()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # Two dozen programs wake each other every cycle. Letting each finish its turn halves
        # the context switches.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        _serve(scratch)
    finally:
        if sys.platform == "linux":
            _end_descendants(isolated)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        _tell(cpu_seconds=usage.ru_utime + usage.ru_stime)
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)  # all that other systems offer


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
