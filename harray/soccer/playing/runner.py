"""One match's server and teams, from their start to the log that they leave."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from harray.errors import InputError
from harray.runtime.inputs.compression import decompress
from harray.soccer.logs.gamelog import MAX_LOG_BYTES, GameLog, parse_log
from harray.soccer.pitch import SIDES, TEAM_SIZE
from harray.soccer.playing import server_options
from harray.soccer.playing.failures import PORT_IN_USE, SERVER_START, TEAM_START, MatchFailed
from harray.soccer.playing.ports import HOST
from harray.soccer.playing.programs import (
    find_server,
    missing_library,
    missing_path,
    server_libraries,
)
from harray.soccer.playing.sandbox import Sandbox
from harray.soccer.playing.setup import MatchSetup
from harray.soccer.playing.start_scripts import first_line_problem

_STARTING_POLL, _PLAYING_POLL = 0.02, 0.25
_AFTER_SCRIPT_FAILED = 3.0
_COACH_WAIT = 6.0  # the server kicks off five seconds after the last player has come
_CONNECTED = re.compile(rb"player \((\S+) (\d+)\) connected")
_CYCLE = re.compile(rb'\(show (\d+)|"show":\{"time":(\d+)')
_PLAYER_GONE = re.compile(rb"\(show (\d+) .*?\(\(([lr]) (\d+)\) \d+ 0 ")  # no flag is left
_COACH = re.compile(rb"online coach \((\S+)\) connected")
_COACH_GONE = re.compile(rb"online coach disconnected : \(([^ )]+)")
_KICK_OFF, _FULL_TIME = b"Kick_off_", b"Waiting after end of match"


class Runner:
    def __init__(self, setup: MatchSetup, sandbox: Sandbox, ports: tuple[int, int, int]) -> None:
        self.setup, self.sandbox, self.ports = setup, sandbox, ports
        self.log = sandbox.folder / f"{server_options.LOG_NAME}.rcg"
        self.clock = 0.0
        self.names: list[str] = []  # as the teams gave them

    def wait(self, seconds: float) -> None:
        began = time.monotonic()
        if not self.sandbox.listen(seconds):
            raise MatchFailed("supervisor was killed")
        # A long wait means that this process was paused too, which is not the match's fault.
        self.clock += min(time.monotonic() - began, seconds + 1)

    def last_words(self, name: str) -> str:
        output = self.sandbox.output(name)
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        complaints = [
            line
            for line in lines
            if re.search(r"(?i)error|unknown|could not|not found", line) and "ping:" not in line
        ]
        words = (complaints[:1] or lines[-1:] or ["no output"])[0][:300]
        return missing_library(output) or words + missing_path(words)

    def start_server(self, player_seed: int) -> None:
        server = find_server(self.setup.server)
        options = {
            **server_options.DEFAULTS,
            "player::random_seed": player_seed,  # else the clock's second picks the player types
            **self.setup.options,
            **server_options.FIXED,
            **({"server::synch_mode": "false"} if self.setup.in_real_time else {}),
            **dict(zip(server_options.PORTS, self.ports, strict=True)),
        }
        command = [str(server), *(f"{name}={value}" for name, value in options.items())]
        self.sandbox.start("server", command, self.sandbox.folder, server_libraries(server))
        while not self.log.exists():  # the server opens it once its sockets are bound
            if "server" in self.sandbox.statuses or self.clock > self.setup.start_timeout:
                busy = "Error initializing sockets" in self.sandbox.output("server")
                raise MatchFailed(PORT_IN_USE if busy else SERVER_START, self.last_words("server"))
            self.wait(_STARTING_POLL)

    def server_output(self) -> bytes:
        with self.sandbox.output_path("server").open("rb") as output:
            return output.read(1 << 20)

    def _connected(self) -> list[str]:
        """The team of each player that has connected, in order."""
        players = dict.fromkeys(_CONNECTED.findall(self.server_output()))
        return [name.decode(errors="replace") for name, _ in players]

    def start_team(self, side: int) -> None:
        """Start a fresh copy of a team, and wait for its eleven players."""
        frozen, label = self.setup.teams[side], SIDES[side]
        team, libraries, stand_ins = frozen.snapshot.copy(
            self.sandbox.folder / label, frozen.name, frozen.form.template
        )
        commands = team.commands(host=HOST, port=self.ports[0], coach_port=self.ports[2])
        if problem := first_line_problem(Path(team.folder, commands[0][0])):
            raise MatchFailed(TEAM_START, f"{team.name}: {problem}")
        for number, command in enumerate(commands, start=1):
            self.sandbox.start(label, command, team.folder, libraries, stand_ins)
            # One at a time, because the order of arrival decides the shirt numbers.
            players = self._await_players(
                side, min(number, TEAM_SIZE) if commands[1:] else TEAM_SIZE
            )
        if len(set(players)) > 1 or (frozen.form.takes_a_name and players[0] != team.name):
            raise MatchFailed(
                TEAM_START,
                f"{team.name} connected as {', '.join(sorted(set(players)))}; "
                "give it that name (NAME=FOLDER), or a start command that passes {name} on",
            )
        self.names.append(players[0])

    def coached(self) -> tuple[bool, ...]:
        """For each team, whether its coach came in time to choose the player types."""
        coaches = _COACH.findall(self.server_output().partition(_KICK_OFF)[0])
        return tuple(name.encode() in coaches for name in self.names)

    def _require_coaches(self) -> None:
        for side, team, coached in zip(SIDES, self.setup.teams, self.coached(), strict=False):
            if team.needs_coach and not coached:
                raise MatchFailed(
                    TEAM_START,
                    f"{team.name}'s coach did not connect before kick-off "
                    f"({self.last_words(side)}); if it is meant to play without, pass "
                    "--allow-no-coach",
                )

    def await_coach(self) -> None:
        deadline = self.clock + min(self.setup.start_timeout, _COACH_WAIT)
        while self.setup.teams[0].needs_coach and not self.coached()[0] and self.clock < deadline:
            self.wait(5 * _STARTING_POLL)
        self._require_coaches()

    def _await_players(self, side: int, wanted: int) -> list[str]:
        label, known, changed = SIDES[side], 0, self.clock
        while len(players := self._connected()[side * TEAM_SIZE :]) < wanted:
            if len(players) > known:
                known, changed = len(players), self.clock
            if "server" in self.sandbox.statuses:
                raise MatchFailed("server ended early", self.last_words("server"))
            patience = self.setup.start_timeout
            if self.sandbox.statuses.get(label) or missing_library(self.sandbox.output(label)):
                patience = min(patience, _AFTER_SCRIPT_FAILED)
            if self.clock - changed > patience:
                raise MatchFailed(
                    TEAM_START,
                    f"{known} of {self.setup.teams[side].name}'s {TEAM_SIZE} players connected "
                    f"({self.last_words(label)})",
                )
            self.wait(5 * _STARTING_POLL)
        return players

    def _log_tail(self) -> bytes:
        with self.log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - (1 << 14)))
            return log.read(1 << 14)

    def latest_cycle(self) -> int:
        return max((int(a or b) for a, b in _CYCLE.findall(self._log_tail())), default=0)

    def _require_players(self, full_time: int) -> None:
        """A match that has lost a player will not count, so it need not be played out."""
        gone = _PLAYER_GONE.search(self._log_tail())
        if gone and 0 < int(gone[1]) < full_time:
            side = SIDES[gone[2] == b"r"]
            detail = f"{side} player {int(gone[3])} was missing by cycle {int(gone[1])}"
            raise MatchFailed("player missing", detail)

    def follow(self, on_kick_off: Callable[[], None], on_nearly_over: Callable[[], None]) -> None:
        """Wait for the server to end, for as long as the match moves on."""
        full_time = server_options.regular_cycles(self.setup.options)
        unlogged = server_options.number(self.setup.options, "kick_off_wait", 100)
        size, cycle, grew, kicked_off, pace = 0, 0, self.clock, 0.0, 0.1
        announced = False
        while "server" not in self.sandbox.statuses:
            self.wait(_PLAYING_POLL)
            if (new_size := self.log.stat().st_size) > size:
                size, grew = new_size, self.clock
                cycle = max(cycle, self.latest_cycle())
                self._require_players(full_time)
            if size > MAX_LOG_BYTES:
                raise MatchFailed("log too large", f"over {MAX_LOG_BYTES >> 20} MiB")
            if cycle and not kicked_off:
                self._require_coaches()
                kicked_off = self.clock
                on_kick_off()
            elif cycle:
                pace = (grew - kicked_off) / cycle
                if not announced and (full_time - cycle) * pace <= kicked_off and pace:
                    announced = True
                    on_nearly_over()
            # Nothing is logged before either kick-off, and slow teams are slow there too.
            if self.clock - grew > self.setup.stall_timeout + unlogged * pace:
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
        text = self.log.read_bytes()
        try:
            log = parse_log(text)
        except InputError as error:
            raise MatchFailed("damaged log", str(error)) from error
        if not log.complete:
            raise MatchFailed("server ended early", f"at cycle {log.cycles[-1]}")
        if log.teams != tuple(self.names):
            raise MatchFailed("wrong teams", " against ".join(log.teams))
        if log.absence:
            raise MatchFailed("player missing", log.absence)
        self._require_coaches()
        gone = _COACH_GONE.findall(self.server_output().partition(_FULL_TIME)[0])
        for team, name in zip(self.setup.teams, self.names, strict=True):
            if team.needs_coach and name.encode() in gone:
                raise MatchFailed("coach missing", f"{team.name}'s left before full time")
        return text, log
