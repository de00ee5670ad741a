"""Playing one match on a real server, and deciding whether it counts."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import re
import secrets
import shutil
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from harray.errors import HarrayError, InputError
from harray.soccer import server_options
from harray.soccer.gamelog import MAX_LOG_BYTES, SIDES, GameLog, parse_log
from harray.soccer.programs import Team, find_server, missing_library, server_libraries
from harray.soccer.sandbox import Sandbox
from harray.soccer.scan import TEAM_SIZE

SERVER_START, TEAM_START = "server did not start", "team did not start"
PORT_IN_USE = "port in use"
HOST = "127.0.0.1"

_STANDARD_PORTS = (6000, 6001, 6002)
_STARTING_POLL, _PLAYING_POLL = 0.02, 0.25
_AFTER_SCRIPT_FAILED = 3.0
_FULL_DISK_BYTES = 1 << 20
_CONNECTED = re.compile(rb"player \((\S+) (\d+)\) connected")
_CYCLE = re.compile(rb'\(show (\d+)|"show":\{"time":(\d+)')


@dataclass(frozen=True)
class MatchSetup:
    teams: tuple[Team, ...]  # left, right
    server: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    start_timeout: float = 20.0  # seconds in which no further player connects
    stall_timeout: float = 60.0  # seconds in which the log does not grow


@dataclass(frozen=True)
class PlayedMatch:
    text: bytes
    log: GameLog
    cpu_seconds: float
    isolated: bool


class MatchFailed(HarrayError):
    """A match that does not count: a `cause` to count by, and the programs' last `outputs`."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause, self.detail = cause, detail
        self.outputs: dict[str, str] = {}


def play_match(
    setup: MatchSetup,
    player_seed: int,
    on_kick_off: Callable[[], None] = lambda: None,
    on_nearly_over: Callable[[], None] = lambda: None,
) -> PlayedMatch:
    """Play to full time, or raise `MatchFailed`.

    `on_nearly_over` is called once the time left is as short as this match took to start.
    """
    with _supervised(setup) as runner:
        runner.start_server(player_seed)
        names = runner.start_team(0), runner.start_team(1)
        runner.follow(on_kick_off, on_nearly_over)
        text, log = runner.verified_log(names)
    return PlayedMatch(text, log, runner.sandbox.cpu_seconds, runner.sandbox.isolated)


def try_start(server: str | None, team: Team | None = None) -> tuple[str, bool]:
    """Start the server, and a team's players, or raise `MatchFailed`.

    Returns the server's first line and whether it had a network of its own.
    """
    with _supervised(MatchSetup((team,) if team else (), server)) as runner:
        runner.start_server(player_seed=0)
        if team:
            runner.start_team(0)
        return runner.sandbox.output("server").partition("\n")[0], runner.sandbox.isolated


@contextlib.contextmanager
def _supervised(setup: MatchSetup) -> Iterator[_Runner]:
    with contextlib.ExitStack() as reservation, Sandbox() as sandbox:
        fixed = any("{port}" not in team.template() for team in setup.teams)
        ports = _STANDARD_PORTS if sandbox.isolated else _reserve_ports(fixed, reservation)
        try:
            yield _Runner(setup, sandbox, ports)
        except MatchFailed as failure:
            # The server goes on without a word when it cannot write its log.
            if shutil.disk_usage(sandbox.folder.parent).free < _FULL_DISK_BYTES:
                full = str(sandbox.folder.parent)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), full) from failure
            failure.outputs = sandbox.outputs()
            raise


def _reserve_ports(standard: bool, reservation: contextlib.ExitStack) -> tuple[int, int, int]:
    """Three free ports on the machine's own network, which no other campaign will take."""
    if standard:  # a team with its port built in: such matches take turns
        path = os.path.join(tempfile.gettempdir(), f"harray-port-6000-{os.getuid()}.lock")
        lock = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
        reservation.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return _STANDARD_PORTS
    for _ in range(100):
        first = 10_000 + 4 * secrets.randbelow(5_000)  # below the range that clients are given
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            for port in range(first, first + 3):
                with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                    probe.bind((HOST, port))
            # The server needs the three, so the fourth stands for them until the match is over.
            held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((HOST, first + 3))
            reservation.push(held.pop_all())
            return first, first + 1, first + 2
    raise MatchFailed(PORT_IN_USE, "no free ports were found")


