"""Connecting to a cluster, or starting a private Ray that stays on this machine."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.ray_log import KEEP_MARK, chatter_to_file

_AGENT = re.compile(r"^ray::\w+Agent|/dashboard/agent\.py|/agent/main\.py")
# A socket's path has at most 103 bytes on macOS, and Ray's names below the folder take up to 68.
_LONGEST_FOLDER = 35
_private_folders: list[str] = []


@contextlib.contextmanager
def connect(address: str | None = None) -> Iterator[None]:
    """Run the block on Ray: the one in use, else `address`, `RAY_ADDRESS`, or a private one.

    A private Ray listens on loopback only, calls nothing outside, writes nothing into the
    user's home, and stops at the end of the block. Its logs are kept only after a failure.
    """
    import ray

    if ray.is_initialized():
        yield
        return
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with contextlib.ExitStack() as stack:
        options = {}
        if address == "local":
            stack.enter_context(_private_settings())
            folder = stack.enter_context(_private_folder())
            options = {"include_dashboard": False, "num_cpus": _usable_cpus(), "_temp_dir": folder}
        stack.callback(ray.shutdown)
        _initialise(address, options)
        if address == "local":
            stack.enter_context(_agents_end_with_this_process())
        stack.enter_context(chatter_to_file())
        yield


def is_private() -> bool:
    """Whether the Ray in use is one that `connect` started."""
    return bool(_private_folders)


def _usable_cpus() -> int:
    """Ray counts a container's share of the CPUs, but not `taskset`'s or Slurm's."""
    from ray._private.utils import get_num_cpus

    counted = max(1, int(get_num_cpus(override_docker_cpu_warning=True)))
    return min(counted, len(os.sched_getaffinity(0))) if sys.platform == "linux" else counted


@contextlib.contextmanager
def _private_folder() -> Iterator[str]:
    """For Ray's sockets and logs. Only this user can read it."""
    private = tempfile.mkdtemp(prefix="harray-", dir=os.environ.get("RAY_TMPDIR"))
    if len(os.fsencode(f"{private}/ray")) > _LONGEST_FOLDER:
        os.rmdir(private)
        private = tempfile.mkdtemp(prefix="harray-", dir="/tmp")
    folder = f"{private}/ray"  # one step down, since Ray opens its own folder to everyone
    _private_folders.append(folder)
    unexpected_failure = False
    try:
        yield folder
    except Exception as error:
        unexpected_failure = not isinstance(error, HarrayError | OSError)
        raise
    finally:
        _private_folders.remove(folder)
        cited = os.path.exists(os.path.join(folder, "session_latest", "logs", KEEP_MARK))
        if not (unexpected_failure or cited):
            shutil.rmtree(private, ignore_errors=True)


def _initialise(address: str, options: dict[str, Any]) -> None:
    import ray
    from ray.exceptions import AuthenticationError

    if "://" in address:
        raise InputError(
            f"{address} is not a head node's HOST:PORT; run the command on the cluster with "
            "`ray job submit`, or on a node with --address auto"
        )
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    except AuthenticationError as error:
        raise InputError(f"Ray at {address} wants its token; set RAY_AUTH_TOKEN") from error
    except (ConnectionError, ValueError) as error:
        if address == "local":
            raise
        raise InputError(f"no Ray answers at {address}; check --address and RAY_ADDRESS") from error


@contextlib.contextmanager
def _private_settings() -> Iterator[None]:
    from ray._private import node, ray_constants
    from ray._raylet import AuthenticationTokenLoader

    environment = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # the one switch that binds to loopback
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # else Ray stores one in the user's home
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
    }
    tokens = AuthenticationTokenLoader.instance()
    # The API server asks cloud metadata addresses whatever the settings say, and harray has no
    # use for it. `patch.object` raises if Ray renames one, so this cannot lapse unseen.
    with (
        mock.patch.dict(os.environ, environment),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(node.Node, "start_api_server", _start_nothing),
        # One node needs no autoscaler, and workers' output is not relayed. Both poll all the time.
        mock.patch.object(node.Node, "start_monitor", lambda node: None),
        mock.patch.object(node.Node, "start_log_monitor", lambda node: None),
    ):
        tokens.reset_cache()
        try:
            yield
        finally:
            tokens.reset_cache()


def _start_nothing(node: object, **options: object) -> None:
    node._webui_url = ""  # type: ignore[attr-defined]


@contextlib.contextmanager
def _agents_end_with_this_process() -> Iterator[None]:
    """If this process is killed, Ray's two agents spend a minute trying to tell it so."""
    import psutil
    from ray._private import worker

    (raylet,) = worker._global_node.all_processes["raylet"]
    agents = []
    for child in psutil.Process(raylet.process.pid).children():
        with contextlib.suppress(psutil.Error):
            words = " ".join(child.cmdline()[:3])
            agents += [str(child.pid)] * bool(_AGENT.search(words))
    command = ["sh", "-c", 'read -r _; kill -9 "$@"', "sh", *agents]  # `read` ends with the pipe
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()
