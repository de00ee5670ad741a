"""The detector's network as a torch module, and its training. `network` runs it afterwards."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from harray.runtime.storage.model_file import Arrays
from harray.skeleton.detection.batches import Batch, Batches
from harray.skeleton.detection.network import LOOK_AHEAD, NORM_FLOOR, WARM_UP

_LEARNING_RATE, _DROPOUT = 4e-3, 0.1
_BATCHES_FOR_SCALES = 20


class CausalNetwork(nn.Module):
    def __init__(self, sample: np.ndarray, width: int, levels: int, classes: int) -> None:
        """`sample`: (steps, features), which sets their scales."""
        super().__init__()
        deviation = sample.std(axis=0)
        self.register_buffer("mean", torch.tensor(sample.mean(axis=0)))
        self.register_buffer("deviation", torch.tensor(deviation + 0.1 * deviation.mean() + 1e-6))
        self.input, self.mixing = nn.Linear(sample.shape[1], width), nn.Linear(width, width)
        self._levels = [nn.Linear(3 * width, width) for _ in range(levels)]
        for level, layer in enumerate(self._levels):
            self.add_module(f"convolution{level}", layer)
        self.output = nn.Linear(width, classes + 2)  # with no action, and the progress

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(stretches, steps, outputs)"""
        hidden = self.input(self._thinned((features - self.mean) / self.deviation))
        hidden, steps = self.mixing(hidden.relu()), features.shape[1]
        for level, layer in enumerate(self._levels):
            gap, normal = (
                1 << level,
                functional.layer_norm(hidden, hidden.shape[2:], eps=NORM_FLOOR),
            )
            known = functional.pad(normal, (0, 0, 2 * gap, 0))
            taps = torch.cat([known[:, :steps], known[:, gap : gap + steps], normal], dim=2)
            hidden = hidden + self._thinned(layer(taps).relu())
        return self.output(hidden)

    def _thinned(self, values: torch.Tensor) -> torch.Tensor:
        """A channel is dropped for a whole stretch, since neighbouring steps would fill it in."""
        kept = functional.dropout(torch.ones_like(values[:, :1]), _DROPOUT, self.training)
        return values * kept

    def loss(self, batch: Batch) -> torch.Tensor:
        output = self(torch.from_numpy(batch.features))[:, WARM_UP + LOOK_AHEAD :].flatten(0, 1)
        classes, progress, weights = (
            torch.from_numpy(values)[:, WARM_UP:-LOOK_AHEAD].flatten() for values in batch[1:]
        )
        wrong = functional.cross_entropy(output[:, :-1], classes, reduction="none")
        late = functional.binary_cross_entropy_with_logits(
            output[:, -1], progress, reduction="none"
        )
        return ((wrong + late * (classes > 0)) * weights).mean()


def learn(
    batches: Batches, classes: int, width: int, levels: int, decay: float, updates: int, seed: int
) -> Arrays:
    """On one thread: a second gains little on a network this small, and would change the sums."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            sample = np.concatenate(
                [next(batches).features[:, ::4] for _ in range(_BATCHES_FOR_SCALES)]
            )
            network = CausalNetwork(sample.reshape(-1, sample.shape[2]), width, levels, classes)
            _descend(network, batches, decay, updates)
    finally:
        torch.set_num_threads(threads)
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}


def _descend(network: CausalNetwork, batches: Batches, decay: float, updates: int) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, updates, pct_start=0.1
    )
    for _ in range(updates):
        optimiser.zero_grad()
        network.loss(next(batches)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
