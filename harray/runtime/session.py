"""Connecting to a cluster, or starting a private Ray that stays on this machine."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import sys
from collections.abc import Iterator
from unittest import mock

from harray.errors import InputError


@contextlib.contextmanager
def connect(address: str | None = None) -> Iterator[None]:
    """Run the block on Ray: the one in use, else `address`, `RAY_ADDRESS`, or a private one.

    A private Ray listens on loopback only, calls nothing outside, writes nothing into the
    user's home, and stops at the end of the block.
    """
    import ray

    if ray.is_initialized():
        yield
        return
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with contextlib.ExitStack() as stack:
        if address == "local":
            stack.enter_context(_private_settings())
        stack.callback(ray.shutdown)
        _initialise(address)
        stack.enter_context(_chatter_to_file())
        stack.enter_context(_native_chatter_to_file())
        yield


def _initialise(address: str) -> None:
    import ray
    from ray.exceptions import AuthenticationError

    if "://" in address:
        raise InputError(
            f"{address} is not a head node's HOST:PORT; run the command on the cluster with "
            "`ray job submit`, or on a node with --address auto"
        )
    options = {"include_dashboard": False} if address == "local" else {}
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
    # use for it. `patch.object` raises if Ray renames either name, so this cannot lapse unseen.
    with (
        mock.patch.dict(os.environ, environment),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(node.Node, "start_api_server", _start_nothing),
    ):
        tokens.reset_cache()
        try:
            yield
        finally:
            tokens.reset_cache()


def _start_nothing(node: object, **options: object) -> None:
    node._webui_url = ""  # type: ignore[attr-defined]


def log_path() -> str:
    """The file that receives Ray's own messages."""
    from ray._private import worker

    return os.path.join(worker._global_node.get_logs_dir_path(), f"harray-{os.getpid()}.log")


@contextlib.contextmanager
def _chatter_to_file() -> Iterator[None]:
    # Ray's libraries give their loggers console handlers when they are first imported, which
    # may be later. A filter on each console would miss those, so the loggers' records are
    # diverted where they all pass.
    handler = logging.FileHandler(log_path(), delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    call_handlers = logging.Logger.callHandlers

    def divert(logger: logging.Logger, record: logging.LogRecord) -> None:
        if record.name.partition(".")[0] == "ray":
            handler.handle(record)
        else:
            call_handlers(logger, record)

    with contextlib.closing(handler), mock.patch.object(logging.Logger, "callHandlers", divert):
        yield


@contextlib.contextmanager
def _native_chatter_to_file() -> Iterator[None]:
    """Ray's C++ core writes straight to descriptor 2, so Python's stderr moves to a copy of it."""
    with contextlib.ExitStack() as stack:
        console = stack.enter_context(open(os.dup(2), "w", buffering=1, errors="backslashreplace"))
        if sys.stderr is sys.__stderr__:
            stack.enter_context(contextlib.redirect_stderr(console))
        stack.callback(os.dup2, console.fileno(), 2)
        with open(log_path(), "ab") as log:
            os.dup2(log.fileno(), 2)
        yield
