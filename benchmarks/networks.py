"""The paper's networks beside plain PyTorch loops, on the bundled matches.

Both sides get one process a core, the same batches and number of epochs, a fused Adam, and for the
LSTM bfloat16. Each side's time is that of its whole grid, once its processes are up.
"""

import itertools
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from benchmarks.measuring import CORES
from harray.soccer.learning.modules import low_precision
from harray.soccer.learning.schedule import Schedule
from harray.soccer.learning.situations import windows
from harray.soccer.logs.store import MatchStore
from harray.soccer.paper import dnn
from harray.soccer.paper.inputs import CONTEXT, INPUTS, offsets, scale, situations_at
from harray.soccer.paper.lstm_training import train_lstm
from harray.soccer.rating.models import SAMPLE_MATCHES

DNN_EPOCHS, LSTM_EPOCHS = 10, 4
DNN_GRID = list(
    itertools.product([(1, 1), (2, 5), (3, 5), (4, 5), (3, 3), (4, 3)], INPUTS, range(5))
)
LSTM_GRID = list(itertools.product((5, 3), INPUTS, range(2)))


def prepare():
    torch.set_num_threads(1)
    threadpool_limits(1)
    train_and_validation()


@cache
def train_and_validation():
    store = MatchStore.open(SAMPLE_MATCHES)
    logs = [store.load(file) for file in store.files()]
    frames = [log.positions[windows(log, "left").rows(CONTEXT, CONTEXT)] for log in logs]
    return np.concatenate(frames[3:]), np.concatenate(frames[:3])


def plain_loop(network, train, validation, batch, epochs):
    """The least validation L1 loss of any epoch."""
    (inputs, targets), check = ([torch.tensor(a) for a in part] for part in (train, validation))
    optimiser, errors = torch.optim.Adam(network.parameters(), 0.001, fused=True), []
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs)).split(batch):
            optimiser.zero_grad()
            nn.functional.l1_loss(network(inputs[rows]), targets[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            errors.append(float(nn.functional.l1_loss(network(check[0]), check[1])))
    return min(errors)


class PlainLstm(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.lstm, self.output = nn.LSTM(inputs, 512, batch_first=True), nn.Linear(512, inputs)

    def forward(self, past):
        with low_precision(past.device):
            return self.output(self.lstm(past)[0][:, -1]).float()


def dnn_trial(plain, cell):
    shape, inputs, seed = cell
    parts = [situations_at(part, offsets(*shape), inputs) for part in train_and_validation()]
    if not plain:
        return dnn.train_dnn(*parts, 20, 16, Schedule(0.001, 64, DNN_EPOCHS), seed).error
    torch.manual_seed(seed)
    pairs = [(dnn.network_inputs(p), dnn.network_targets(len(p))[:, None]) for p in parts]
    layers = [
        nn.Linear(*sizes) for sizes in itertools.pairwise([pairs[0][0].shape[1], *[16] * 20, 1])
    ]
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight)
        nn.init.zeros_(layer.bias)
    network = nn.Sequential(*[module for layer in layers for module in (layer, nn.ReLU())][:-1])
    return 25 * plain_loop(network, *pairs, 64, DNN_EPOCHS)


def lstm_trial(plain, cell):
    count, inputs, seed = cell
    parts = [situations_at(part, range(1 - count, 2), inputs) for part in train_and_validation()]
    if not plain:
        return train_lstm(*parts, 512, Schedule(0.001, 512, LSTM_EPOCHS), seed).error
    torch.manual_seed(seed)
    pairs = [(part[:, :-1] / scale(inputs), part[:, -1] / scale(inputs)) for part in parts]
    return plain_loop(PlainLstm(inputs), *pairs, 512, LSTM_EPOCHS)


def run():
    with ProcessPoolExecutor(CORES, get_context("spawn"), prepare) as pool:
        for name, trial, grid, seeds in (
            ("DNN", dnn_trial, DNN_GRID, 5),
            ("LSTM", lstm_trial, LSTM_GRID, 2),
        ):
            found = {}
            for side, plain in (("harray", False), ("plain", True)):
                list(pool.map(trial, [plain] * CORES, grid[-CORES:]))
                began = time.perf_counter()
                errors = np.reshape(list(pool.map(trial, [plain] * len(grid), grid)), (-1, seeds))
                found[side] = {
                    "seconds": time.perf_counter() - began,
                    "error": errors.mean(),
                    "spread": errors.std(axis=1, ddof=1).mean(),
                }
            yield {
                "grid": name,
                **found,
                "ratio": found["plain"]["seconds"] / found["harray"]["seconds"],
            }
