"""Rating each cycle of a running match as it arrives."""

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where
from harray.soccer.logs.gamelog import NO_TEAM, on_pitch
from harray.soccer.logs.scan import Scan
from harray.soccer.logs.text_log import scan_text
from harray.soccer.rating.feeds import (
    BEFORE_KICK_OFF,
    SHOOT_OUT,
    TIME_OVER,
    campaign_packets,
    monitor_packets,
)
from harray.soccer.rating.frames import Frame
from harray.soccer.rating.rater import Rater, Rating

_MODE = re.compile(rb"\(pm (\d{1,3})\)")
_TEAMS = re.compile(rb"\(tm (\S{1,64}) (\S{1,64}) (\d{1,4}) (\d{1,4})[ )]")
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
    host: str = "127.0.0.1",
    port: int = 6000,
    model: Where | None = None,
    *,
    timeout: float = 15.0,
    campaign: Where | None = None,
    match: str | None = None,
) -> Iterator[LiveCycle]:
    """Yield each cycle's rating once, until full time or `timeout` seconds of silence.

    With `campaign`, a folder of matches, it joins one that is being played into it on this machine.
    """
    if not 0 < port < 65536 or not timeout > 0:
        raise InputError("the port must be from 1 to 65535, and the timeout above zero")
    if match and not campaign:
        raise InputError("a match is named within a campaign; give its folder too")
    feed = (
        campaign_packets(Location.of(campaign), match, timeout)
        if campaign
        else monitor_packets(host, port, timeout)
    )
    rater, latest, shoot_out = Rater(model), 0, False
    _frame(b"(show 0 ((b) 0 0 0 0))")  # loads the compiled reader
    with contextlib.closing(feed) as packets:
        for packet in packets:
            arrived, found = time.perf_counter(), _MODE.search(packet)
            mode = int(found[1]) if found else None
            # The wait before each half is in no log, so no model has seen it.
            if mode == BEFORE_KICK_OFF or not (frame := _frame(packet)):
                continue
            cycle, shoot_out = int(frame.cycles[0]), shoot_out or mode in SHOOT_OUT
            if not shoot_out and (cycle > latest or 0 < cycle < latest - _LATE_CYCLES):
                shown = Frame(frame.positions[0], frame.velocities[0], on_pitch(frame.states[0]))
                latest, rating = cycle, rater.rate_frame(cycle, shown)
                took = round(1000 * (time.perf_counter() - arrived), 3)
                yield LiveCycle(rating, *_standing(packet), took)
            if mode == TIME_OVER:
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
