"""Made-up positions, in Python and through the exported header."""

import shutil
import subprocess

import numpy as np
import pytest

from harray import soccer
from harray.errors import InputError
from harray.soccer.learning.form import form
from harray.soccer.learning.history import history
from harray.soccer.learning.metrics import probability_summary
from harray.soccer.learning.situations import as_left
from harray.soccer.rating.assessment import goal_tally
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log
from tests.soccer.matches import LOGS, sample_match
from tests.support import STORED, write

CORNER = np.array([52.5, 34])
OLD_MODELS = [STORED / "format1" / "soccer-paper.model", STORED / "format2" / "soccer-best.model"]


def rated(positions, velocities, model=None):
    """(2 figures, 2 sides, N)."""
    found = soccer.rate_positions(positions, velocities, model)
    return np.array([[*found.goal_probability.values()], [*found.situation_score.values()]])


def scenes(count, seed):
    """Half are from a match, mostly near a goal. In the others, everyone stands anywhere."""
    random, log = np.random.default_rng(seed), sample_match()
    nearness = np.abs(log.positions[:, 0, 0].astype(float)).clip(max=50) ** 2
    rows = random.choice(len(nearness), count, p=nearness / nearness.sum())
    positions, velocities = log.positions[rows], log.velocities[rows]
    positions[::2] = random.uniform(-1, 1, positions[::2].shape) * CORNER
    return positions, velocities


def runs_at_an_open_goal(count, seed):
    """(count, steps, 23, 2): an attacker takes the ball to the line, with all others far behind."""
    random, depths = np.random.default_rng(seed), [30, 24, 18, 14, 10, 7, 4, 2, 1, 0.5, 0.05]
    positions = random.uniform([-50, -33], [0, 33], (count, 1, 23, 2)).repeat(len(depths), axis=1)
    positions[:, :, 0, 0] = 52.5 - np.array(depths)
    positions[:, :, 0, 1] = random.uniform(-5, 5, (count, 1))
    positions[:, :, 9] = positions[:, :, 0] - [0.5, 0]
    return positions


def by_the_position_network(positions):
    return rated(positions, np.zeros_like(positions))[0, 0]


def by_the_whole_model(positions):
    rater, chances = soccer.Rater(), []
    for position in positions:
        rater.reset()
        chances.append(rater.update(1, position, np.zeros((23, 2))).goal_probability["left"])
    return np.array(chances)


@pytest.mark.parametrize("rate", [by_the_position_network, by_the_whole_model])
def test_nearer_an_open_goal_is_never_worse(rate):
    runs = runs_at_an_open_goal(30, seed=0)
    chances = rate(runs.reshape(-1, 23, 2)).reshape(runs.shape[:2])
    assert (np.maximum.accumulate(chances, axis=1) - chances).max() < 0.02
    assert chances[:, -4:].min() > 0.9


def test_a_defender_taken_away_never_helps_the_defence():
    positions, velocities = scenes(400, seed=1)
    before, gains = rated(positions, velocities)[0, 0], []
    for defender in range(12, 23):
        fewer = positions.copy()
        fewer[:, defender] = np.nan
        gains.append(rated(fewer, velocities)[0, 0] - before)
    assert np.min(gains) > -1e-4 and np.max(gains) > 0.2


def test_each_row_is_rated_by_itself_with_the_pitchs_symmetries():
    positions, velocities = scenes(600, seed=2)
    whole, shirts = rated(positions, velocities), np.r_[0, 11:0:-1, 22:11:-1]
    same = [
        rated(positions[::-1], velocities[::-1])[..., ::-1],
        rated(positions * [1, -1], velocities * [1, -1]),
        rated(positions[:, shirts], velocities[:, shirts]),
        rated(as_left(positions, "right"), as_left(velocities, "right"))[:, ::-1],
    ]
    off_centre = positions[:, 0, 1] != 0
    for found in same:
        np.testing.assert_allclose(found[..., off_centre], whole[..., off_centre], 2e-3, 1e-4)
    assert rated(positions[:0], velocities[:0]).shape == (2, 2, 0)


def test_a_position_alone_keeps_most_of_the_models_skill():
    log = sample_match()
    alone = rated(log.positions, log.velocities)[0].T
    own, whole = (
        probability_summary("", goal_tally(log, chances)[None, None]).brier_skill
        for chances in (alone, rate_log(Model.load(), log).probabilities)
    )
    assert own > 0.9 * whole > 0.15
    assert not alone[np.abs(log.positions[:, 0, 0]) > 52.6].round(1).any()  # the goals are in


