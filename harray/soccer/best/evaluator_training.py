"""Training the evaluator when goals are rare.

Two things make up for their rarity. Each network is also taught where the ball will go, which
every cycle has an answer to. And most of its target is its own rating a few cycles later
(temporal-difference learning), so an attack that nearly scores teaches it nearly as much as a goal.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.soccer.best import names
from harray.soccer.best.evaluator import FORM, GOAL, OVER_THE_LINE, WAIT, standardised
from harray.soccer.best.examples import LOOKS_AHEAD, Examples
from harray.soccer.learning.descent import descend
from harray.soccer.learning.layers import in_parts, new_layers
from harray.soccer.learning.modules import Dense, low_precision
from harray.soccer.learning.schedule import Schedule
from harray.soccer.learning.situations import HORIZON

_OWN_SHARE = 0.95  # of a target; the rest is what really happened
_WAIT_WEIGHT = 2.0


def _blurred_waits() -> np.ndarray:
    """(51, 50): each n blurred, the more so the further off the goal is; nothing for no goal."""
    waits = np.arange(1, HORIZON + 1)
    bells = np.exp(-0.5 * ((waits - waits[:, None]) / (0.5 + 0.08 * waits[:, None])) ** 2)
    bells /= bells.sum(axis=1, keepdims=True)
    return np.vstack([np.zeros(HORIZON), bells]).astype(np.float32)


_BLURRED_WAITS = _blurred_waits()


class Design(NamedTuple):
    width: int
    dropout: float
    members: int
    simulated: bool  # whether it sees the simulator's future


class Member(nn.Module):
    def __init__(self, weights: Arrays, dropout: float) -> None:
        super().__init__()
        self.dropout, self.layers = nn.Dropout(dropout), Dense(weights, "")
        self.register_buffer("blurred_waits", torch.tensor(_BLURRED_WAITS))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        with low_precision(inputs.device):
            return self.layers(inputs).float()

    def loss(self, *columns: torch.Tensor) -> torch.Tensor:
        """While learning, with every aid. On validation data, by what really happened alone."""
        batch: Any = Examples(*columns)
        targets = self.blurred_waits[batch.waits.long()]
        if self.training:
            targets = targets.lerp(
                self._expected(batch), _OWN_SHARE * (batch.later_by[:, None] > 0)
            )
        outputs = self(self.dropout(batch.inputs.float()))
        goal = nn.functional.binary_cross_entropy_with_logits(
            outputs[:, GOAL] + batch.forms, targets.sum(1).clamp(max=1), batch.counts
        )
        wait = -(batch.counts * (targets * outputs[:, WAIT].log_softmax(1)).sum(1)).mean()
        course = (outputs[:, WAIT.stop :] - batch.course).abs().mean() if self.training else 0
        return goal + _WAIT_WEIGHT * wait + course

    def _expected(self, batch: Any) -> torch.Tensor:
        """The chance of a goal in each n cycles, by its own rating of the later situation."""
        with torch.no_grad():
            later = self(batch.later_inputs.float())
            chances = (later[:, GOAL] + batch.forms).sigmoid()[:, None] * later[:, WAIT].softmax(1)
            source = torch.arange(HORIZON, device=later.device) - batch.later_by[:, None]
            return chances.gather(1, source.clamp(min=0)) * (source >= 0)

    def arrays(self) -> Arrays:
        return self.layers.arrays()


def _new_member(width: int, random: np.random.Generator) -> Arrays:
    sizes = [len(names.EVALUATOR), width, width, WAIT.stop + len(LOOKS_AHEAD)]
    start = new_layers("", sizes, random)
    for name in ("0.weight", "1.weight", "2.weight"):
        start[name] *= 0.4  # small weights generalise better from few goals
    start["2.bias"][GOAL] = -4  # about one cycle in fifty comes before a goal
    return start


def _scales(train: Examples, simulated: bool) -> Arrays:
    rows = np.flatnonzero(train.real)
    sample = train.inputs[rows[:: 1 + len(rows) // 100_000]].astype(np.float32)
    spread = sample.std(axis=0) + 1e-2
    if not simulated:  # an endless spread turns those inputs into zeros
        spread[np.isin(names.EVALUATOR, names.SIMULATED)] = np.inf
    return {"mean": sample.mean(axis=0), "spread": spread}


def train_evaluator(
    start: Arrays,
    train: Examples,
    validation: Examples,
    design: Design,
    schedule: Schedule,
    random: np.random.Generator,
) -> tuple[Arrays, float]:
    """The weights of several networks, and their mean validation loss. `start` may be empty."""
    scales = start or _scales(train, design.simulated)
    weights = {"mean": scales["mean"], "spread": scales["spread"], OVER_THE_LINE: np.zeros(1)}
    weights[FORM], errors = start.get(FORM, np.zeros(1, np.float32)), []

    def scaled(inputs: np.ndarray) -> np.ndarray:
        return in_parts(lambda part: standardised(weights, part).astype(np.float16), inputs)

    # With form's share of the odds given, the networks need not guess who is playing.
    learn, check = (
        part._replace(
            inputs=scaled(part.inputs),
            later_inputs=scaled(part.later_inputs),
            forms=weights[FORM] * part.forms,
        )
        for part in (train, validation)
    )
    for name in (f"member{number}" for number in range(design.members)):
        member = Member(under(name, start) or _new_member(design.width, random), design.dropout)
        found = descend(member, learn, check, schedule, random)
        weights |= prefixed(name, found.weights)
        errors.append(found.error)
    return weights, float(np.mean(errors))
