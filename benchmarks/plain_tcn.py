"""A two-stage temporal convolution network in the manner of MS-TCN, which sees the future too."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

WIDTH, LEVELS, STRIDE, STEPS, STRETCHES = 64, 7, 2, 256, 4


class Stage(nn.Module):
    def __init__(self, inputs, classes):
        super().__init__()
        self.first, self.last = nn.Conv1d(inputs, WIDTH, 1), nn.Conv1d(WIDTH, classes, 1)
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(WIDTH, WIDTH, 3, padding=2**level, dilation=2**level),
                nn.ReLU(),
                nn.Conv1d(WIDTH, WIDTH, 1),
                nn.Dropout1d(0.2),
            )
            for level in range(LEVELS)
        )

    def forward(self, values):
        values = self.first(values)
        for level in self.levels:
            values = values + level(values)
        return self.last(values)


def features(joints):
    """(channels, steps): the joints about the first, in body sizes, and their velocities."""
    seen = joints.any(axis=(1, 2))
    joints = joints[np.maximum.accumulate(np.where(seen, np.arange(len(seen)), seen.argmax()))]
    joints = joints[::STRIDE] / (np.linalg.norm(joints - joints[:, :1], axis=2).mean() + 1e-9)
    both = np.concatenate([joints - joints[:, :1], np.gradient(joints, axis=0).clip(-1, 1)], axis=1)
    return both.reshape(len(both), -1).T


class PlainTcn:
    def __init__(self, seed, updates):
        self.seed, self.updates = seed, updates

    def fit(self, recordings, spans):
        torch.manual_seed(self.seed)
        random = np.random.default_rng(self.seed)
        self.labels = [None, *sorted({label for own in spans for _, _, label in own})]
        targets = [np.zeros(len(joints), int) for joints in recordings]
        for target, own in zip(targets, spans, strict=True):
            for start, end, label in own:
                target[start:end] = self.labels.index(label)
        values = np.concatenate([features(joints) for joints in recordings], axis=1)
        targets = torch.tensor(np.concatenate([target[::STRIDE] for target in targets]))
        self.mean, self.deviation = values.mean(1)[:, None], values.std(1)[:, None] + 1e-3
        values, classes = torch.tensor((values - self.mean) / self.deviation), len(self.labels)
        self.stages = nn.ModuleList([Stage(len(values), classes), Stage(classes, classes)])
        optimiser = torch.optim.AdamW(self.stages.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, self.updates)
        for _ in range(self.updates):
            rows = random.integers(len(targets) - STEPS, size=(STRETCHES, 1)) + np.arange(STEPS)
            outputs = self._outputs(values[:, rows].swapaxes(0, 1))
            optimiser.zero_grad()
            sum(functional.cross_entropy(each, targets[rows]) for each in outputs).backward()
            optimiser.step()
            schedule.step()
        self.stages.eval()
        return self

    def _outputs(self, values):
        first = self.stages[0](values)
        return first, self.stages[1](first.softmax(1))

    def detect(self, joints, shortest=5):
        """Each run of one class that lasts so many steps."""
        with torch.no_grad():
            values = torch.tensor((features(joints) - self.mean) / self.deviation)
            taken = self._outputs(values[None])[1][0].argmax(0).numpy()
        edges = np.flatnonzero(np.diff(taken, prepend=-1, append=-1))
        return [
            (start * STRIDE, end * STRIDE, self.labels[taken[start]])
            for start, end in pairwise(edges)
            if taken[start] and end - start >= shortest
        ]
