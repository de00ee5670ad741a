"""A match's replay: the pitch, the predicted positions, and both teams' curves."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from harray.report.html import Markup, asset, note, page, tag

_UNKNOWN = -32768


def _packed(values: np.ndarray, scale: float) -> dict[str, Any]:
    whole = np.nan_to_num(np.clip(values * scale, -32767, 32767), nan=_UNKNOWN).round()
    return {"scale": scale, "int16": base64.b64encode(whole.astype("<i2").tobytes()).decode()}


def replay_page(
    subject: str,
    teams: Sequence[str],
    goals: Sequence[dict[str, Any]],
    notes: Sequence[str],
    cycles: np.ndarray,
    positions: np.ndarray,
    scores: np.ndarray,
    probabilities: np.ndarray,
    predicted: np.ndarray,
) -> str:
    match = {
        "teams": list(teams),
        "goals": list(goals),
        "cycles": cycles.tolist(),
        "positions": _packed(positions, 100),
        "predicted": _packed(predicted, 100),
        "scores": _packed(scores, 100),
        "probabilities": _packed(probabilities, 10_000),
    }
    data = Markup(json.dumps(match).replace("<", "\\u003c"))  # no name can close the script
    left, right = (
        tag("div", tag("b", name), tag("span", id=f"{side}-rating"), class_=side)
        for name, side in zip(teams, ("left", "right"), strict=True)
    )
    speeds = [tag("option", f"{speed}x", value=speed) for speed in (1, 2, 5, 20)]
    return page(
        f"{teams[0]} v {teams[1]}",
        subject,
        [note(f"Note: {line}.") for line in notes],
        tag(
            "div",
            left,
            tag("div", tag("b", id="score"), tag("span", id="cycle")),
            right,
            id="board",
        ),
        tag("canvas", id="pitch", width=1840, height=1200, aria_label="the pitch"),
        tag(
            "div",
            tag("button", "Play", id="play"),
            tag("button", "Next goal", id="next-goal"),
            tag(
                "input",
                id="scrub",
                type="range",
                min=0,
                max=len(cycles) - 1,
                value=0,
                aria_label="cycle",
            ),
            tag("select", speeds, id="speed", aria_label="speed"),
            id="controls",
        ),
        tag("canvas", id="curves", width=1840, height=520, aria_label="both teams' curves"),
        note(
            "Rings show the predicted positions. The goal probability is that of scoring within 50 "
            "cycles. The SituationScore is 50 less the cycles to that goal, if it comes, and is "
            "drawn faintly where that is unlikely. Dashed lines mark the goals."
        ),
        tag("script", data, type="application/json", id="match"),
        tag("script", asset("replay.js")),
    )
