"""The ULG4, ULG5 and ULG6 formats: a compiled pass over the frames, then the few other lines."""

import re

import numpy as np

from harray.runtime.compiled.kernels import kernel
from harray.runtime.compiled.scanning import (
    NEWLINE,
    SPACE,
    byte_at,
    scan_count,
    scan_number,
    skip_blanks,
)
from harray.soccer.logs.scan import (
    DETAILS,
    MAX_COORDINATE,
    MAX_CYCLES,
    MAX_EVENTS,
    MAX_STAMINA,
    ModeChange,
    Scan,
    ScoreLine,
    damaged,
    too_long,
)
from harray.soccer.pitch import OBJECTS, PLAYERS, TEAM_SIZE, bench_positions

_OPEN, _CLOSE, _BALL, _LEFT, _RIGHT, _ZERO, _HEX_MARK, _LETTER_A, _STAMINA = b"()blr0xas"
_SHOW, _PLAYMODE, _TEAM = (
    np.frombuffer(w, np.uint8) for w in (b"(show ", b"(playmode ", b"(team ")
)
_MESSAGE, _PLAYER, _SERVER, _GRAPHIC, _DRAW = (
    np.frombuffer(word, np.uint8)
    for word in (b"(msg ", b"(player_", b"(server_param", b"(team_graphic", b"(draw ")
)
_MESSAGE_END = np.frombuffer(b'")', np.uint8)
_BENCH = bench_positions()
_SHORTEST_FRAME = len("(show 1 ((b)0 0 0 0))")
_SHORTEST_EVENT = len("(team \n")
_WHOLE, _MALFORMED, _BACKWARDS, _TOO_LONG = range(4)

_MODE_LINE = re.compile(rb"\(playmode +\d{1,9} +(\w{1,64}) *\)\s*")
_TEAM_LINE = re.compile(  # a shoot-out adds four numbers, which are no part of the score
    rb"\(team +(\d{1,9}) +(\S{1,64}) +(\S{1,64}) +(\d{1,4}) +(\d{1,4})(?: +\d{1,4}){0,4} *\)\s*"
)


@kernel(_nrt=False)
def _starts_with(text: np.ndarray, at: int, end: int, word: np.ndarray) -> bool:
    if end - at < len(word):
        return False
    matched = 0
    while matched < len(word) and byte_at(text, at + matched) == word[matched]:
        matched += 1
    return matched == len(word)


@kernel(_nrt=False)
def _ends_message(text: np.ndarray, start: int, end: int) -> bool:
    while end > start and byte_at(text, end - 1) <= SPACE:
        end -= 1
    return end - start >= 2 and _starts_with(text, end - 2, end, _MESSAGE_END)


@kernel(_nrt=False)
def _close_group(text: np.ndarray, at: int, end: int) -> int:
    """The position after the bracket that closes the open one; -1 if the line ends first."""
    depth = 1
    while at + 8 <= end:  # most eight-byte runs cannot close it, and cost no branch a byte
        opened = closed = newlines = 0
        for offset in range(8):
            byte = byte_at(text, at + offset)
            opened += byte == _OPEN
            closed += byte == _CLOSE
            newlines += byte == NEWLINE
        if newlines or closed >= depth:
            break
        depth += opened - closed
        at += 8
    while at < end:
        byte = byte_at(text, at)
        at += 1
        depth += np.int64(byte == _OPEN) - np.int64(byte == _CLOSE)  # type: ignore[assignment]
        if depth == 0:
            return at
        if byte == NEWLINE:
            break
    return -1


