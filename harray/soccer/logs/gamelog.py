"""A match as arrays, and parsing one from any of the server's text logs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.scanning import BYTE_ORDER_MARK, require_line_feeds
from harray.runtime.inputs.sources import PACKED, FileKind
from harray.soccer.logs.actions import Action, actions_in
from harray.soccer.logs.json_log import scan_json
from harray.soccer.logs.scan import DETAILS, UNKNOWN_TYPE, ModeChange, Scan, ScoreLine
from harray.soccer.logs.text_log import scan_text
from harray.soccer.pitch import SIDES, TEAM_SIZE, Side

MAX_LOG_BYTES = 512 << 20  # unpacked; a full match is 23 MB as text and 45 MB as JSON
NO_TEAM = "null"
LOG_FILES = FileKind(
    re.compile(rf"(?i)\.(rcg|json){PACKED}"),
    MAX_LOG_BYTES,
    ignored=re.compile(
        r"/((_harray|campaign|results|versions)\.json|failures/[^/]*|teams/[\w-]+\.tar\.gz)$"
    ),
)
_ON_PITCH, _RED_CARD = 0x1, 0x80000
_SHOOT_OUT = re.compile(r"penalty_(?!kick)")
_JSON_START = re.compile(rb"\s*(ULG6|JSON)?\s*\[")  # servers 17 and 18 write a header first


_UNKNOWN = dict.fromkeys(DETAILS, np.array(np.nan, np.float32)) | {
    "player_types": np.array(UNKNOWN_TYPE, np.int8),
    "stoppages": np.array("", object),
}


def _none() -> np.ndarray:
    return np.empty(0)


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
    # These are filled in as unknown where they are not given for each cycle.
    player_types: np.ndarray = field(default_factory=_none)  # (T, 22) int8; -1 if unknown
    body_angles: np.ndarray = field(default_factory=_none)  # (T, 22) degrees from +x to +y, or NaN
    neck_angles: np.ndarray = field(default_factory=_none)  # from the body's direction
    stamina: np.ndarray = field(default_factory=_none)
    stoppages: np.ndarray = field(default_factory=_none)  # (T,): the offence that stopped the clock
    actions: tuple[Action, ...] = ()  # kicks, tackles and catches, in order

    def __post_init__(self) -> None:
        for name, unknown in _UNKNOWN.items():
            if len(getattr(self, name)) != len(self.cycles):
                shape = self.cycles.shape if name == "stoppages" else self.states.shape
                object.__setattr__(self, name, np.full(shape, unknown))

    @property
    def present(self) -> np.ndarray:
        """(T, 22) bool: who is on the pitch."""
        return on_pitch(self.states)

    def without_shoot_out(self) -> GameLog:
        """Both teams take their penalties at one goal, which is nothing like open play."""
        modes = [mode for mode in set(self.play_modes) if _SHOOT_OUT.match(mode)]
        if not modes:
            return self
        end = np.isin(self.play_modes, modes).argmax()
        frames = (
            "cycles",
            "positions",
            "velocities",
            "states",
            "play_modes",
            "stoppages",
            *DETAILS,
        )
        last = self.cycles[end]
        actions = tuple(action for action in self.actions if action.cycle < last)
        return replace(
            self, actions=actions, **{name: getattr(self, name)[:end] for name in frames}
        )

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


def on_pitch(states: np.ndarray) -> np.ndarray:
    return (states & (_ON_PITCH | _RED_CARD)) == _ON_PITCH


def parse_log(text: bytes) -> GameLog:
    text = text.removeprefix(BYTE_ORDER_MARK)
    header = text[:256].lstrip()[:4]
    if _JSON_START.match(text[:256]):
        scan = scan_json(text)
    elif header in (b"ULG4", b"ULG5", b"ULG6"):
        require_line_feeds(text)
        scan = scan_text(text, start=text.index(header) + len(header))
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
    types, body, neck, stamina = np.moveaxis(scan.details, 2, 0)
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
        player_types=np.where((types >= 0) & (types < 128), types, UNKNOWN_TYPE).astype(np.int8),
        body_angles=body,
        neck_angles=neck,
        stamina=stamina,
        stoppages=_stoppages(scan.modes, len(scan.cycles)),
        actions=actions_in(scan.shown_cycles, scan.shown_states),
    )


def _mode_of_each_frame(changes: list[ModeChange], frames: int) -> np.ndarray:
    names = np.array(["before_kick_off", *(change.mode for change in changes)], dtype=object)
    starts = np.array([change.frame for change in changes], dtype=np.int64)
    return names[np.searchsorted(starts, np.arange(frames), side="right")]


def _stoppages(changes: list[ModeChange], frames: int) -> np.ndarray:
    """The modes that hold only for a cycle's repeated frames."""
    stoppages = np.full(frames, "", dtype=object)
    for change, following in reversed([*pairwise(changes)]):
        if 0 < change.frame == following.frame:
            stoppages[change.frame - 1] = change.mode
    return stoppages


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