class _Runner:
    def __init__(self, setup: MatchSetup, sandbox: Sandbox, ports: tuple[int, int, int]) -> None:
        self.setup, self.sandbox, self._ports = setup, sandbox, ports
        self._log = sandbox.folder / f"{server_options.LOG_NAME}.rcg"
        self._clock = 0.0

    def _wait(self, seconds: float) -> None:
        began = time.monotonic()
        if not self.sandbox.listen(seconds):
            raise MatchFailed("supervisor was killed")
        # A long wait means that this process was paused too, which is not the match's fault.
        self._clock += min(time.monotonic() - began, seconds + 1)

    def _last_words(self, name: str) -> str:
        output = self.sandbox.output(name)
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        complaints = [line for line in lines if re.search(r"(?i)error|unknown|could not", line)]
        return missing_library(output) or (complaints[:1] or lines[-1:] or ["no output"])[0][:300]

    def start_server(self, player_seed: int) -> None:
        server = find_server(self.setup.server)
        options = {
            **server_options.DEFAULTS,
            "player::random_seed": player_seed,  # else the clock's second picks the player types
            **self.setup.options,
            **server_options.FIXED,
            **dict(zip(server_options.PORTS, self._ports, strict=True)),
        }
        command = [str(server), *(f"{name}={value}" for name, value in options.items())]
        self.sandbox.start("server", command, self.sandbox.folder, server_libraries(server))
        while not self._log.exists():  # the server opens it once its sockets are bound
            if "server" in self.sandbox.statuses or self._clock > self.setup.start_timeout:
                busy = "Error initializing sockets" in self.sandbox.output("server")
                raise MatchFailed(PORT_IN_USE if busy else SERVER_START, self._last_words("server"))
            self._wait(_STARTING_POLL)

    def _connected(self) -> list[str]:
        """The team of each player that has connected, in order."""
        with self.sandbox.output_path("server").open("rb") as output:
            players = dict.fromkeys(_CONNECTED.findall(output.read(1 << 20)))
        return [name.decode(errors="replace") for name, _ in players]

    def start_team(self, side: int) -> str:
        """Start a team, wait for its eleven players, and return the name that they gave."""
        team, label = self.setup.teams[side], SIDES[side]
        commands = team.commands(host=HOST, port=self._ports[0], coach_port=self._ports[2])
        for number, command in enumerate(commands, start=1):
            self.sandbox.start(label, command, team.folder, team.libraries())
            # One at a time, because the order of arrival decides the shirt numbers.
            players = self._await_players(
                side, min(number, TEAM_SIZE) if commands[1:] else TEAM_SIZE
            )
        if len(set(players)) > 1 or ("{name}" in team.template() and players[0] != team.name):
            raise MatchFailed(
                TEAM_START,
                f"{team.name} connected as {', '.join(sorted(set(players)))}; "
                "give it that name (NAME=FOLDER), or a start command that passes {name} on",
            )
        return players[0]

    def _await_players(self, side: int, wanted: int) -> list[str]:
        label, known, changed = SIDES[side], 0, self._clock
        while len(players := self._connected()[side * TEAM_SIZE :]) < wanted:
            if len(players) > known:
                known, changed = len(players), self._clock
            if "server" in self.sandbox.statuses:
                raise MatchFailed("server ended early", self._last_words("server"))
            patience = self.setup.start_timeout
            if self.sandbox.statuses.get(label) or missing_library(self.sandbox.output(label)):
                patience = min(patience, _AFTER_SCRIPT_FAILED)
            if self._clock - changed > patience:
                raise MatchFailed(
                    TEAM_START,
                    f"{known} of {self.setup.teams[side].name}'s {TEAM_SIZE} players connected "
                    f"({self._last_words(label)})",
                )
            self._wait(5 * _STARTING_POLL)
        return players

    def _latest_cycle(self, size: int) -> int:
        with self._log.open("rb") as log:
            log.seek(max(0, size - (1 << 14)))
            return max((int(a or b) for a, b in _CYCLE.findall(log.read(1 << 14))), default=0)

    def follow(self, on_kick_off: Callable[[], None], on_nearly_over: Callable[[], None]) -> None:
        """Wait for the server to end, for as long as the match moves on."""
        full_time = server_options.regular_cycles(self.setup.options)
        unlogged = server_options.number(self.setup.options, "kick_off_wait", 100)
        size, cycle, grew, kicked_off, pace = 0, 0, self._clock, 0.0, 0.1
        announced = False
        while "server" not in self.sandbox.statuses:
            self._wait(_PLAYING_POLL)
            if (new_size := self._log.stat().st_size) > size:
                size, grew = new_size, self._clock
                cycle = max(cycle, self._latest_cycle(size))
            if size > MAX_LOG_BYTES:
                raise MatchFailed("log too large", f"over {MAX_LOG_BYTES >> 20} MiB")
            if cycle and not kicked_off:
                kicked_off = self._clock
                on_kick_off()
            elif cycle:
                pace = (grew - kicked_off) / cycle
                if not announced and (full_time - cycle) * pace <= kicked_off and pace:
                    announced = True
                    on_nearly_over()
            # Nothing is logged before either kick-off, and slow teams are slow there too.
            if self._clock - grew > self.setup.stall_timeout + unlogged * pace:
                raise MatchFailed("stalled", f"no progress after cycle {cycle}")

    def verified_log(self, names: tuple[str, str]) -> tuple[bytes, GameLog]:
        """The server's exit status proves nothing, so the log has the last word."""
        if status := self.sandbox.statuses["server"]:
            how = f"signal {-status}" if status < 0 else f"exit status {status}"
            raise MatchFailed("server died", how)
        if "Waiting too long for clients" in self.sandbox.output("server"):
            raise MatchFailed("player hung", "the server gave up waiting for it")
        text = self._log.read_bytes()
        try:
            log = parse_log(text)
        except InputError as error:
            raise MatchFailed("damaged log", str(error)) from error
        if not log.complete:
            raise MatchFailed("server ended early", f"at cycle {log.cycles[-1]}")
        if log.teams != names:
            raise MatchFailed("wrong teams", " against ".join(log.teams))
        if log.absence:
            raise MatchFailed("player missing", log.absence)
        return text, log
