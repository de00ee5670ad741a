"""Joining a running rcssserver as a monitor, and rating each cycle as it arrives."""

from __future__ import annotations

import contextlib
import re
import socket
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from harray.errors import HarrayError, InputError
from harray.report.table import printable
from harray.runtime.storage.locations import Where
from harray.soccer.logs.gamelog import NO_TEAM, on_pitch
from harray.soccer.logs.scan import Scan
from harray.soccer.logs.text_log import scan_text
from harray.soccer.rating.frames import Frame
from harray.soccer.rating.rater import Rater, Rating

# Version 4 is text on every server. Servers 15 and 16 refuse 5, and 17 answers it in JSON.
_HELLO, _GOODBYE = b"(dispinit version 4)\0", b"(dispbye)\0"
_BEFORE_KICK_OFF, _TIME_OVER = b"1", b"2"  # the play modes' numbers in rcssserver's types.h
_SHOOT_OUT = {b"%d" % mode for mode in range(40, 50)}
_MODE = re.compile(rb"\(pm (\d{1,3})\)")
_TEAMS = re.compile(rb"\(tm (\S{1,64}) (\S{1,64}) (\d{1,4}) (\d{1,4})[ )]")
_RETRY_SECONDS = 0.5
_BUFFER_BYTES = 4 << 20  # a server in synchronous mode runs far ahead of real time
_LATE_CYCLES = 100  # a packet from further back belongs to a new match


@dataclass(frozen=True, eq=False)
class LiveCycle:
    rating: Rating
    teams: tuple[str, str]
    score: tuple[int, int]
    milliseconds: float  # from the packet's arrival to its rating

    def as_dict(self) -> dict[str, object]:
        about = {"teams": self.teams, "score": self.score, "milliseconds": self.milliseconds}
        return self.rating.as_dict() | about


def live(
    host: str = "127.0.0.1", port: int = 6000, model: Where | None = None, *, timeout: float = 15.0
) -> Iterator[LiveCycle]:
    """Yield each cycle's rating once, until full time or `timeout` seconds of silence."""
    if not 0 < port < 65536 or not timeout > 0:
        raise InputError("the port must be from 1 to 65535, and the timeout above zero")
    rater, latest, shoot_out = Rater(model), 0, False
    _frame(b"(show 0 ((b) 0 0 0 0))")  # loads the compiled reader
    with contextlib.closing(_packets(host, port, timeout)) as packets:
        for packet in packets:
            arrived, found = time.perf_counter(), _MODE.search(packet)
            mode = found[1] if found else None
            # The wait before each half is in no log, so no model has seen it.
            if mode == _BEFORE_KICK_OFF or not (frame := _frame(packet)):
                continue
            cycle, shoot_out = int(frame.cycles[0]), shoot_out or mode in _SHOOT_OUT
            if not shoot_out and (cycle > latest or 0 < cycle < latest - _LATE_CYCLES):
                shown = Frame(frame.positions[0], frame.velocities[0], on_pitch(frame.states[0]))
                latest, rating = cycle, rater.rate_frame(cycle, shown)
                took = round(1000 * (time.perf_counter() - arrived), 3)
                yield LiveCycle(rating, *_standing(packet), took)
            if mode == _TIME_OVER:
                return


def _frame(packet: bytes) -> Scan | None:
    if packet.startswith(b"(show "):
        with contextlib.suppress(InputError):
            if len((scan := scan_text(packet.rstrip(b"\0"))).cycles):
                return scan
    return None


def _standing(packet: bytes) -> tuple[tuple[str, str], tuple[int, int]]:
    if not (found := _TEAMS.search(packet)):
        return (NO_TEAM, NO_TEAM), (0, 0)
    left, right = (name.decode(errors="replace") for name in found.group(1, 2))
    return (left, right), (int(found[3]), int(found[4]))


def _packets(host: str, port: int, timeout: float) -> Generator[bytes]:
    try:
        server = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_DGRAM)[0][4]
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"there is no host {host!r}; check --host") from error
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        link.settimeout(min(_RETRY_SECONDS, timeout))
        if str(server[0]).startswith("127."):
            link.bind((server[0], 0))
        channel, heard = None, time.monotonic()  # the server answers from a port of our own
        try:
            while time.monotonic() - heard < timeout:
                if channel is None:
                    link.sendto(_HELLO, server)
                try:
                    packet, sender = link.recvfrom(1 << 16)
                except TimeoutError:
                    continue
                if channel is None:
                    if packet.startswith(b"(error"):
                        reply = printable(packet[:200].rstrip(b"\0\n").decode(errors="replace"))
                        raise HarrayError(f"the server at {host}:{port} answers {reply}")
                    channel = sender
                    link.connect(channel)  # nobody else is heard from now on
                yield packet
                heard = time.monotonic()
        finally:
            if channel is not None:
                with contextlib.suppress(OSError):
                    link.send(_GOODBYE)
    if channel is None:
        raise InputError(
            f"no rcssserver answers at {host}:{port}; start one, or check --host and --port"
        )
    raise HarrayError(f"the server fell silent for {timeout:g} s before full time")
