"""Trained situation models: how they rate a cycle, and how they are stored."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.threads import one_thread
from harray.runtime.storage.locations import Where
from harray.runtime.storage.model_file import Arrays, checksum, load_model, under
from harray.soccer.best import evaluator, names
from harray.soccer.best.reach import GOAL_LINE
from harray.soccer.best.simulator import simulate
from harray.soccer.learning.baselines import ball_probability
from harray.soccer.learning.history import History
from harray.soccer.learning.situations import HORIZON, as_left
from harray.soccer.paper import dnn
from harray.soccer.paper.inputs import coordinates, input_names
from harray.soccer.paper.lstm import roll_forward
from harray.soccer.pitch import SIDES

KIND = "soccer"
DATA = Path(__file__).parents[1] / "data"
SHIPPED_MODEL, SAMPLE_MATCHES = DATA / "model.safetensors", DATA / "sample"


class Ratings(NamedTuple):
    scores: np.ndarray  # (N, 2): left, right
    probabilities: np.ndarray  # (N, 2)
    predicted: np.ndarray  # (N, 23, 2): the last simulated positions; NaN if not simulated


@dataclass(frozen=True)
class Model:
    """Its arrays are "simulator.*", "evaluator.*", "ball_table" and, for `best`, "positions.*"."""

    method: str
    arrays: Arrays
    record: dict[str, Any] = field(default_factory=dict)
    columns: np.ndarray | slice = field(default_factory=lambda: slice(None))  # `best`'s inputs

    @one_thread()
    def rate(self, known: History, forms: np.ndarray | float = 0.0) -> Ratings:
        """`forms` is (N, 2 teams); without it, the teams are taken to be as usual."""
        simulator, judge = under("simulator", self.arrays), under("evaluator", self.arrays)
        if self.method == "paper":
            return _fosse(simulator, judge, self.arrays["ball_table"], known)
        future = simulate(simulator, known)
        inputs = evaluator.evaluator_inputs(known, future)[:, self.columns]
        scores, chances = evaluator.evaluate(judge, inputs, np.ravel(forms))
        if evaluator.OVER_THE_LINE in judge:
            is_over = known.positions[:, 0, 0, :1] * [1, -1] > GOAL_LINE
            chances[is_over.ravel()] = judge[evaluator.OVER_THE_LINE]
        return Ratings(scores.reshape(-1, 2), chances.reshape(-1, 2), future[:, -1])

    def description(self) -> dict[str, Any]:
        """What its file holds beside the arrays."""
        return {"method": self.method, "record": self.record, "features": self.features()}

    def features(self) -> dict[str, list[str]]:
        """The names of each network's inputs."""
        if self.method == "paper":
            inputs = len(self.arrays["simulator.input0.weight"])
            situations = len(self.arrays["evaluator.layer0.weight"]) // inputs
            return {
                "simulator": input_names(inputs, 1),
                "evaluator": input_names(inputs, situations),
            }
        used = np.array(names.EVALUATOR)[self.columns].tolist()
        return {"simulator": names.SIMULATOR, "evaluator": used}

    def checksum(self) -> str:
        return checksum(self.method, self.arrays)

    @staticmethod
    def load(where: Where | None = None) -> Model:
        """None is the shipped one."""
        if where is None:
            return _shipped()
        described, arrays = load_model(where, KIND)
        model = Model(described["method"], arrays, described["record"])
        if model.method == "paper":
            return model
        # A model from 0.2.0 or before names no inputs, and has the leading ones.
        leading = names.EVALUATOR[: len(arrays["evaluator.mean"])]
        own = described.get("features", {"simulator": names.SIMULATOR, "evaluator": leading})
        if own["simulator"] != names.SIMULATOR or not set(own["evaluator"]) <= set(names.EVALUATOR):
            raise InputError(f"{where} needs inputs that this harray lacks; upgrade harray")
        if own["evaluator"] == leading:
            return replace(model, columns=slice(len(leading)))
        return replace(model, columns=np.array([*map(names.EVALUATOR.index, own["evaluator"])]))


@cache
def _shipped() -> Model:
    return Model.load(SHIPPED_MODEL)


def _fosse(lstm: Arrays, judge: Arrays, ball_table: np.ndarray, known: History) -> Ratings:
    """The paper rates the left team only, and gives no probability. The right team is rated on
    the pitch turned round, and the probability is that of the ball's position alone."""
    inputs = len(lstm["input0.weight"])
    situations = len(judge["layer0.weight"]) // inputs
    scores, predicted = [], np.full_like(known.velocities, np.nan)
    for side in SIDES:
        past = coordinates(as_left(known.positions[:, situations - 1 :: -1], side), inputs)
        seen = np.concatenate([past[:, -1:], roll_forward(lstm, past)], axis=1)
        scores.append(dnn.evaluate(judge, seen).clip(0, HORIZON))
        if side == "left":
            predicted[:, : inputs // 2] = seen[:, -1].reshape(len(seen), -1, 2)
    return Ratings(
        np.stack(scores, 1), ball_probability(ball_table, known.positions[:, 0]), predicted
    )
