"""The statistics of `compare`, `league` and `tune`, on made-up scores."""

import json
import subprocess
import tomllib

import numpy as np
import pytest

from harray.errors import InputError
from harray.soccer import Team
from harray.soccer.campaigns.pairings import Pairing, round_robin
from harray.soccer.playing.setup import FrozenTeam
from harray.soccer.playing.snapshot import Snapshot
from harray.soccer.trials.comparison import Comparison
from harray.soccer.trials.editing import present_value, with_values
from harray.soccer.trials.scores import Score
from harray.soccer.trials.sequential import rounds_to_come, weigh
from harray.soccer.trials.space import candidates, read_space
from harray.soccer.trials.strengths import standings, strengths
from harray.soccer.trials.surface import Surface
from tests.soccer.scripted import write_script
from tests.support import write


def pairs(random, gain, rounds=500):
    scored, conceded, old_scored, old_conceded = (
        random.poisson(rate, (rounds, 2)) for rate in (2 + gain, 2, 2, 2)
    )
    return (scored - conceded - old_scored + old_conceded).astype(float)


def test_a_hand_worked_bound():
    """In the first round the stake is margin / 8, here 1/4. Eight pairs of 10 reach a fortune of 40
    where (1 + tanh((10 - m) / 4)) ** 8 = 40."""
    goals = np.full((1, 8), 10.0)
    reach = 4 * np.arctanh(40 ** (1 / 8) - 1)
    assert weigh(goals, goals, 2.0) == (
        "better",
        1,
        10,
        *map(pytest.approx, (10 - reach, 10 + reach)),
    )
    assert weigh(-goals, goals, 2.0).verdict == "worse"
    assert weigh(goals[:, :4], goals[:, :4], 2.0) == ("undecided", 1, 10, None, None)


@pytest.mark.parametrize(("gain", "right"), [(0, "same"), (0.5, "better"), (-2, "worse")])
def test_the_error_rates_hold_though_expected_goals_mislead(gain, right):
    random = np.random.default_rng(0)
    runs = (pairs(random, gain) for _ in range(400))
    found = [weigh(goals, random.normal(3, 1, goals.shape), 0.5) for goals in runs]
    assert np.mean([each.verdict not in (right, "undecided") for each in found]) <= 0.05
    assert np.mean([each.verdict == right for each in found]) > 0.8
    assert np.mean([each.low <= gain <= each.high for each in found]) >= 0.94


def test_the_matches_still_needed_are_about_right():
    random, errors = np.random.default_rng(0), []
    for goals in (pairs(random, 1) for _ in range(20)):
        needed = weigh(goals, goals, 0.5).rounds - 10
        errors.append(np.log(rounds_to_come(goals[:10], goals[:10], 0.5) / max(needed, 1)))
    assert abs(np.median(errors)) < np.log(2)


def test_the_order_in_which_matches_end_changes_nothing():
    def comparison():
        new, old = ([Pairing(Team(name), Team("rival"), True)] for name in ("new", "old"))
        return Comparison(new, old, 0.5, 40)

    random = np.random.default_rng(0)
    names = [fixture.name for fixture in comparison().fixtures()]
    scores = {
        n: Score(random.poisson(2 + 3 * n.startswith("new")), random.poisson(2), 1, 1)
        for n in names
    }
    whole, piecemeal, ended = comparison(), comparison(), {}
    assert whole.update(scores)
    for name in sorted(names, key=lambda name: scores[name].difference):
        ended[name] = scores[name]
        if piecemeal.update(ended):
            break
    assert piecemeal.evidence == whole.evidence


def test_a_hand_worked_league():
    scores = {
        ("A", "B"): [(3, 0), (1, 0)],
        ("B", "C"): [(2, 1), (1, 0)],
        ("C", "A"): [(0, 6), (0, 0)],
    }
    table = standings("ABC", scores)
    assert [(row.team, row.points, row.goals_for) for row in table] == [
        ("A", 10, 10),
        ("B", 6, 3),
        ("C", 1, 1),
    ]
    assert [row.strength for row in table] == pytest.approx([5 / 3, -1 / 3, -4 / 3])
    assert table[0].interval[1] - 5 / 3 == pytest.approx(1.96 * np.sqrt(2.5 / 2 + 18 / 2) / 3, 1e-3)


