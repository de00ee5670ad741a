import dataclasses

import numpy as np
import pytest
from sklearn import metrics

from harray.errors import InputError
from harray.soccer.learning.form import form, forms, scored_between
from harray.soccer.learning.history import history
from harray.soccer.learning.metrics import (
    mean_error,
    probability_summary,
    probability_tally,
    ratio_interval,
    window_errors,
)
from harray.soccer.learning.situations import (
    UNKNOWN,
    as_left,
    cycles_to_goal,
    window_scores,
    windows,
)
from harray.soccer.learning.splits import split_matches
from harray.soccer.logs.gamelog import GameLog, Goal
from harray.soccer.logs.record import MatchRecord
from harray.soccer.paper.inputs import CONTEXT, offsets, situations_at
from tests.soccer.matches import sample_match


def match(goals, complete=True):
    """Cycles 1 to 600 without 300, in which every coordinate is the cycle's number."""
    cycles = np.delete(np.arange(1, 601, dtype=np.int32), 299)
    positions = np.broadcast_to(cycles[:, None, None].astype(np.float32), (599, 23, 2))
    modes, states = np.full(599, "play_on", object), np.ones((599, 22), np.uint32)
    goals = tuple(Goal(*goal) for goal in goals)
    return GameLog(
        cycles, positions, 0 * positions, states, modes, ("A", "B"), (0, 0), goals, complete
    )


def test_windows_by_hand():
    crossing = [(50, "left"), (150, "left"), (350, "left")]
    log = match(sorted([*crossing, (100, "right"), (201, "left"), (500, "left")]))
    found = windows(log, "left")
    assert found.dropped == 3
    assert log.cycles[found.rows()].tolist() == [list(range(151, 201)), list(range(450, 500))]
    assert window_scores(1)[[0, -1]].tolist() == [0, 49]


@pytest.mark.parametrize(
    ("model", "first", "last"),
    [
        (1, [450], [499]),
        (2, range(448, 453), [497, 498, 499, 500, 500]),
        (3, [448, 449, 450], [497, 498, 499]),
        (4, [450, 451, 452], [499, 500, 500]),
    ],
)
def test_what_each_model_sees_of_three_situations(model, first, last):
    log = match([(500, "left")])
    frames = log.positions[windows(log, "left").rows(CONTEXT, CONTEXT)]
    seen = situations_at(frames, offsets(model, 3), 24)
    assert seen.shape[::2] == (50, 24)
    assert (seen[0, :, 0].tolist(), seen[-1, :, 0].tolist()) == (list(first), last)


def test_every_cycles_label():
    log = match([(100, "left")])
    waits = dict(zip(log.cycles.tolist(), cycles_to_goal(log, "left").tolist(), strict=True))
    assert [waits[cycle] for cycle in (49, 50, 99, 100, 600)] == [0, 50, 1, 0, 0]
    assert not cycles_to_goal(log, "right").any()
    assert cycles_to_goal(match([], complete=False), "left")[[-51, -50]].tolist() == [0, UNKNOWN]


def test_the_right_team_as_the_left():
    turned = as_left(np.arange(46.0).reshape(23, 2), "right")
    assert turned[[0, 1, 12]].tolist() == [[0, -1], [-24, -25], [-2, -3]]


def test_history_fills_gaps_from_the_past_alone():
    log = match([])
    known = history(log.cycles, log.positions, log.velocities, log.present, np.array([2, 300]))
    expected = [[3, 2, 1, 1, 1, 1, 1], [302, 301, 300, 299, 298, 294, 286]]
    assert known.positions[:, :, 0, 0].tolist() == expected


def records(count, goals, **changes):
    record = MatchRecord.of("", match(goals))
    return [
        dataclasses.replace(record, digest=f"{goals}{changes}{n}", **changes) for n in range(count)
    ]


def test_the_split_is_by_match_and_ignores_order():
    given = records(100, [(99, "left")]) + records(7, [], right="C") + records(2, [], absence="x")
    split = split_matches(given, 0, ["C+A"])
    assert split.counts == {"train": 70, "validation": 10, "test": 20, "held out": 7}
    assert len({record.digest for part in split.parts.values() for record in part}) == 107
    assert split_matches(given[::-1], 0, ["A+C"]).digest == split.digest
    assert split_matches(given, 1, ["A+C"]).digest != split.digest


def test_few_goals_reach_every_side_and_too_few_are_refused():
    split = split_matches(records(3, [(99, "left")]) + records(40, []), 0)
    assert [sum(len(r.goals) for r in part) for part in split.parts.values()] == [1, 1, 1, 0]
    with pytest.raises(InputError, match="too few goals"):
        split_matches(records(2, [(99, "left")]) + records(40, []), 0)


def test_errors_by_hand():
    seeds = [window_errors(np.repeat([1.0, 1, 4], 50) + s, np.array([0, 0, 2]), 3) for s in (0, 1)]
    found = vars(mean_error(seeds))
    # Two matches, with residuals of -100 and 100 over a mean of 75 cycles; one degree of freedom.
    assert [found["mae"], *found["interval"]] == pytest.approx([2.5, 0, 2.5 + 12.7062 * 100 / 75])
    assert found["spread"] == pytest.approx(0.5**0.5)


def test_probability_figures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    chances = random.beta(0.2, 3, (5, 4000))
    scored = random.random(chances.shape) < chances
    found = dataclasses.asdict(
        probability_summary(
            "", np.array([list(map(probability_tally, chances, scored, strict=True))])
        )
    )
    pair = scored.ravel(), chances.ravel()
    assert found["brier_skill"] == pytest.approx(1 - metrics.brier_score_loss(*pair) / scored.var())
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(*pair), abs=1e-3)
    assert found["average_precision"] == pytest.approx(
        metrics.average_precision_score(*pair), abs=5e-3
    )
    assert all(
        abs(band["predicted"] - band["observed"]) < 0.1 for band in found["calibration"][:-2]
    )


def test_one_window_gives_no_interval():
    assert mean_error([window_errors(np.arange(50.0), np.array([1]), 3)]).interval is None


@pytest.mark.parametrize("matches", [3, 25])
def test_an_interval_holds_the_truth_as_often_as_it_says(matches):
    random = np.random.default_rng(0)
    intervals = [
        ratio_interval(50 * random.normal(20, 1, matches), [50] * matches) for _ in range(60)
    ]
    assert np.mean([low < 20 < high for low, high in intervals]) > 0.87


def test_form_follows_the_goals_even_where_their_frames_are_missing():
    log = sample_match()
    in_play = log.positions[np.abs(log.positions[:, 0, 0]) < 52.5, 0]
    for ball in (log.positions[:, 0], in_play):
        assert tuple(scored_between(ball[:-1], ball[1:]).sum(axis=0)) == log.score
    assert not forms(log)[0].any()
    # With the 0.66 goals in 1,800 cycles that a match begins with, that is twice 2.2 in 6,000.
    assert form(np.array(3.74), 4200) == pytest.approx(np.log(2))
