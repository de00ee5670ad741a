"""How near each team is to each probe, and the gradients of that for training.

A player's nearness is 1 / (1 + sharpness * |place + lead * velocity - probe|^2).
"""

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.soccer.pitch import PLAYERS, TEAM_SIZE

_ONE = np.float32(1)


@kernel(fastmath=FAST_MATH | {"nnan"})
def pool(
    views: np.ndarray, probes: np.ndarray, lead: np.ndarray, sharpness: np.ndarray
) -> np.ndarray:
    """(views, 2 teams, 2, probes): the nearest player's nearness, and the sum of all.

    `probes` is (views, 2, probes) of x and y.
    """
    pooled = np.zeros((len(views), 2, 2, len(lead)), np.float32)
    for view in range(len(views)):
        at_x, at_y = probes[view, 0], probes[view, 1]
        for player in range(PLAYERS):
            x, y, vx, vy = views[view, 1 + player]
            team = player // TEAM_SIZE
            nearest, crowd = pooled[view, team, 0], pooled[view, team, 1]
            for probe in range(len(lead)):
                dx, dy = x + lead[probe] * vx - at_x[probe], y + lead[probe] * vy - at_y[probe]
                nearness = _ONE / (_ONE + sharpness[probe] * (dx * dx + dy * dy))
                nearest[probe] = max(nearest[probe], nearness)
                crowd[probe] += nearness
    return pooled


@kernel(fastmath=FAST_MATH | {"nnan"})
def pool_gradients(
    views: np.ndarray,
    probes: np.ndarray,
    lead: np.ndarray,
    sharpness: np.ndarray,
    pooled: np.ndarray,
    by_pooled: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By the probes, the lead and the sharpness, from the gradient by what `pool` gave."""
    by_probes, by_lead, by_sharpness = (
        np.zeros_like(probes),
        np.zeros_like(lead),
        np.zeros_like(lead),
    )
    two, rounding = np.float32(2), np.float32(0.99999)
    for view in range(len(views)):
        at_x, at_y, by_x, by_y = (
            probes[view, 0],
            probes[view, 1],
            by_probes[view, 0],
            by_probes[view, 1],
        )
        for player in range(PLAYERS):
            x, y, vx, vy = views[view, 1 + player]
            team = player // TEAM_SIZE
            nearest = pooled[view, team, 0]
            by_nearest, by_crowd = by_pooled[view, team, 0], by_pooled[view, team, 1]
            for probe in range(len(lead)):
                dx, dy = x + lead[probe] * vx - at_x[probe], y + lead[probe] * vy - at_y[probe]
                square = dx * dx + dy * dy
                nearness = _ONE / (_ONE + sharpness[probe] * square)
                is_nearest = np.float32(nearness >= rounding * nearest[probe])
                pull = (by_crowd[probe] + is_nearest * by_nearest[probe]) * nearness * nearness
                by_sharpness[probe] -= pull * square
                pull *= two * sharpness[probe]
                by_x[probe] += pull * dx
                by_y[probe] += pull * dy
                by_lead[probe] -= pull * (dx * vx + dy * vy)
    return by_probes, by_lead, by_sharpness
