"""Kicks, tackles and catches, from the flags that the server sets in the frame after each."""

from typing import NamedTuple

import numpy as np

from harray.soccer.pitch import SIDES, TEAM_SIZE, Side

KICK, TACKLE, CATCH = "kick", "tackle", "catch"
# A failed kick or catch sets both of its flags, and a failed tackle only the second.
_FLAGS = {KICK: (0x2, 0x4), TACKLE: (0x1000, 0x2000), CATCH: (0x10, 0x20)}
_TACKLE_FRAMES = 10  # a tackle's flags stay for as long as the player lies


class Action(NamedTuple):
    cycle: int  # in which it was done
    side: Side
    player: int  # from 1 to 11
    kind: str
    success: bool
    stoppage: bool  # whether the clock stood still


def actions_in(cycles: np.ndarray, states: np.ndarray) -> tuple[Action, ...]:
    """From every frame's cycle (F,) and flags (F, 22), with those that repeat a cycle."""
    found = []
    done_in = np.r_[cycles[:1] - 1, cycles[:-1]]
    for kind, (done, failed) in _FLAGS.items():
        flags = states & (done | failed)
        frames, slots = _tackles(flags) if kind == TACKLE else np.nonzero(flags)
        columns = frames, slots, done_in[frames], flags[frames, slots] == done, cycles[frames]
        for frame, slot, cycle, success, seen_in in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            side, player = divmod(slot, TEAM_SIZE)
            found.append(
                (frame, Action(cycle, SIDES[side], player + 1, kind, success, cycle == seen_in))
            )
    return tuple(action for _, action in sorted(found))


def _tackles(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frame and the player of each. One may follow another with no frame between."""
    slots, frames = np.nonzero(flags.T)
    begins = np.ones(len(frames), bool)
    begins[1:] = (
        (np.diff(frames) != 1) | (np.diff(slots) != 0) | (np.diff(flags[frames, slots]) != 0)
    )
    places = np.arange(len(frames))
    is_new = (places - np.maximum.accumulate(places * begins)) % _TACKLE_FRAMES == 0
    return frames[is_new], slots[is_new]
