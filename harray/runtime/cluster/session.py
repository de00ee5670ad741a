"""Connecting to a cluster, or starting a private Ray that stays on this machine."""

import contextlib
import logging
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextvars import ContextVar

import psutil

from harray.errors import InputError
from harray.runtime.cluster.quiet_ray import container_cpus, quiet_ray
from harray.runtime.cluster.ray_log import log_folder, loggers_to_file, native_output_to_file

_AGENT = re.compile(r"^ray::\w+Agent|/dashboard/agent\.py|/agent/main\.py")
_private = threading.Event()
_keeper: ContextVar[contextlib.ExitStack | None] = ContextVar("keeper", default=None)


@contextlib.contextmanager
def connect(address: str | None = None) -> Iterator[None]:
    """Run the block on Ray: the one in use, else `address`, `RAY_ADDRESS`, or a private one.

    A private Ray listens on loopback only, calls nothing outside, writes nothing into the
    user's home, and stops at the end of the block. Its logs are kept only after a failure.
    """
    with contextlib.ExitStack() as own:
        (_keeper.get() or own).enter_context(_connected(address))
        yield


@contextlib.contextmanager
def one_connection() -> Iterator[None]:
    """If a step of the block connects, the later steps find Ray running."""
    with contextlib.ExitStack() as stack:
        stack.callback(_keeper.reset, _keeper.set(stack))
        yield


@contextlib.contextmanager
def _connected(address: str | None) -> Iterator[None]:
    import ray

    with log_folder() as folder:
        if ray.is_initialized():
            yield
            return
        address = address or os.environ.get("RAY_ADDRESS") or "local"
        session = _private_ray(folder) if address == "local" else _cluster(address)
        with session, loggers_to_file(), native_output_to_file():
            yield


def require_ray() -> None:
    """For a Dataset, which outlives a call. Ray Data would start a Ray that is not private."""
    import ray

    if not ray.is_initialized():
        raise InputError("this needs a running Ray; use it inside `with harray.connect():`")


def is_private() -> bool:
    """Whether the Ray in use is one that `connect` started."""
    return _private.is_set()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[None]:
    import ray
    from ray.exceptions import AuthenticationError

    if "://" in address:
        raise InputError(
            f"{address} is not a head node's HOST:PORT; run the command on the cluster with "
            "`ray job submit`, or on a node with --address auto"
        )
    with contextlib.ExitStack() as stack:
        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except AuthenticationError as error:
            raise InputError(f"Ray at {address} wants its token; set RAY_AUTH_TOKEN") from error
        except (ConnectionError, ValueError) as error:
            problem = f"no Ray answers at {address}; check --address and RAY_ADDRESS"
            raise InputError(problem) from error
        yield


@contextlib.contextmanager
def _private_ray(folder: str) -> Iterator[None]:
    import ray

    with quiet_ray(), contextlib.ExitStack() as stack:
        cpus = container_cpus()
        if sys.platform == "linux":  # Ray heeds neither `taskset` nor Slurm
            cpus = min(cpus, len(os.sched_getaffinity(0)))
        stack.callback(_private.clear)
        stack.callback(ray.shutdown)
        _private.set()
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _temp_dir=f"{folder}/ray",  # one step down, since Ray opens its folder to everyone
        )
        with _agents_end_with_this_process(folder):
            yield


@contextlib.contextmanager
def _agents_end_with_this_process(folder: str) -> Iterator[None]:
    """If this process is killed, Ray's two agents spend a minute trying to tell it so."""
    agents = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            is_agent = _AGENT.search(" ".join(process.cmdline()[:3]))
            if is_agent and any(folder in word for word in process.parent().cmdline()):
                agents.append(str(process.pid))
    command = ["sh", "-c", 'read -r _; kill -9 "$@"', "sh", *agents]  # `read` ends with the pipe
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()