@kernel(_nrt=False)
def _scan_state(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    if at + 1 < end and byte_at(text, at) == _ZERO and byte_at(text, at + 1) == _HEX_MARK:
        at += 2
    start, value = at, 0
    while at < end and at - start < 9:
        digit = int(byte_at(text, at)) - _ZERO
        letter = (int(byte_at(text, at)) | 0x20) - _LETTER_A
        if not (0 <= digit <= 9 or 0 <= letter <= 5):
            break
        value = value * 16 + (digit if 0 <= digit <= 9 else letter + 10)
        at += 1
    return (value if 0 < at - start < 9 else -1), at


@kernel(_nrt=False)
def _scan_name(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Read `b)`, `l 7)` or `r 7)`: the object's slot, or -1, and the position after it."""
    if at >= end:
        return -1, at
    letter, slot = byte_at(text, at), 0
    at += 1
    if letter == _LEFT or letter == _RIGHT:
        number, at = scan_count(text, skip_blanks(text, at, end), end)
        if not 1 <= number <= TEAM_SIZE:
            return -1, at
        slot = number + (TEAM_SIZE if letter == _RIGHT else 0)
    elif letter != _BALL:
        return -1, at
    return (slot if at < end and byte_at(text, at) == _CLOSE else -1), at + 1


@kernel(_nrt=False)
def _scan_details(text: np.ndarray, at: int, end: int, details: np.ndarray, player: int) -> int:
    """Read the two angles and the stamina, if they are there; the position after them, or -1."""
    for column in (1, 2):
        value, after = scan_number(text, skip_blanks(text, at, end), end)
        if after < 0 or not abs(value) < MAX_COORDINATE:
            return at
        details[player, column], at = value, after
    while 0 <= at < end - 2:
        byte = byte_at(text, at)
        if byte == _CLOSE or byte == NEWLINE:
            break
        at += 1
        if byte == _OPEN:
            if byte_at(text, at) == _STAMINA and byte_at(text, at + 1) == SPACE:
                value, after = scan_number(text, at + 2, end)
                if after >= 0 and abs(value) < MAX_STAMINA:
                    details[player, 3] = value
                return _close_group(text, max(at, after), end)
            at = _close_group(text, at, end)
    return at


@kernel(_nrt=False)
def _scan_objects(
    text: np.ndarray, at: int, end: int, motion: np.ndarray, states: np.ndarray, details: np.ndarray
) -> int:
    """Fill one frame's `motion` (23, 4), `states` (22,) and `details` (22, 4); the position after
    it, or -1."""
    seen = 0
    for player in range(PLAYERS):
        for column in range(4):
            details[player, column] = np.nan
    while True:
        at = skip_blanks(text, at, end)
        if at < end and byte_at(text, at) == _CLOSE:
            break
        if at + 1 >= end or byte_at(text, at) != _OPEN:
            return -1
        at += 1
        if byte_at(text, at) == _OPEN:  # other groups, such as a monitor's (pm ..), are passed
            slot, at = _scan_name(text, at + 1, end)
            if slot < 0 or seen >> slot & 1:
                return -1
            seen |= 1 << slot
            if slot:
                at = skip_blanks(text, at, end)
                kind, at = scan_number(text, at, end)
                if at < 0:
                    return -1
                details[slot - 1, 0] = min(kind, MAX_COORDINATE)
                state, at = _scan_state(text, skip_blanks(text, at, end), end)
                if state < 0:
                    return -1
                states[slot - 1] = state
            for column in range(4):
                start = skip_blanks(text, at, end)
                if column and start == at:
                    return -1
                value, at = scan_number(text, start, end)
                if at < 0 or not abs(value) < MAX_COORDINATE:
                    return -1
                motion[slot, column] = value
            if slot:
                at = _scan_details(text, at, end, details, slot - 1)
                if at < 0:
                    return -1
        at = _close_group(text, at, end)
        if at < 0:
            return -1
    for slot in range(1, OBJECTS):
        if not seen >> slot & 1:
            motion[slot, 0], motion[slot, 1] = _BENCH[slot, 0], _BENCH[slot, 1]
            motion[slot, 2] = motion[slot, 3] = 0
            states[slot - 1] = 0
    return at + 1 if seen & 1 else -1


@kernel()
def _scan_lines(
    text: np.ndarray,
    at: int,
    cycles: np.ndarray,
    motion: np.ndarray,
    details: np.ndarray,
    states: np.ndarray,
    events: np.ndarray,
) -> tuple[int, int, int, int]:
    """Fill the arrays, whose last rows are spare. Returns frames, events, a verdict and where.

    `cycles` and `states` get every frame, and `motion` and `details` each cycle's first.
    A row of `events` is a line's start and end and the number of cycles before it.
    """
    end, frames, rows, noted, in_message = len(text), 0, 0, 0, False
    while at < end:
        start = at = skip_blanks(text, at, end)
        if _starts_with(text, at, end, _SHOW):
            cycle, at = scan_count(text, skip_blanks(text, at + len(_SHOW), end), end)
            at = _scan_objects(text, at, end, motion[rows], states[frames], details[rows])
            if cycle < 0 or at < 0:
                return frames, noted, _MALFORMED, start
            at = skip_blanks(text, at, end)
            if at < end and byte_at(text, at) != NEWLINE:
                return frames, noted, _MALFORMED, start
            if frames and cycle < cycles[frames - 1]:
                return frames, noted, _BACKWARDS, start
            in_message = False
            if not frames or cycle > cycles[frames - 1]:  # a stoppage repeats its cycle
                rows += 1
            cycles[frames] = cycle
            frames += 1
        else:
            while at < end and byte_at(text, at) != NEWLINE:
                at += 1
            if _starts_with(text, start, at, _PLAYMODE) or _starts_with(text, start, at, _TEAM):
                events[noted, 0], events[noted, 1], events[noted, 2] = start, at, rows
                noted += 1
            elif in_message or _starts_with(text, start, at, _MESSAGE):
                in_message = not _ends_message(text, start, at)  # its text may hold a line feed
            elif not (
                at == start
                or _starts_with(text, start, at, _PLAYER)
                or _starts_with(text, start, at, _SERVER)
                or _starts_with(text, start, at, _GRAPHIC)
                or _starts_with(text, start, at, _DRAW)
            ):
                return frames, noted, _MALFORMED, start
        if frames == len(cycles) or noted == len(events):
            return frames, noted, _TOO_LONG, start
        at += 1
    return frames, noted, _WHOLE, end


def scan_text(text: bytes, start: int = 0) -> Scan:
    """Read the lines from `start` on. Only the last may be broken: the log was cut there."""
    room = min(len(text) // _SHORTEST_FRAME + 1, MAX_CYCLES) + 1
    cycles = np.empty(room, np.int32)
    motion = np.empty((room, OBJECTS, 4), np.float32)
    details = np.empty((room, PLAYERS, len(DETAILS)), np.float32)
    states = np.empty((room, PLAYERS), np.uint32)
    events = np.empty((min(len(text) // _SHORTEST_EVENT + 1, MAX_EVENTS) + 1, 3), np.int64)
    frames, noted, verdict, stop = _scan_lines(
        np.frombuffer(text, np.uint8), start, cycles, motion, details, states, events
    )
    if verdict == _TOO_LONG:
        raise too_long()

    modes, scores = [], []
    for line_start, line_end, frame in events[:noted].tolist():
        if mode := _MODE_LINE.fullmatch(text, line_start, line_end):
            modes.append(ModeChange(frame, mode[1].decode()))
        elif team := _TEAM_LINE.fullmatch(text, line_start, line_end):
            left, right = (name.decode(errors="replace") for name in team.group(2, 3))
            scores.append(ScoreLine(int(team[1]), (left, right), (int(team[4]), int(team[5]))))
        else:
            verdict, stop = _MALFORMED, line_start
            break
    if verdict == _BACKWARDS:
        raise damaged(text.count(b"\n", 0, stop) + 1, "the cycle number goes back")
    if verdict == _MALFORMED and b"\n" in text[stop:].rstrip():
        raise damaged(text.count(b"\n", 0, stop) + 1, "not a whole record")
    # Complex numbers move x and y together, which is several times faster.
    distinct = np.unique(cycles[:frames])
    pairs = motion[: len(distinct)].view(np.complex64)
    positions, velocities = (pairs[..., part, None].copy().view(np.float32) for part in (0, 1))
    return Scan(
        distinct,
        positions,
        velocities,
        details[: len(distinct)].copy(),
        cycles[:frames].copy(),
        states[:frames].copy(),
        modes,
        scores,
        cut_short=verdict == _MALFORMED,
    )