@pytest.mark.parametrize("file", OLD_MODELS)
def test_a_model_with_no_position_network_rates_a_still_scene_as_its_rater_does(file):
    position, still = sample_match().positions[500:501], np.zeros((1, 23, 2), np.float32)
    known = history(np.array([1]), position, still, np.ones((1, 22), bool), np.array([0]))
    expected = Model.load(file).rate(known)
    found = rated(position, still, file)[..., 0]
    np.testing.assert_allclose(found, [expected.probabilities[0], expected.scores[0]], 1e-5)


def test_mistakes_name_their_cause():
    positions, velocities = scenes(4, seed=3)
    in_centimetres = positions * [[[1]], [[1]], [[100]], [[1]]]
    for cause, given in {
        r"must be \(N, 23, 2\)": (positions[0], velocities[0]),
        "4 positions and 3 velocities": (positions, velocities[:3]),
        "in row 2 reach": (in_centimetres, velocities),
        "metres a cycle": (positions, velocities + 10),
        "must be finite": (positions, velocities * np.nan),
        "finite numbers: ": ([positions[0], positions[1, :5]], velocities),
    }.items():
        with pytest.raises(InputError, match=cause):
            soccer.rate_positions(*given)


def test_the_probes_and_their_gradients_are_those_of_the_formula():
    import torch

    from harray.soccer.positions.training import Pool

    def plain(views, probes, lead, sharpness):
        places = views[:, 1:, :2, None] + lead * views[:, 1:, 2:, None]
        squares = (places - probes[:, None]).square().sum(2).reshape(len(views), 2, 11, -1)
        nearness = 1 / (1 + sharpness * squares)
        return torch.stack([nearness.amax(2), nearness.sum(2)], 2)

    torch.manual_seed(0)
    views, by_pooled = 5 * torch.randn(6, 23, 4), torch.randn(6, 2, 2, 20)
    learnt = [each.requires_grad_() for each in (torch.randn(6, 2, 20), *torch.rand(2, 20))]
    found, expected = (
        [pooled, *torch.autograd.grad(pooled, learnt, by_pooled)]
        for pooled in (Pool.apply(views, *learnt), plain(views, *learnt))
    )
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-5)


CALLER = """
#include "rating.h"
#include <stdio.h>
int main(void) {
    harray_object objects[HARRAY_OBJECTS];
    while (fread(objects, sizeof objects, 1, stdin))
        for (int side = HARRAY_LEFT; side <= HARRAY_RIGHT; side++) {
            harray_rating rating = harray_rate(objects, side);
            printf("%.8f %.6f\\n", rating.goal_probability, rating.situation_score);
        }
    for (int goals = 0; goals < 30; goals += 5)
        for (int cycle = 0; cycle < 9000; cycle += 3000)
            fprintf(stderr, "%.8f ", harray_with_form(0.2f, goals, cycle));
    return 0;
}
"""


@pytest.mark.parametrize("compiler", ["cc -std=c99 -xc", "c++ -std=c++11 -xc++ -O2"])
def test_the_header_compiles_cleanly_and_rates_as_python_does(harray, tmp_path, compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip("needs a compiler")
    harray("soccer", "export", "-o", tmp_path / "rating.h")
    assert "#include" not in (tmp_path / "rating.h").read_text()
    write(tmp_path / "caller", CALLER)
    write(tmp_path / "second", '#include "rating.h"\n#include "rating.h"\n')
    strict = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror"]
    build = [*compiler.split(), *strict, "caller", "second", "-o", "rate"]
    subprocess.run(build, cwd=tmp_path, check=True)

    positions, velocities = scenes(300, seed=5)
    positions[:20, 0, 1], positions[20:40, 0, 0] = 0, 53
    positions[40:60, 12], positions[60:80, 3, 1] = np.nan, -37
    given = np.concatenate([positions, velocities], axis=2).astype(np.float32).tobytes()
    done = subprocess.run(tmp_path / "rate", input=given, capture_output=True, check=True)
    found = np.array(done.stdout.split(), float).reshape(-1, 2, 2).T
    np.testing.assert_allclose(found, rated(positions, velocities), 2e-3, 1e-4)
    forms = form(*np.mgrid[:30:5, :9000:3000]).ravel()
    odds = 0.25 * np.exp(Model.load().arrays["evaluator.form"] * forms)
    np.testing.assert_allclose(np.array(done.stderr.split(), float), odds / (1 + odds), 1e-5)


def test_export_spares_other_files(harray, refused, tmp_path):
    export, header = ("soccer", "export", "-o"), tmp_path / "rating.h"
    assert harray(*export, header) == harray(*export, header)
    write(header, "int mine;")
    assert "--overwrite" in refused(*export, header) and header.read_text() == "int mine;"
    assert "must end in .h" in refused(*export, tmp_path / "rating.txt")
    assert "--start" in refused(*export, tmp_path / "old.h", "--model", OLD_MODELS[1])
    assert "damaged" in refused(*export, tmp_path / "old.h", "--model", LOGS / "v6.rcg.gz")
