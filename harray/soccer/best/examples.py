"""Drawing a match's training examples for the simulator and for the evaluator."""

from typing import NamedTuple

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.evaluator import evaluator_inputs
from harray.soccer.best.open_goals import open_goals
from harray.soccer.best.reach import GOAL_LINE, GOAL_X
from harray.soccer.best.simulator import STEPS, examples, simulate
from harray.soccer.learning.form import forms
from harray.soccer.learning.history import History, history
from harray.soccer.learning.situations import UNKNOWN, goal_waits, spell_starts
from harray.soccer.logs.gamelog import GameLog

LOOKS_AHEAD = np.array([3, 6, 10, 15, 22, 30, 40, 50])
_SOONEST_LATER, _LATEST_LATER = 2, 10
_ATTACKING_X = 20.0
_KEPT_ATTACKING, _KEPT_ELSEWHERE = 0.6, 0.1  # of the cycles with no goal ahead
_OPEN_GOALS_A_MATCH, _LONGEST_RUN = 80, 35  # a longer run may not end in time
_OPEN_GOAL_WEIGHT = 3.0


class Examples(NamedTuple):
    """For the evaluator. Each row is one team's view of one cycle."""

    inputs: np.ndarray  # (N, inputs)
    waits: np.ndarray  # (N,): n if the team scores in n cycles, else 0
    course: np.ndarray  # (N, looks ahead): the ball's later log distances from the goal
    counts: np.ndarray  # (N,): how many cycles each stands for, since quiet ones are thinned
    later_inputs: np.ndarray  # (N, inputs): the same view a few cycles on
    later_by: np.ndarray  # (N,): how many; 0 if a goal or a break comes first
    forms: np.ndarray  # (N,)
    real: np.ndarray  # (N,): False for a made-up scene


def known_at(log: GameLog, rows: np.ndarray) -> History:
    return history(log.cycles, log.positions, log.velocities, log.present, rows)


def motion_examples(log: GameLog, count: int, random: np.random.Generator) -> Arrays:
    """Both views of up to `count` cycles, with more of those before a goal."""
    starts = spell_starts(log)
    rows = np.flatnonzero(starts[STEPS:] == starts[:-STEPS])
    priority = random.exponential(size=len(rows)) / (
        1 + 4 * (goal_waits(log)[rows] > 0).any(axis=1)
    )
    rows = np.sort(rows[np.argsort(priority)[:count]])
    future = log.positions[rows[:, None] + np.arange(1, STEPS + 1)]
    inputs, moved = examples(known_at(log, rows), future)
    return {"inputs": inputs.astype(np.float16), "moved": moved.astype(np.float16)}


def situation_examples(
    log: GameLog, simulator: Arrays, thinning: float, random: np.random.Generator
) -> Examples:
    """Every cycle before a goal, a sample of the others, and some open goals."""
    played = _played(log, simulator, thinning, random)
    made_up = _open_goals(log, simulator, round(thinning * _OPEN_GOALS_A_MATCH) + 1, random)
    pairs = zip(played, made_up, strict=True)
    return Examples(
        *(np.concatenate(pair, dtype=pair[0].dtype, casting="unsafe") for pair in pairs)
    )


def _played(
    log: GameLog, simulator: Arrays, thinning: float, random: np.random.Generator
) -> Examples:
    waits, facing = goal_waits(log), np.array([1, -1], np.float32)
    ball_x = log.positions[:, :1, 0] * facing
    attacking = ball_x > _ATTACKING_X
    chance = np.where(
        waits > 0, 1, thinning * np.where(attacking, _KEPT_ATTACKING, _KEPT_ELSEWHERE)
    )
    kept = (random.random((len(waits), 1)) < chance) & (waits != UNKNOWN) & (ball_x <= GOAL_LINE)
    rows, sides = np.nonzero(kept)

    starts = spell_starts(log)
    ends = np.searchsorted(starts, starts[rows], side="right") - 1
    later_by = random.integers(_SOONEST_LATER, _LATEST_LATER + 1, len(waits))[rows]
    later_by[rows + later_by >= ends] = 0
    needed, places = np.unique(np.concatenate([rows, rows + later_by]), return_inverse=True)
    known = known_at(log, needed)
    now, later = np.split(_inputs(known, simulator)[2 * places + np.tile(sides, 2)], 2)

    ball = log.positions[np.minimum(rows[:, None] + LOOKS_AHEAD, ends[:, None]), 0]
    course = _course(np.hypot(GOAL_X - ball[..., 0] * facing[sides, None], ball[..., 1]))
    counts = (1 / chance[kept]).astype(np.float32)
    own_forms, real = forms(log)[kept].astype(np.float32), np.ones(len(now), bool)
    return Examples(now, waits[kept], course, counts, later, later_by, own_forms, real)


def _open_goals(
    log: GameLog, simulator: Arrays, count: int, random: np.random.Generator
) -> Examples:
    scenes = open_goals(log, count, random)
    waits = scenes.waits.round() * (random.random(count) < scenes.probabilities)
    ball, inputs = scenes.known.positions[:, 0, 0], _inputs(scenes.known, simulator)[::2]
    still_to_go = (1 - LOOKS_AHEAD / scenes.waits[:, None]).clip(0)
    course = _course(np.hypot(GOAL_X - ball[:, :1], ball[:, 1:]) * still_to_go)
    whole = Examples(
        inputs, waits, course, np.full(count, _OPEN_GOAL_WEIGHT), inputs, *np.zeros((3, count))
    )
    return Examples(*(column[scenes.waits <= _LONGEST_RUN] for column in whole))


def _inputs(known: History, simulator: Arrays) -> np.ndarray:
    return evaluator_inputs(known, simulate(simulator, known)).astype(np.float16)


def _course(distances: np.ndarray) -> np.ndarray:
    return np.log(3 + distances) - 3
