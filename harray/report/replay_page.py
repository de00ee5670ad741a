"""A match's replay: the pitch, the predicted positions, and both teams' curves."""

from __future__ import annotations

import base64
from dataclasses import asdict
from typing import Any

import numpy as np

from harray.report.pages import page
from harray.report.table import note_lines
from harray.results.situations import RatedMatch

_UNKNOWN = -32768


def _packed(values: np.ndarray, scale: float) -> dict[str, Any]:
    whole = np.nan_to_num(np.clip(values * scale, -32767, 32767), nan=_UNKNOWN).round()
    return {"scale": scale, "int16": base64.b64encode(whole.astype("<i2").tobytes()).decode()}


def _by_cycle(sides: dict[str, list[float]]) -> np.ndarray:
    return np.array([sides["left"], sides["right"]]).T


def replay_page(
    subject: str, rated: RatedMatch, positions: np.ndarray, predicted: np.ndarray
) -> str:
    match = {
        "teams": rated.teams,
        "goals": [asdict(goal) for goal in rated.goals],
        "cycles": rated.cycles,
        "positions": _packed(positions, 100),
        "predicted": _packed(predicted, 100),
        "scores": _packed(_by_cycle(rated.situation_score), 100),
        "probabilities": _packed(_by_cycle(rated.goal_probability), 10_000),
    }
    title = " v ".join(rated.teams)
    return page("replay.html", title, subject, "", note_lines(rated.notes), match=match)
