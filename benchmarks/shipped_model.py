"""Making the shipped model: `python -m benchmarks.shipped_model START MATCHES... MODEL`.

Unlike `train`, it keeps no match back for a test, keeps the start's time to a goal, and distils the
position network from far more positions. `unknown_teams` tests the result.
"""

import sys
from collections import Counter
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.retiming import retimed
from harray.runtime.storage.model_file import model_bytes, prefixed, under
from harray.soccer.best.calibration import blended, calibrated, networks
from harray.soccer.best.evaluator import FORM, members
from harray.soccer.best.evaluator_training import Design, train_evaluator
from harray.soccer.best.examples import Examples, situation_examples
from harray.soccer.learning.baselines import ball_cells, count_cells, fit_ball_table
from harray.soccer.learning.schedule import Schedule
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.store import MatchStore
from harray.soccer.pipeline.best import EVALUATOR
from harray.soccer.pipeline.best_trials import EVALUATOR_BATCH, EVALUATOR_DECAY
from harray.soccer.positions.examples import lessons
from harray.soccer.positions.training import distil
from harray.soccer.rating.models import KIND, Model

FORM_WEIGHT = 0.3  # more helps a little between unequal teams, and harms between equal ones
MOST_GOALS = 8  # a rout counts as so many, or its easy goals would outweigh all others
MOST_MATCHES = 40  # and so for a pairing with more matches than this
VALIDATES = 8  # one match in so many
THINNING = 0.5
LEARNING = Schedule(0.002, EVALUATOR_BATCH, 2, True, EVALUATOR_DECAY)
# Half of the change in weights gains nearly as much on unknown teams as all of it, and forgets less
# of the start's own pairing. But it rates a tap-in too low, so open goals are then taught again.
KEPT_SHARE = 0.5
REMINDING, OPEN_GOAL_WEIGHT = Schedule(0.0003, EVALUATOR_BATCH, 0.25, anneal=True), 8
DISTILLED_MATCHES, VARIATIONS = 40, 25  # a larger league is thinned to so many matches' positions
DISTILLING = Schedule(0.002, 1024, 4, anneal=True)


class Match(NamedTuple):
    log: GameLog
    weight: float
    examples: Examples


def matches_in(*folders):
    return [
        store.load(record.file).without_shoot_out()
        for store in map(MatchStore.open, folders)
        for record in store.records()
        if not record.absence
    ]


def sides(items):
    """Those that train, and those that validate."""
    order = np.random.default_rng(0).permutation(len(items))
    validation, train = np.split(order, [1 + len(items) // VALIDATES])
    return [items[i] for i in train], [items[i] for i in validation]


def joined(examples):
    """The training and the validation examples, from each match's."""
    return [
        type(part[0])(*map(np.concatenate, zip(*part, strict=True))) for part in sides(examples)
    ]


def pairing_shares(logs):
    played = Counter(frozenset(log.teams) for log in logs)
    return [min(1, MOST_MATCHES / played[frozenset(log.teams)]) for log in logs]


def ball_table(matches):
    counts = [match.weight * count_cells([ball_cells(match.log)]) for match in matches]
    return fit_ball_table(*map(sum, sides(counts)))


def with_examples(start, logs):
    simulator, random, matches = under("simulator", start.arrays), np.random.default_rng(0), []
    for log, share in zip(logs, pairing_shares(logs), strict=True):
        weight = share * MOST_GOALS / max(len(log.goals), MOST_GOALS)
        examples = situation_examples(log, simulator, share * THINNING, random)
        matches.append(Match(log, weight, weighed(examples, weight)))
    return matches


def weighed(examples, real=1, made_up=1):
    weights = np.where(examples.real, real, made_up).astype(np.float32)
    return examples._replace(counts=examples.counts * weights)


def continued(start, matches):
    given = under("evaluator", start.arrays) | {FORM: np.array([FORM_WEIGHT], np.float32)}
    train, validation = joined([match.examples for match in matches])
    design = Design(EVALUATOR["width"], EVALUATOR["dropout"], len(members(given)), simulated=True)
    random = np.random.default_rng(0)
    weights, _ = train_evaluator(given, train, validation, design, LEARNING, random)
    weights |= blended(given, networks(weights), KEPT_SHARE)
    reminders = weighed(train, made_up=OPEN_GOAL_WEIGHT)
    weights, _ = train_evaluator(weights, reminders, validation, design, REMINDING, random)
    weights = retimed(weights, given, train, validation, random)
    arrays = prefixed("evaluator", calibrated(weights, {}, train, validation))
    arrays["ball_table"] = ball_table(matches)
    return Model("best", arrays | prefixed("simulator", under("simulator", start.arrays)))


def distilled(model, logs):
    random = np.random.default_rng(0)
    logs = list(compress(logs, random.random(len(logs)) < pairing_shares(logs)))
    thinning = min(1, DISTILLED_MATCHES / len(logs))
    examples = joined([lessons(log, model, thinning, VARIATIONS, random) for log in logs])
    found = distil(under("positions", Model.load().arrays), *examples, DISTILLING, random)
    return Model("best", model.arrays | prefixed("positions", found.weights))


if __name__ == "__main__":
    start, *folders, output = sys.argv[1:]
    start, logs = Model.load(start), matches_in(*folders)
    model = distilled(continued(start, with_examples(start, logs)), logs)
    Path(output).write_bytes(model_bytes(KIND, model.description(), model.arrays))
