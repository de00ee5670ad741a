"""Drawing a match's training examples for the simulator and for the evaluator."""

from __future__ import annotations

import numpy as np

from harray.runtime.model_file import Arrays
from harray.soccer.best.evaluator import LOOKS_AHEAD, Examples, ball_course, evaluator_inputs
from harray.soccer.best.simulator import STEPS, examples, simulate
from harray.soccer.gamelog import SIDES, GameLog
from harray.soccer.history import History, history
from harray.soccer.situations import UNKNOWN, cycles_to_goal, spell_starts

_ATTACKING_X = 20.0
_KEPT_ATTACKING, _KEPT_ELSEWHERE = 0.3, 0.05  # of the cycles with no goal ahead


def known_at(log: GameLog, rows: np.ndarray) -> History:
    return history(log.cycles, log.positions, log.velocities, rows)


def _waits(log: GameLog) -> np.ndarray:
    return np.stack([cycles_to_goal(log, side) for side in SIDES], axis=1)


def motion_examples(log: GameLog, count: int, random: np.random.Generator) -> Arrays:
    """Both views of up to `count` cycles, with more of those before a goal."""
    starts = spell_starts(log)
    rows = np.flatnonzero(starts[STEPS:] == starts[:-STEPS])
    priority = random.exponential(size=len(rows)) / (1 + 4 * (_waits(log)[rows] > 0).any(axis=1))
    rows = np.sort(rows[np.argsort(priority)[:count]])
    future = log.positions[rows[:, None] + np.arange(1, STEPS + 1)]
    inputs, moved = examples(known_at(log, rows), future)
    return {"inputs": inputs.astype(np.float16), "moved": moved.astype(np.float16)}


def situation_examples(
    log: GameLog, simulator: Arrays, thinning: float, random: np.random.Generator
) -> Examples:
    """Every cycle before a goal and a sample of the others, with the simulator's futures."""
    waits, facing = _waits(log), np.array([1, -1], np.float32)
    attacking = log.positions[:, :1, 0] * facing > _ATTACKING_X
    chance = np.where(
        waits > 0, 1, thinning * np.where(attacking, _KEPT_ATTACKING, _KEPT_ELSEWHERE)
    )
    kept = (random.random((len(waits), 1)) < chance) & (waits != UNKNOWN)
    rows = np.flatnonzero(kept.any(axis=1))
    known = known_at(log, rows)
    inputs = evaluator_inputs(known, simulate(simulator, known))
    starts = spell_starts(log)
    spell_ends = np.searchsorted(starts, starts[rows], side="right") - 1
    ball = log.positions[np.minimum(rows[:, None] + LOOKS_AHEAD, spell_ends[:, None]), 0]
    course = ball_course(ball[:, None] * facing[:, None, None])
    used = kept[rows]
    counts = (1 / chance[rows][used]).astype(np.float32)
    return Examples(inputs[used.ravel()], waits[rows][used], course[used], counts)
