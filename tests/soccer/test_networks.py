from functools import partial

import numpy as np
import pytest
import torch

from harray.runtime.storage.model_file import load_model, model_bytes, under
from harray.soccer import rate
from harray.soccer.best import names, simulator
from harray.soccer.best.examples import known_at, situation_examples
from harray.soccer.best.features import state_features
from harray.soccer.best.simulator_training import Simulator
from harray.soccer.best.threats import threat_features
from harray.soccer.learning.descent import descend
from harray.soccer.learning.layers import LstmLayers, dense, new_layers, new_lstm
from harray.soccer.learning.modules import Dense
from harray.soccer.learning.schedule import Schedule, keep_best
from harray.soccer.paper import dnn, lstm
from harray.soccer.paper.image_network import draw
from harray.soccer.rating.models import SHIPPED_MODEL, Model
from tests.soccer.matches import LOGS, first_cycles, sample_match


def test_the_compiled_trainer_takes_torchs_own_steps():
    random = np.random.default_rng(0)
    start = new_layers("layer", [6, 16, 16, 16, 1], random)
    inputs, targets = random.normal(size=(150, 6)).astype("f"), random.normal(size=150).astype("f")
    order, trainer = random.permutation(150), dnn.Trainer(start)
    network = Dense(start, "layer")
    optimiser = torch.optim.Adam(network.parameters(), 0.001)
    for _ in range(3):
        trainer.epoch(inputs, targets, order, Schedule(0.001, 64))
        for rows in np.split(order, [64, 128]):
            optimiser.zero_grad()
            found = network(torch.tensor(inputs[rows]))[:, 0]
            torch.nn.functional.l1_loss(found, torch.tensor(targets[rows])).backward()
            optimiser.step()
    for name, array in trainer.weights.items():
        np.testing.assert_allclose(array, network.arrays()[name], atol=1e-5)
        assert np.abs(array - start[name]).max() > 1e-3


def test_the_lstm_is_torchs_own_and_rolls_on_its_output():
    random = np.random.default_rng(0)
    weights, past = new_lstm(2, 8, 2, random), random.normal(size=(5, 3, 2)).astype("f")
    reference = torch.nn.LSTM(2, 8, batch_first=True)
    given = [
        weights["input0.weight"].T,
        weights["recurrent"].T,
        weights["input0.bias"],
        np.zeros(32),
    ]
    reference.load_state_dict(
        dict(zip(reference.state_dict(), map(torch.tensor, given), strict=True))
    )
    known = past
    for _ in range(2):
        last = reference(torch.tensor(known[:, -3:]))[0][:, -1:].detach().numpy()
        known = np.concatenate(
            [known, last @ weights["output0.weight"] + weights["output0.bias"]], 1
        )
    unit = np.float32([52.5, 34])
    np.testing.assert_allclose(
        lstm.roll_forward(weights, past * unit), known[:, 3:] * unit, atol=1e-4
    )


def test_the_best_epoch_is_kept_and_ten_worse_ones_end_training():
    errors = iter([5, 3, 4, 2, *[2.5] * 50])
    seen = []
    found = keep_best(
        lambda: seen.append(next(errors)) or seen[-1], lambda: len(seen), Schedule(1, 1)
    )
    assert found == (4, 2, 14)


def test_every_input_is_filled_in_and_varies():
    known = known_at(sample_match(), np.arange(0, 5999, 3))
    state = known.positions[:, 0].copy(), known.velocities
    features = np.hstack([state_features(*state), threat_features(*state)])
    inputs = simulator.object_inputs(*known[:2])
    assert np.isfinite(features).all() and (features.std(axis=0) > 1e-3).all()
    assert np.abs(inputs).max() < 30 and (inputs.std(axis=(0, 1)) > 1e-2).all()


def test_numpy_and_torch_run_one_simulator():
    weights = under("simulator", Model.load().arrays)
    inputs = simulator.object_inputs(*known_at(sample_match(), np.arange(100, 120))[:2])
    network = Simulator(weights)
    found = simulator.rollout(np, partial(dense, weights, "start"), LstmLayers.of(weights), inputs)
    np.testing.assert_allclose(found, network(torch.tensor(inputs)).detach(), atol=1e-4)
    np.testing.assert_equal(network.arrays(), weights)


