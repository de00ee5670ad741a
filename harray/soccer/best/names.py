"""The name of every input of the simulator and the evaluator, in the order of their columns.

Model files list the names that they were trained on, so a model is always given its own inputs.
"""

from harray.soccer.learning.history import LAGS


def _of(subject: str, *measures: str) -> list[str]:
    return [f"{subject}: {measure}" for measure in measures]


def _xy(*vectors: str) -> list[str]:
    return [f"{vector} {axis}" for vector in vectors for axis in "xy"]


_PLACE = (
    *("x", "y", "log distance to goal", "goal's opening", "shot margin", "log free space"),
    *("defenders ahead", "nearness to goal"),
)
_PLAYER = _xy("direction from ball", "velocity")
_RECEIVER = (*_PLACE, "pass margin", "onside", *_xy("velocity"), "log pass length", "speed")

STATE = [
    *_of(
        "ball", *_PLACE, *_xy("velocity"), "speed", "speed to goal", "on target", "soon on target"
    ),
    *_of("chase", "log our time", "log their time", "our lead", "log their second's time"),
    *_of("meeting point", *_PLACE, "over goal line", "over touchline"),
    *(
        name
        for team in ("mate", "opponent")
        for rank in (1, 2, 3)
        for name in _of(f"{team} {rank} by distance to ball", *_PLAYER)
    ),
    *_of("offside line", "x", "log distance from ball"),
    *_of("keeper", *_PLAYER, "x", "y"),
    *(name for rank in (1, 2, 3) for name in _of(f"defender {rank}", "log distance to goal", "y")),
    *(name for rank in (1, 2, 3) for name in _of(f"receiver {rank}", *_RECEIVER)),
    *(
        name
        for team in ("our mean", "their mean")
        for name in _of(team, "x", "y", "velocity x", "speed")
    ),
]
THREATS = [
    *_of("possession", "ours", "our lead", "we have it", "they have it"),
    *_of("possession", "log keeper's time", "ours behind the line"),
    *_of("ball in flight", "past keeper", "past others", "goes in"),
    *_of("shot", "best margin", "past keeper", "past others", "open aims"),
    *_of("shot", "open aims if ours", "goes in if ours"),
    *(
        name
        for move in ("pass to feet", "pass into space", "dribble")
        for name in _of(move, "close", "shot after", "behind the line", "in range", "total close")
    ),
    *(
        name
        for team in ("our crowd", "their crowd")
        for name in _of(team, "near goal", "near ball", "advancing")
    ),
]
SIMULATED = [f"simulated {name}" for name in STATE]
EVALUATOR = [
    *STATE,
    *(name for lag in LAGS[1:] for name in _of(f"ball {lag} cycles ago", *_xy("offset"))),
    *SIMULATED,
    *THREATS,
]

SIMULATOR = [
    *_xy("step", "offset to ball", *(f"step {lag} back" for lag in range(1, 6)), "velocity"),
    *("step length", "last step's length", "x", "y"),
    *_of("ball", "x", "y", *_xy("velocity", "step", "step 4 back", "direction")),
    *_of("our chaser", *_xy("direction", "step")),
    *_of("their chaser", *_xy("direction", "step")),
    *("our chaser's nearness", "their chaser's nearness", "is the ball", "is our chaser"),
    *_xy("our drift", "their drift"),
    *("onside", "ball: speed", *_xy("heading", "change of step", "last change of step")),
    *(
        name
        for axis in "xy"
        for name in _of(f"role in {axis}", "offset", "rank", "team's middle", "team's spread")
    ),
]
