"""Keeping a private Ray on this machine. Ray has no options for that, so this module, and no
other, reaches into its internals."""

import contextlib
import importlib
import logging
import secrets
from collections.abc import Iterator
from functools import partial
from typing import Any

from harray.errors import HarrayError
from harray.runtime.environment import variables

# tests/runtime/test_session.py has traced every address that these releases then use.
_OLDEST, _NEWEST = (2, 58), (2, 61)


def _refusal(cause: str) -> HarrayError:
    releases = "{}.{} to {}.{}".format(*_OLDEST, *_NEWEST)
    return HarrayError(
        f"harray cannot keep this Ray on loopback ({cause}), so it will not start one; install "
        f"Ray {releases}, or give --address"
    )


def _internal(module: str, *names: str) -> Any:
    try:
        found = importlib.import_module(f"ray.{module}")
        for name in names:
            found = getattr(found, name)
    except (ImportError, AttributeError) as error:
        raise _refusal(f"it has no {'.'.join([module, *names])}") from error
    return found


@contextlib.contextmanager
def _replaced(value: Any, module: str, *names: str) -> Iterator[None]:
    original, owner = _internal(module, *names), _internal(module, *names[:-1])
    setattr(owner, names[-1], value)
    try:
        yield
    finally:
        setattr(owner, names[-1], original)


def _start_no_api_server(node: Any, **options: object) -> None:
    node._webui_url = ""


def _log_event(event: dict[str, Any], **options: object) -> None:
    logging.getLogger("ray").error("%s", "\n".join(event["lines"]))


def container_cpus() -> int:
    """The machine's CPUs, or its container's share of them."""
    return max(1, int(_internal("_private.utils", "get_num_cpus")(True)))


@contextlib.contextmanager
def quiet_ray() -> Iterator[None]:
    """A Ray that is started in this block listens on loopback and calls nothing outside."""
    import ray

    if not _OLDEST <= tuple(map(int, ray.__version__.split(".")[:2])) <= _NEWEST:
        raise _refusal(f"it is {ray.__version__}")
    settings = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # the one switch that binds to loopback
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # else Ray stores one in the user's home
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        # The raylet often asks for its object store too early, and would then sleep for a second.
        "RAY_raylet_client_connect_timeout_milliseconds": "20",
        "RAY_raylet_client_num_connect_attempts": "500",
        # Ray would end the workers that idle for a second beside Tune's actors, and their
        # successors would spend seconds on imports.
        "RAY_idle_worker_killing_time_threshold_ms": "60000",
    }
    tokens = _internal("_raylet", "AuthenticationTokenLoader").instance()
    # Ray reads its variables at import, and in 2.58 `ray.init` does not read them again in time.
    read_variables = partial(_internal("_raylet", "Config").initialize, "")
    with (
        contextlib.ExitStack() as afterwards,
        variables(settings),
        _replaced(False, "_private.ray_constants", "ENABLE_RAY_CLUSTER"),
        # The API server asks cloud metadata addresses whatever the settings say.
        _replaced(_start_no_api_server, "_private.node", "Node", "start_api_server"),
        # One node needs no autoscaler, and workers' output is not relayed. Both poll all the time.
        _replaced(lambda node: None, "_private.node", "Node", "start_monitor"),
        _replaced(lambda node: None, "_private.node", "Node", "start_log_monitor"),
        _replaced(_log_event, "_private.worker", "print_to_stdstream"),
    ):
        for refresh in (read_variables, tokens.reset_cache):
            refresh()
            afterwards.callback(refresh)
        yield
