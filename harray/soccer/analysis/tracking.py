"""A match in Second Spectrum's format, which kloppy and other football tools load."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from harray.errors import InputError
from harray.results.analysis import WrittenTracking
from harray.results.records import Result
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.outputs import TABLE, Made, claim_files, require_replaceable
from harray.soccer.analysis.match_summary import last_to_touch
from harray.soccer.learning.situations import KICK_OFF_MODES
from harray.soccer.logs.files import read_log
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import play_digest
from harray.soccer.logs.touches import PLAY_ON
from harray.soccer.pitch import GOALIE_FLAG, SIDES, TEAM_SIZE, slot_of

_GROUNDS, _RATE = ("home", "away"), 10  # left, right; frames a second


def tracking(
    log: Where | GameLog, output: Where, *, overwrite: bool = False
) -> Result[WrittenTracking]:
    """Write `output`, a .jsonl file with a line for each cycle, and its metadata beside it."""
    frames = Location.of(output)
    if not frames.name.lower().endswith(".jsonl"):
        raise InputError(f"{frames} must end in .jsonl")
    metadata = frames.sibling(f"{frames.name[: -len('.jsonl')]}.meta.json")
    with claim_files([frames, metadata], [] if isinstance(log, GameLog) else [Location.of(log)]):
        for file in (frames, metadata):
            require_replaceable(file, Made(TABLE), overwrite)
        match = (log if isinstance(log, GameLog) else read_log(log)).without_shoot_out()
        if not len(match.cycles):
            raise InputError("the log holds only a shoot-out")
        starts = _half_starts(match)
        frames.write_bytes(msgspec.json.Encoder().encode_lines(_frames(match, starts)))
        metadata.write_bytes(json.dumps(_metadata(match, starts), indent=1).encode())
    return Result(
        WrittenTracking(frames=len(match.cycles), raw_data=str(frames), meta_data=str(metadata))
    )


def _half_starts(log: GameLog) -> list[int]:
    """The rows of the kick-offs that follow no goal."""
    waiting = np.isin(log.play_modes, KICK_OFF_MODES)
    after_goal = np.isin(log.cycles[:-1], [goal.cycle for goal in log.goals])
    return [0, *(np.flatnonzero(waiting[1:] & ~waiting[:-1] & ~after_goal) + 1).tolist()]


def _frames(log: GameLog, starts: list[int]) -> Iterator[dict[str, Any]]:
    """The format's y runs up, and its teams change ends at half time."""
    halves = np.searchsorted(starts, np.arange(len(log.cycles)), side="right")
    turned = np.where(halves % 2, 1, -1)[:, None, None] * np.array([1, -1])
    places = np.pad(log.positions * turned, ((0, 0), (0, 0), (0, 1))).round(4)
    speeds, present = (_RATE * np.hypot(*log.velocities.astype(float).T).T).round(3), log.present
    for row, (half, last) in enumerate(zip(halves.tolist(), last_to_touch(log), strict=True)):
        objects = [
            {"xyz": p, "speed": s}
            for p, s in zip(places[row].tolist(), speeds[row].tolist(), strict=True)
        ]
        yield {
            "period": half,
            "frameIdx": int(log.cycles[row]),
            "gameClock": int(log.cycles[row] - log.cycles[starts[half - 1]]) / _RATE,
            "live": log.play_modes[row] == PLAY_ON,
            "lastTouch": _GROUNDS[max(last, 0)],
            "ball": objects[0],
            **{
                f"{ground}Players": [
                    {"playerId": f"{side[0]}{number}", "number": number, **objects[1 + slot]}
                    for number in range(1, TEAM_SIZE + 1)
                    if present[row, slot := slot_of(side, number)]
                ]
                for ground, side in zip(_GROUNDS, SIDES, strict=True)
            },
        }


def _metadata(log: GameLog, starts: list[int]) -> dict[str, Any]:
    ends = [start - 1 for start in starts[1:]] + [-1]
    # kloppy splits the description at these marks. The teams' ids keep their exact names.
    names = [team.replace("-", "_").replace(":", "_") for team in log.teams]
    keepers = (log.states & GOALIE_FLAG).any(axis=0)
    metadata = {
        "ssiId": play_digest(log.teams, log.positions),
        "description": " - ".join(names),
        "fps": _RATE,
        "pitchLength": 105,
        "pitchWidth": 68,
        # The format needs a date, and a log has none.
        "year": 1970,
        "month": 1,
        "day": 1,
        "periods": [
            {
                "number": half,
                "startFrameIdx": int(log.cycles[a]),
                "endFrameIdx": max(1, int(log.cycles[b])),
            }
            for half, (a, b) in enumerate(zip(starts, ends, strict=True), start=1)
        ],
    }
    for ground, side, team, score in zip(_GROUNDS, SIDES, log.teams, log.score, strict=True):
        players = [
            {
                "optaId": f"{side[0]}{number}",
                "name": f"{team} {number}",
                "number": number,
                "position": "GK" if keepers[slot_of(side, number)] else "",
            }
            for number in range(1, TEAM_SIZE + 1)
        ]
        metadata |= {f"{ground}OptaId": team, f"{ground}Score": score, f"{ground}Players": players}
    return metadata
