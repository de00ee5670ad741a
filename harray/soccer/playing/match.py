"""Playing one match on a real server."""

import contextlib
import errno
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.growing import announce
from harray.soccer.playing.failures import MatchFailed
from harray.soccer.playing.ports import STANDARD_PORTS, reserve_ports
from harray.soccer.playing.runner import Runner
from harray.soccer.playing.sandbox import Sandbox
from harray.soccer.playing.setup import MatchSetup

_FULL_DISK_BYTES = 1 << 20


@dataclass(frozen=True)
class PlayedMatch:
    text: bytes
    commands: bytes  # the .rcl file, if the options ask for one
    log: GameLog
    coached: tuple[bool, ...]  # left, right
    cpu_seconds: float
    isolated: bool


def play_match(
    setup: MatchSetup,
    player_seed: int,
    on_kick_off: Callable[[], None] = lambda: None,
    on_nearly_over: Callable[[], None] = lambda: None,
) -> PlayedMatch:
    """Play to full time, or raise `MatchFailed`.

    `on_nearly_over` is called once the time left is as short as this match took to start.
    """
    with supervised(setup) as runner:
        runner.start_server(player_seed)
        if setup.campaign_match:
            announce(runner.log, *setup.campaign_match)
        runner.start_team(0)
        runner.start_team(1)
        runner.follow(on_kick_off, on_nearly_over)
        text, log = runner.verified_log()
        commands, coached = runner.text_log(), runner.coached()
    sandbox = runner.sandbox
    return PlayedMatch(text, commands, log, coached, sandbox.cpu_seconds, sandbox.isolated)


def try_server(setup: MatchSetup) -> tuple[str, str]:
    """The server's first line and the kind of network that it had, or `MatchFailed`."""
    with supervised(setup) as runner:
        runner.start_server(player_seed=0)
        return runner.sandbox.output("server").partition("\n")[0], runner.sandbox.network


@contextlib.contextmanager
def supervised(setup: MatchSetup) -> Iterator[Runner]:
    with contextlib.ExitStack() as reservation, Sandbox(setup.open_ports) as sandbox:
        fixed = any("{port}" not in team.form.template for team in setup.teams)
        ports = STANDARD_PORTS if sandbox.isolated else reserve_ports(fixed, reservation)
        try:
            yield Runner(setup, sandbox, ports)
        except MatchFailed as failure:
            # The server goes on without a word when it cannot write its log.
            if shutil.disk_usage(sandbox.folder.parent).free < _FULL_DISK_BYTES:
                full = str(sandbox.folder.parent)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), full) from failure
            failure.outputs = sandbox.outputs()
            raise
