"""A match as arrays, and reading one from any of the server's text logs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from isal import isal_zlib

from harray.errors import InputError
from harray.runtime.scanning import BYTE_ORDER_MARK, require_line_feeds
from harray.runtime.storage import Location, Where
from harray.soccer.json_log import scan_json
from harray.soccer.scan import TEAM_SIZE, ModeChange, Scan, ScoreLine
from harray.soccer.text_log import scan_text

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

MAX_LOG_BYTES = 512 << 20  # unpacked; a full match is 23 MB as text and 45 MB as JSON
NO_TEAM = "null"
_GZIP_MAGIC = b"\x1f\x8b"
_ON_PITCH, _RED_CARD = 0x1, 0x80000


class Goal(NamedTuple):
    cycle: int
    side: Side


@dataclass(frozen=True, eq=False)
class GameLog:
    """One match, a row for each cycle: the first frame that was logged for it."""

    cycles: np.ndarray  # (T,) int32, rising
    positions: np.ndarray  # (T, 23, 2) float32: ball, left 1-11, right 1-11
    velocities: np.ndarray  # (T, 23, 2) float32
    states: np.ndarray  # (T, 22) uint32: the server's flags for each player
    play_modes: np.ndarray  # (T,) str
    teams: tuple[str, str]
    score: tuple[int, int]
    goals: tuple[Goal, ...]
    complete: bool

    @property
    def present(self) -> np.ndarray:
        """(T, 22) bool: who is on the pitch."""
        return (self.states & (_ON_PITCH | _RED_CARD)) == _ON_PITCH

    @property
    def absence(self) -> str | None:
        """Who was missing, red cards aside; None if all 22 played throughout."""
        if NO_TEAM in self.teams:
            return f"no team played on the {SIDES[self.teams.index(NO_TEAM)]}"
        missing = (self.states & (_ON_PITCH | _RED_CARD)) == 0
        missing[self.play_modes == "time_over"] = False
        missing[self.cycles == 0] = False  # players are still connecting
        if not missing.any():
            return None
        row, player = np.argwhere(missing)[0]
        side, number = divmod(int(player), TEAM_SIZE)
        return f"{SIDES[side]} player {number + 1} was missing from cycle {self.cycles[row]}"


def read_log(path: Where) -> GameLog:
    """Read a ULG4, ULG5, ULG6 or JSON game log, plain or gzipped."""
    location = Location.of(path)
    content = location.read_bytes(MAX_LOG_BYTES)
    try:
        return parse_log(unpack(content))
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def unpack(content: bytes) -> bytes:
    """The log's text. A gzip stream that is cut short gives all that it holds."""
    if not content.startswith(_GZIP_MAGIC):
        return content
    parts: list[bytes] = []
    rest, room = memoryview(content), MAX_LOG_BYTES + 1
    stream = isal_zlib.decompressobj(wbits=31)
    # Fed in pieces, since each of a file's many members would otherwise copy all that follows.
    piece_size = 1 << 14
    while rest:
        piece, rest = rest[:piece_size], rest[piece_size:]
        while piece:
            if stream.eof:
                if not _GZIP_MAGIC.startswith(piece[:2]):  # padding after the last member
                    return b"".join(parts)
                stream = isal_zlib.decompressobj(wbits=31)
            try:
                parts.append(stream.decompress(piece, room))
            except isal_zlib.error as error:
                raise InputError("damaged gzip data; copy the file again") from error
            room -= len(parts[-1])
            if room <= 0:
                raise InputError(f"unpacks to more than the limit of {MAX_LOG_BYTES >> 20} MiB")
            piece = memoryview(stream.unused_data if stream.eof else b"")
    return b"".join(parts)


def parse_log(text: bytes) -> GameLog:
    text = text.removeprefix(BYTE_ORDER_MARK)
    header = text[:256].lstrip()[:4]
    if header in (b"ULG4", b"ULG5", b"ULG6"):
        require_line_feeds(text)
        scan = scan_text(text, start=text.index(header) + len(header))
    elif header[:1] == b"[":
        scan = scan_json(text)
    elif header in (b"ULG\x02", b"ULG\x03") or header[:2] in (b"\0\1", b"\0\2"):
        version = header[3] if header[:3] == b"ULG" else 1
        raise InputError(
            f"a binary log (format version {version}); convert it with librcsc's rcgverconv"
        )
    elif not header:
        raise InputError("the file is empty")
    else:
        raise InputError("not a game log: it starts with neither ULG4, ULG5, ULG6 nor JSON")
    if not len(scan.cycles):
        raise InputError("the log holds no frames")
    return _assemble(scan)


def _assemble(scan: Scan) -> GameLog:
    last = scan.scores[-1] if scan.scores else ScoreLine(0, (NO_TEAM, NO_TEAM), (0, 0))
    return GameLog(
        cycles=scan.cycles,
        positions=scan.positions,
        velocities=scan.velocities,
        states=scan.states,
        play_modes=_mode_of_each_frame(scan.modes, len(scan.cycles)),
        teams=last.teams,
        score=last.score,
        goals=tuple(_goals(scan.scores)),
        complete=bool(scan.modes) and scan.modes[-1].mode == "time_over" and not scan.cut_short,
    )


def _mode_of_each_frame(changes: list[ModeChange], frames: int) -> np.ndarray:
    names = np.array(["before_kick_off", *(change.mode for change in changes)], dtype=object)
    starts = np.array([change.frame for change in changes], dtype=np.int64)
    return names[np.searchsorted(starts, np.arange(frames), side="right")]


def _goals(lines: list[ScoreLine]) -> Iterable[Goal]:
    # From changes of score, because a golden goal has no play mode of its own.
    for before, after in pairwise(lines):
        for side, old, new in zip(SIDES, before.score, after.score, strict=True):
            if new not in (old, old + 1):
                raise InputError(
                    f"damaged at cycle {after.cycle}: the score goes from {old} to {new}"
                )
            if new > old:
                yield Goal(after.cycle, side)
