"""Each network that may train on a GPU learns there what it learns on a CPU."""

from functools import partial

import numpy as np
import pytest
import torch

from harray.runtime.storage.model_file import under
from harray.soccer.best.evaluator_training import Design, train_evaluator
from harray.soccer.best.examples import motion_examples, situation_examples
from harray.soccer.best.simulator_training import new_simulator, train_simulator
from harray.soccer.learning.schedule import Schedule
from harray.soccer.learning.situations import windows
from harray.soccer.paper.image_network import train_image_network
from harray.soccer.paper.inputs import coordinates
from harray.soccer.paper.lstm_training import train_lstm
from harray.soccer.positions.examples import lessons
from harray.soccer.positions.training import distil, new_network
from harray.soccer.rating.models import Model
from tests.soccer.matches import sample_match

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
seeded = partial(np.random.default_rng, 0)


def situations(before):
    log = sample_match()
    rows = windows(log, "left").rows().ravel()
    return coordinates(log.positions[rows[:, None] + np.arange(-before, 1)], 46)


def lstm(schedule):
    return train_lstm(situations(3), situations(3), 32, schedule, seed=0)


def image_network(schedule):
    return train_image_network(situations(0), situations(0), schedule, seed=0)


def simulator(schedule):
    examples = tuple(motion_examples(sample_match(), 1000, seeded()).values())
    return train_simulator(new_simulator(32, 8, seeded()), examples, examples, schedule, seeded())


def evaluator(schedule):
    ahead = under("simulator", Model.load().arrays)
    examples = situation_examples(sample_match(), ahead, 1, seeded())
    design = Design(width=32, dropout=0.0, members=2, simulated=True)
    return train_evaluator({}, examples, examples, design, schedule, seeded())


def position_network(schedule):
    examples = lessons(sample_match(), Model.load(), 1, 0, seeded())
    return distil(new_network(seeded()), examples, examples, schedule, seeded())


@pytest.mark.parametrize("train", [lstm, image_network, simulator, evaluator, position_network])
def test_a_gpu_reaches_the_error_of_a_cpu(train, monkeypatch):
    schedule = Schedule(0.003, batch=64, epochs=8, anneal=True)
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    weights, error, *_ = train(schedule)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    expected_weights, expected, *_ = train(schedule)
    _, untrained, *_ = train(Schedule(0.0, batch=64, epochs=1))
    assert expected < untrained
    assert abs(error - expected) < 0.1 * (untrained - expected)
    for name, array in expected_weights.items():
        assert (weights[name].shape, weights[name].dtype) == (array.shape, array.dtype)