def test_inputs_are_what_their_names_say():
    known = known_at(sample_match(), np.arange(100, 3000, 50))
    now, speed = known.positions[:, 0].copy(), known.velocities
    state = dict(zip(names.STATE, state_features(now, speed).T, strict=True))
    ball = dict(zip(names.SIMULATOR, simulator.object_inputs(*known[:2])[:, 0].T, strict=True))
    line = np.maximum(np.sort(now[:, 12:, 0])[:, -2], now[:, 0, 0]).clip(0)
    for found, expected in (
        (state["ball: velocity y"], speed[:, 0, 1]),
        (state["offside line: x"], line),
        (state["keeper: y"], now[:, 12, 1]),
        (state["their mean: x"], now[:, 12:, 0].mean(axis=1)),
        (ball["is the ball"], 1),
        (ball["ball: speed"], np.hypot(*speed[:, 0].T)),
        (ball["role in y: team's middle"], now[:, 1:12, 1].mean(axis=1) / 22),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert len(set(names.EVALUATOR)) == len(names.EVALUATOR) == 280


def test_a_model_is_given_its_inputs_by_name(tmp_path):
    described, arrays = load_model(SHIPPED_MODEL, "soccer")
    described["features"]["evaluator"].reverse()
    for name in arrays:
        if name.startswith("evaluator") and len(arrays[name]) == 280:
            arrays[name] = arrays[name][::-1]
    (tmp_path / "model").write_bytes(model_bytes("soccer", described, arrays))
    found, expected = (rate(LOGS / "v6.rcg.gz", model) for model in (tmp_path / "model", None))
    assert found["goal_probability"]["left"] == pytest.approx(
        expected["goal_probability"]["left"], abs=1e-5
    )


def test_thinned_examples_still_stand_for_the_whole_match():
    log, weights = sample_match(), under("simulator", Model.load().arrays)
    found = situation_examples(log, weights, 1.0, np.random.default_rng(0))
    assert found.counts[found.real].sum() == pytest.approx(2 * 5999, rel=0.1)
    assert (found.waits[found.real] > 0).sum() == 50 * len(log.goals)
    assert not (found.later_by >= found.waits)[found.waits > 0].any()


def test_a_match_too_short_to_label_gives_only_made_up_examples():
    log, ahead = first_cycles(sample_match(), 20), under("simulator", Model.load().arrays)
    examples = situation_examples(log, ahead, 1, np.random.default_rng(0))
    assert len(examples.real) and not examples.real.any()


def test_a_picture_shows_each_object_where_it_is():
    positions = np.zeros((23, 2), np.float32)
    positions[0], positions[1:12], positions[12:] = (2.25, -1.5), (-58.5, -34.5), (300, 0)
    ball, left, right = draw(torch.tensor(positions).reshape(1, 1, 46))[0].numpy()
    assert ball[11, 20:22].tolist() == [0.75, 0.25] and ball.sum() == 1
    assert left[0, 0] == 11 == left.sum()
    assert right[11:13, 39] == pytest.approx([5.5, 5.5], abs=0.01)  # held at the picture's edge


def test_descend_takes_the_steps_of_torchs_adamw():
    class Line(torch.nn.Linear):
        def loss(self, inputs):
            return (self(inputs) - 1).square().mean()

        def arrays(self):
            return {"weight": self.weight.detach().cpu().numpy().copy()}

    inputs, own, plain = np.float32([[1, 2], [3, -1]]), Line(2, 1), Line(2, 1)
    plain.load_state_dict(own.state_dict())
    schedule = Schedule(0.001, 2, 5, weight_decay=0.5)
    descend(own, [inputs], [inputs], schedule, np.random.default_rng(0))
    optimiser = torch.optim.AdamW(plain.parameters(), 0.001, weight_decay=0.5)
    for _ in range(5):
        optimiser.zero_grad()
        plain.loss(torch.tensor(inputs)).backward()
        optimiser.step()
    torch.testing.assert_close(own.cpu().state_dict(), plain.state_dict())
