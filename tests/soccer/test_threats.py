import numpy as np
import pytest

from harray.soccer.best import threats
from harray.soccer.best.threats import threat_features


def features(ball, velocity=(0, 0), ours=(), theirs=()):
    """With everyone who is not named far away in the other half."""
    positions, velocities = np.zeros((2, 1, 23, 2), np.float32)
    positions[0] = np.c_[np.full(23, -40), np.arange(23)]
    positions[0, 0], velocities[0, 0] = ball, velocity
    for first, players in ((1, ours), (12, theirs)):
        positions[0, first : first + len(players)] = np.reshape(players, (-1, 2))
    return threat_features(positions, velocities)[0]


def test_a_ball_in_flight_by_hand():
    # It is at x = 51 after one cycle and over the line after two; the keeper reaches 1.1 m.
    kept, blocked, scores = features((49, 0), (2, 0), theirs=[(51, 3)])[threats._FLIGHT :][:3]
    assert (kept, blocked) == pytest.approx((1.9, 6)) and scores > 0.95
    assert features((49, 0), (2, 0), theirs=[(51, 0)])[threats._FLIGHT] == pytest.approx(-1.1)
    assert features((49, 9), (2, 0), theirs=[(51, 3)])[threats._FLIGHT + 2] == 0  # wide


def test_a_defender_closes_a_shot():
    open_aims = [
        features((42, 0), ours=[(41.5, 0)], theirs=[(52, 0), defender])[threats._SHOT + 3]
        for defender in ((30, 0), (44.5, 0))
    ]
    assert open_aims[0] > 3 and open_aims[1] < open_aims[0] - 1


def test_a_pass_counts_only_if_it_is_onside_and_open():
    def to_feet(defender):
        found = features((35, 15), ours=[(34.5, 15), (42, 0)], theirs=[(52, 0), defender])
        return found[threats._MOVES]

    assert to_feet((45, -20)) > 0.8
    assert to_feet((36, -20)) < 0.05
    assert to_feet((42.5, 1)) < 0.5 * to_feet((45, -20))
