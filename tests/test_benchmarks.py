"""The comparisons that call harray's inner functions still run. Nothing is timed here."""

import pytest

from benchmarks import networks


@pytest.mark.parametrize(
    ("trial", "cell"), [(networks.dnn_trial, ((3, 3), 2, 0)), (networks.lstm_trial, (3, 2, 0))]
)
def test_both_sides_of_the_networks_comparison_learn_alike(monkeypatch, trial, cell):
    monkeypatch.setattr(networks, "LSTM_EPOCHS", 1)
    assert trial(False, cell) == pytest.approx(trial(True, cell), rel=0.5)
