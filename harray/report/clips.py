"""Cycles of a match, packed for the viewer in a page."""

import base64
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from harray.results.situations import ScoredGoal

_UNKNOWN = -32768
_SCALES = {
    "positions": 100,
    "predicted": 100,
    "body_angles": 1,
    "stamina": 0.1,
    "probabilities": 10_000,
    "scores": 100,
}


@dataclass(frozen=True, eq=False)
class Clip:
    teams: list[str]
    goals: list[ScoredGoal]  # of the whole match
    cycles: np.ndarray  # (T,)
    play_modes: np.ndarray
    positions: np.ndarray  # (T, 23, 2)
    predicted: np.ndarray
    body_angles: np.ndarray  # (T, 22)
    stamina: np.ndarray
    probabilities: np.ndarray  # (T, 2)
    scores: np.ndarray

    def packed(self) -> dict[str, Any]:
        modes = self.play_modes
        changes = np.flatnonzero(np.r_[True, modes[1:] != modes[:-1]]).tolist()
        return {
            "teams": self.teams,
            "goals": [asdict(goal) for goal in self.goals],
            "cycles": self.cycles.tolist(),
            "modes": [[row, modes[row]] for row in changes],
            "arrays": {
                name: _packed(getattr(self, name), scale) for name, scale in _SCALES.items()
            },
        }


def _packed(values: np.ndarray, scale: float) -> dict[str, Any]:
    whole = np.nan_to_num(np.clip(values * scale, -32767, 32767), nan=_UNKNOWN).round()
    return {"scale": scale, "int16": base64.b64encode(whole.astype("<i2").tobytes()).decode()}
