"""The JSON format: one list of records. Server 19 and rcgverconv write each as {"show": {...}},
and servers 17 and 18 as {"type": "show", ...}."""

import json
import math
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from harray.soccer.logs.scan import (
    MAX_COORDINATE,
    MAX_CYCLES,
    MAX_EVENTS,
    ModeChange,
    Scan,
    ScoreLine,
    damaged,
    too_long,
)
from harray.soccer.pitch import OBJECTS, PLAYERS, TEAM_SIZE, bench_positions

_BETWEEN_RECORDS = re.compile(r"[\s,]*")
_MAX_RECORD = 1 << 20  # a frame takes 7 KB
_MAX_RECORDS = 5_000_000  # a match has 7,000, or 200,000 with its clients' messages
_SIDE_OFFSET = {"l": 0, "r": TEAM_SIZE}
_DETAIL_KEYS = ("type", "body", "neck", "stamina")
_UNKNOWN = [math.nan] * len(_DETAIL_KEYS)
_BENCH = [(float(x), float(y), 0.0, 0.0) for x, y in bench_positions()]


def _records(text: str) -> Iterator[tuple[int, Any]]:
    """Each record with its position. A last record of None says that the log was cut."""
    # The server copies its clients' messages into the log as they are, control characters too.
    decoder, at = json.JSONDecoder(strict=False), text.index("[") + 1
    window, window_start = "", 0
    while True:
        at = _BETWEEN_RECORDS.match(text, at).end()  # type: ignore[union-attr]
        if text[at : at + 1] == "]" and not text[at + 1 :].strip():
            return
        if at + _MAX_RECORD > window_start + len(window) < len(text):
            window, window_start = text[at : at + 2 * _MAX_RECORD], at  # bounds one record's cost
        try:
            record, end = decoder.raw_decode(window, at - window_start)
        except (ValueError, RecursionError) as error:
            stop = window_start + getattr(error, "pos", at - window_start)
            if "\n" in text[stop:].rstrip() or len(text) - at > _MAX_RECORD:
                raise damaged(text.count("\n", 0, stop) + 1, "not a whole record") from None
            yield at, None
            return
        yield at, {} if record is None else record
        at = window_start + end


def _whole(value: Any, limit: int) -> int:
    if type(value) is not int or not 0 <= value < limit:
        raise ValueError(value)
    return value


def _frame(show: dict[str, Any]) -> tuple[array[float], array[float], array[int]]:
    ball, states = show["ball"], array("I", [0] * PLAYERS)
    rows = [(ball["x"], ball["y"], ball.get("vx", 0), ball.get("vy", 0)), *_BENCH[1:]]
    details = [_UNKNOWN] * PLAYERS
    for player in show.get("players", ()):
        slot = _SIDE_OFFSET[player["side"]] + _whole(player["unum"] - 1, TEAM_SIZE)
        rows[slot + 1] = (player["x"], player["y"], player["vx"], player["vy"])
        states[slot] = player["state"]
        details[slot] = [player.get(key, math.nan) for key in _DETAIL_KEYS]
    motion = array("f", [value for row in rows for value in row])
    if not np.abs(np.frombuffer(motion, np.float32)).max() < MAX_COORDINATE:
        raise ValueError("out of range")
    return motion, array("f", [value for row in details for value in row]), states


def _score_line(team: dict[str, Any]) -> ScoreLine:
    sides = {each["side"]: each for each in team["teams"]} if "teams" in team else team
    left, right = sides["l"], sides["r"]
    return ScoreLine(
        _whole(max(team["time"], 0), 10**9),
        (str(left["name"] or "null"), str(right["name"] or "null")),
        (_whole(left["score"], 10**4), _whole(right["score"], 10**4)),
    )


def scan_json(content: bytes) -> Scan:
    text = content.decode(errors="replace")
    cycles, motion, states = array("i"), array("f"), array("I")
    details, shown_cycles = array("f"), array("i")
    cut_short, dated = False, 0
    modes: list[ModeChange] = []
    scores: list[ScoreLine] = []
    for count, (at, record) in enumerate(_records(text)):
        if (
            len(shown_cycles) > MAX_CYCLES
            or len(modes) + len(scores) > MAX_EVENTS
            or count > _MAX_RECORDS
        ):
            raise too_long()
        if record is None:
            cut_short = True
            break
        try:
            if "type" in record:
                record = {record["type"]: record}
            if show := record.get("show"):
                cycle = _whole(show["time"], 10**9)
                if cycles and cycle < cycles[-1]:
                    raise ValueError("the cycle number goes back")
                # rcgverconv dates a score by the frame before it, and the server by the next.
                scores[dated:] = [line._replace(cycle=cycle) for line in scores[dated:]]
                dated = len(scores)
                frame_motion, frame_details, frame_states = _frame(show)
                shown_cycles.append(cycle)
                states.extend(frame_states)
                if not cycles or cycle > cycles[-1]:  # a stoppage repeats its cycle
                    cycles.append(cycle)
                    motion.extend(frame_motion)
                    details.extend(frame_details)
            elif mode := record.get("playmode"):
                modes.append(ModeChange(len(cycles), str(mode["mode"])))
            elif team := record.get("team"):
                scores.append(_score_line(team))
        except AttributeError, KeyError, OverflowError, TypeError, ValueError:
            line = text.count("\n", 0, at) + 1
            raise damaged(line, "not a record that the server writes there") from None
    frames = np.array(motion, np.float32).reshape(-1, OBJECTS, 4)
    return Scan(
        np.array(cycles, np.int32),
        frames[..., :2].copy(),
        frames[..., 2:].copy(),
        np.array(details, np.float32).reshape(-1, PLAYERS, len(_DETAIL_KEYS)),
        np.array(shown_cycles, np.int32),
        np.array(states, np.uint32).reshape(-1, PLAYERS),
        modes,
        scores,
        cut_short,
    )
