"""Playing one match on a real server, and deciding whether it counts."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from harray.errors import InputError
from harray.runtime.inputs.compression import decompress
from harray.soccer.logs.gamelog import MAX_LOG_BYTES, GameLog, parse_log
from harray.soccer.pitch import SIDES, TEAM_SIZE
from harray.soccer.playing import server_options
from harray.soccer.playing.failures import PORT_IN_USE, SERVER_START, TEAM_START, MatchFailed
from harray.soccer.playing.ports import HOST, STANDARD_PORTS, reserve_ports
from harray.soccer.playing.programs import find_server, missing_library, server_libraries
from harray.soccer.playing.sandbox import Sandbox
from harray.soccer.playing.snapshot import Snapshot

_STARTING_POLL, _PLAYING_POLL = 0.02, 0.25
_AFTER_SCRIPT_FAILED = 3.0
_FULL_DISK_BYTES = 1 << 20
_CONNECTED = re.compile(rb"player \((\S+) (\d+)\) connected")
_CYCLE = re.compile(rb'\(show (\d+)|"show":\{"time":(\d+)')
_COACH = re.compile(rb"online coach \((\S+)\) connected")
_COACH_GONE = re.compile(rb"online coach disconnected : \(([^ )]+)")
_KICK_OFF, _FULL_TIME = b"Kick_off_", b"Waiting after end of match"


class FrozenTeam(NamedTuple):
    name: str
    snapshot: Snapshot
    needs_coach: bool

    @staticmethod
    def of(name: str, snapshot: Snapshot, allow_no_coach: bool = False) -> FrozenTeam:
        return FrozenTeam(name, snapshot, snapshot.about.has_coach and not allow_no_coach)


@dataclass(frozen=True)
class MatchSetup:
    teams: tuple[FrozenTeam, ...]  # left, right
    server: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    start_timeout: float = 20.0  # seconds in which no further player connects
    stall_timeout: float = 60.0  # seconds in which the log does not grow
    open_ports: bool = False  # whether to play where other machines cannot be kept out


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
    with _supervised(setup) as runner:
        runner.start_server(player_seed)
        runner.start_team(0)
        runner.start_team(1)
        runner.follow(on_kick_off, on_nearly_over)
        text, log = runner.verified_log()
        commands, coached = runner.text_log(), runner.coached()
    sandbox = runner.sandbox
    return PlayedMatch(text, commands, log, coached, sandbox.cpu_seconds, sandbox.isolated)


def try_start(setup: MatchSetup) -> tuple[str, str]:
    """Start the server, and the team of `setup` if it has one, or raise `MatchFailed`.

    Returns the server's first line, and the kind of network that it had.
    """
    with _supervised(setup) as runner:
        runner.start_server(player_seed=0)
        if setup.teams:
            runner.start_team(0)
            runner.await_coach()
        return runner.sandbox.output("server").partition("\n")[0], runner.sandbox.network


@contextlib.contextmanager
def _supervised(setup: MatchSetup) -> Iterator[_Runner]:
    with contextlib.ExitStack() as reservation, Sandbox(setup.open_ports) as sandbox:
        fixed = any("{port}" not in team.snapshot.about.template for team in setup.teams)
        ports = STANDARD_PORTS if sandbox.isolated else reserve_ports(fixed, reservation)
        try:
            yield _Runner(setup, sandbox, ports)
        except MatchFailed as failure:
            # The server goes on without a word when it cannot write its log.
            if shutil.disk_usage(sandbox.folder.parent).free < _FULL_DISK_BYTES:
                full = str(sandbox.folder.parent)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), full) from failure
            failure.outputs = sandbox.outputs()
            raise


class _Runner:
    def __init__(self, setup: MatchSetup, sandbox: Sandbox, ports: tuple[int, int, int]) -> None:
        self.setup, self.sandbox, self._ports = setup, sandbox, ports
        self._log = sandbox.folder / f"{server_options.LOG_NAME}.rcg"
        self._clock = 0.0
        self._names: list[str] = []  # as the teams gave them

    def _wait(self, seconds: float) -> None:
        began = time.monotonic()
        if not self.sandbox.listen(seconds):
            raise MatchFailed("supervisor was killed")
        # A long wait means that this process was paused too, which is not the match's fault.
        self._clock += min(time.monotonic() - began, seconds + 1)

    def _last_words(self, name: str) -> str:
        output = self.sandbox.output(name)
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        complaints = [
            line for line in lines if re.search(r"(?i)error|unknown|could not|not found", line)
        ]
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

    def _server_output(self) -> bytes:
        with self.sandbox.output_path("server").open("rb") as output:
            return output.read(1 << 20)

    def _connected(self) -> list[str]:
        """The team of each player that has connected, in order."""
        players = dict.fromkeys(_CONNECTED.findall(self._server_output()))
        return [name.decode(errors="replace") for name, _ in players]

    def start_team(self, side: int) -> None:
        """Start a fresh copy of a team, and wait for its eleven players."""
        frozen, label = self.setup.teams[side], SIDES[side]
        team, libraries, stand_ins = frozen.snapshot.copy(self.sandbox.folder / label, frozen.name)
        commands = team.commands(host=HOST, port=self._ports[0], coach_port=self._ports[2])
        for number, command in enumerate(commands, start=1):
            self.sandbox.start(label, command, team.folder, libraries, stand_ins)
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
        self._names.append(players[0])

    def coached(self) -> tuple[bool, ...]:
        """For each team, whether its coach came in time to choose the player types."""
        coaches = _COACH.findall(self._server_output().partition(_KICK_OFF)[0])
        return tuple(name.encode() in coaches for name in self._names)

    def _require_coaches(self) -> None:
        for side, team, coached in zip(SIDES, self.setup.teams, self.coached(), strict=False):
            if team.needs_coach and not coached:
                raise MatchFailed(
                    TEAM_START,
                    f"{team.name}'s coach did not connect before kick-off "
                    f"({self._last_words(side)}); if it is meant to play without, pass "
                    "--allow-no-coach",
                )

    def await_coach(self) -> None:
        deadline = self._clock + self.setup.start_timeout
        while self.setup.teams[0].needs_coach and not self.coached()[0] and self._clock < deadline:
            self._wait(5 * _STARTING_POLL)
        self._require_coaches()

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
                self._require_coaches()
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

    def text_log(self) -> bytes:
        files = sorted(self.sandbox.folder.glob("*.rcl*"))
        return decompress(files[0].read_bytes(), 4 * MAX_LOG_BYTES) if files else b""

    def verified_log(self) -> tuple[bytes, GameLog]:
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
        if log.teams != tuple(self._names):
            raise MatchFailed("wrong teams", " against ".join(log.teams))
        if log.absence:
            raise MatchFailed("player missing", log.absence)
        self._require_coaches()
        gone = _COACH_GONE.findall(self._server_output().partition(_FULL_TIME)[0])
        for team, name in zip(self.setup.teams, self._names, strict=True):
            if team.needs_coach and name.encode() in gone:
                raise MatchFailed("coach missing", f"{team.name}'s left before full time")
        return text, log
