"""Giving a trained evaluator back the time to a goal of an earlier one.

Training on other teams makes that time worse on the pairing that the earlier one knew well, and
hardly better elsewhere. So each network learns the earlier waits beside its own odds of a goal.
"""

import numpy as np
from scipy.special import softmax
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from harray.runtime.storage.model_file import prefixed, under
from harray.soccer.best.evaluator import GOAL, WAIT, member_outputs, members, standardised
from harray.soccer.learning.descent import descend
from harray.soccer.learning.layers import sigmoid
from harray.soccer.learning.modules import Dense
from harray.soccer.learning.schedule import Schedule

SCHEDULE = Schedule(0.002, 256, 12, anneal=True)
GOAL_WEIGHT = 4


class Imitator(Dense):
    def loss(self, inputs, goals, waits):
        outputs = self(inputs)
        goal = binary_cross_entropy_with_logits(outputs[:, GOAL], goals)
        wait = cross_entropy(outputs[:, WAIT], waits, reduction="none")
        return GOAL_WEIGHT * goal + (goals.sqrt() * wait).mean()


def targets(weights, earlier, examples):
    """Made-up open goals keep their own waits, since the earlier model may not know them."""
    own, before = (member_outputs(w, examples.inputs).mean(axis=0) for w in (weights, earlier))
    waits = np.where(examples.real[:, None], before[:, WAIT], own[:, WAIT])
    goals = sigmoid(np, own[:, GOAL])
    return standardised(weights, examples.inputs), goals, softmax(waits, axis=1)


def retimed(weights, earlier, train, validation, random):
    learn, check = (targets(weights, earlier, part) for part in (train, validation))
    for member in members(weights):
        found = descend(Imitator(under(member, weights), ""), learn, check, SCHEDULE, random)
        weights = weights | prefixed(member, found.weights)
    return weights
