"""Making the shipped model: `python -m benchmarks.shipped_model START MATCHES MODEL`.

These are `train`'s steps, but no match is kept back for a test, and the position network is
distilled from random weights and far more positions. `unknown_teams` tests the result.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from harray.runtime.storage.model_file import model_bytes, prefixed, under
from harray.soccer.best.calibration import calibrated
from harray.soccer.best.evaluator import FORM, members
from harray.soccer.best.evaluator_training import Design, train_evaluator
from harray.soccer.best.examples import situation_examples
from harray.soccer.learning.baselines import ball_cells, count_cells, fit_ball_table
from harray.soccer.learning.schedule import Schedule
from harray.soccer.logs.store import MatchStore
from harray.soccer.pipeline.best import EVALUATOR
from harray.soccer.pipeline.best_trials import EVALUATOR_BATCH, EVALUATOR_DECAY
from harray.soccer.positions.examples import lessons
from harray.soccer.positions.training import distil, new_network
from harray.soccer.rating.models import KIND, Model

# `train` keeps a part of a larger change. Here all of a small one is kept, since a part of what the
# open goals teach would leave a tap-in rated too low.
LEARNING_RATE = 0.0003
FORM_WEIGHT = 0.45  # by logistic regression on the league, with each team held out in turn
MOST_GOALS = 8  # a rout counts as so many, or its easy goals would outweigh all others
VALIDATES = 8  # one match in so many
VARIATIONS, DISTILLING = 25, Schedule(0.004, 1024, 7, anneal=True)


def matches_in(folder):
    store = MatchStore.open(folder)
    return [store.load(r.file).without_shoot_out() for r in store.records() if not r.absence]


def sides(items):
    """Those that train, and those that validate."""
    order = np.random.default_rng(0).permutation(len(items))
    validation, train = np.split(order, [1 + len(items) // VALIDATES])
    return [items[i] for i in train], [items[i] for i in validation]


def drawn(draw, logs):
    """The training and the validation examples."""
    randoms = np.random.default_rng(0).spawn(len(logs))
    each = [draw(log, random=random) for log, random in zip(logs, randoms, strict=True)]
    return [type(part[0])(*map(np.concatenate, zip(*part, strict=True))) for part in sides(each)]


def weight_of(log):
    return MOST_GOALS / max(len(log.goals), MOST_GOALS)


def ball_table(logs):
    counts = [weight_of(log) * count_cells([ball_cells(log)]) for log in logs]
    return fit_ball_table(*map(sum, sides(counts)))


def weighed_examples(log, simulator, random):
    found = situation_examples(log, simulator, 1, random)
    weights = np.where(found.real, weight_of(log), 1).astype(np.float32)
    return found._replace(counts=found.counts * weights)


def continued(start, logs):
    simulator, given = under("simulator", start.arrays), under("evaluator", start.arrays)
    given[FORM] = np.array([FORM_WEIGHT], np.float32)
    examples = drawn(partial(weighed_examples, simulator=simulator), logs)
    design = Design(EVALUATOR["width"], EVALUATOR["dropout"], len(members(given)), simulated=True)
    schedule = Schedule(LEARNING_RATE, EVALUATOR_BATCH, EVALUATOR["epochs"], True, EVALUATOR_DECAY)
    weights, _ = train_evaluator(given, *examples, design, schedule, np.random.default_rng(0))
    arrays = prefixed("evaluator", calibrated(weights, given | weights, *examples))
    arrays["ball_table"] = ball_table(logs)
    return Model("best", arrays | prefixed("simulator", simulator))


def distilled(model, logs):
    examples = drawn(partial(lessons, model=model, thinning=1, variations=VARIATIONS), logs)
    random = np.random.default_rng(0)
    found = distil(new_network(random), *examples, DISTILLING, random)
    return Model("best", model.arrays | prefixed("positions", found.weights))


if __name__ == "__main__":
    start, matches, output = sys.argv[1:]
    logs = matches_in(matches)
    model = distilled(continued(Model.load(start), logs), logs)
    Path(output).write_bytes(model_bytes(KIND, model.description(), model.arrays))