@pytest.mark.parametrize("matches", [1, 8])
def test_strengths_intervals_cover(matches):
    random, attack, covered = np.random.default_rng(0), np.array([0.5, 1, 2, 8]), []
    for _ in range(300):
        scores = {
            ("ABCD"[a], "ABCD"[b]): random.poisson(attack[[a, b]], (matches, 2)).tolist()
            for a in range(4)
            for b in range(a)
        }
        found, errors = strengths("ABCD", scores)
        covered.append(abs(found - attack + attack.mean()) <= 1.96 * errors)
    assert np.mean(covered, axis=0).min() > 0.92


def test_a_round_robin_does_not_depend_on_the_order_of_its_teams():
    teams = [Team(name) for name in "ABCDE"]
    assert round_robin(teams) == round_robin(teams[::-1]) and len(round_robin(teams)) == 10


def test_the_search_finds_a_hilltop_in_noise_and_avoids_what_breaks():
    random = np.random.default_rng(0)
    points, losses = random.random((128, 2)), []
    heights = -8 * ((points - [0.7, 0.3]) ** 2).sum(axis=1)
    for _ in range(4):
        surface = Surface(points)
        for turn in range(60):
            each = surface.next_candidate()
            score = heights[each] + 5 * (turn % 2) + random.normal(0, 1)
            surface.add(each, turn % 2, None if points[each, 1] > 0.9 else score)
        losses.append(-heights[surface.best()])
        assert surface.played[heights < -3].sum() < 12
    assert np.mean(losses) < 0.4


SPACE = """
["a.conf"]
depth = { low = 1, high = 3 }
["b.json"]
"rates.1" = { low = 0.001, high = 1.0, log = true }
[flags]
--mode = ["x y", "$(z)"]
--quiet = [true, false]
"""


def test_settings_are_read_and_changed_in_each_kind_of_file(tmp_path):
    write(tmp_path / "team" / "a.conf", "#depth : 9\r\ndepth_limit = 7\r\ndepth = 2\r\n")
    write(tmp_path / "team" / "b.json", '{"rates": [5, 0.1], "name": "\u00e9"}')
    write_script(tmp_path / "team" / "start.sh", "printf '%s,' \"$@\"")
    team = FrozenTeam.of("team", Snapshot.take(Team(str(tmp_path / "team"))))
    settings = read_space(tomllib.loads(SPACE))
    present = [present_value(team.snapshot, setting) for setting in settings]
    assert present == [2, 0.1, None, None]
    pool = candidates(settings, present, 0)
    assert {row[0] for row in pool} == {1, 2, 3} and all(0.001 <= row[1] <= 1 for row in pool)

    edited = Snapshot.of(with_values(team, settings, [3, 0.5, "$(z)", True]).packed())
    folder = edited.copy(tmp_path / "copy", "team", "./start.sh").team.folder
    assert edited.read("a.conf") == b"#depth : 9\r\ndepth_limit = 7\r\ndepth = 3\r\n"
    assert json.loads(edited.read("b.json")) == {"rates": [5, 0.5], "name": "\u00e9"}
    assert subprocess.check_output([f"{folder}/start.sh", "-h"]) == b"-h,--quiet,--mode,$(z),"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("depth = [1, 2]", "belongs to no file"),
        ("[a]\ndepth = 3", "has one value"),
        ("[a]\ndepth = { low = 3, high = 1 }", "cannot read the range"),
        ("[a]\ndepth = { low = 1, hihg = 3 }", "cannot read the range"),
        ('[a]\ndepth = ["x\\ny", "z"]', "a number or a word"),
        ("", "from 1 to 200 settings"),
    ],
)
def test_a_mistake_in_the_space_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read_space(tomllib.loads(text))
