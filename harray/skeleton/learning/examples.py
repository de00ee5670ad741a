"""What is known of clips besides their joints, and which of them train and which test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from harray.skeleton.layouts.body import Body
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.learning.calibration import FEWEST_GROUPS, assign_folds

HELD_OUT = "held-out"


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: np.ndarray  # (clips,) bool
    test: np.ndarray
    notes: tuple[str, ...] = ()

    @staticmethod
    def everything(clips: int) -> Split:
        return Split("all", np.ones(clips, bool), np.zeros(clips, bool))

    def for_seed(self, number: int) -> Split:
        """Under another name for each seed after the first, so that their work is kept apart."""
        return replace(self, name=f"{self.name}-seed{number}") if number else self


@dataclass(frozen=True, eq=False)
class Examples:
    labels: Sequence[Any]  # of each class, in the order in which models hold them
    classes: np.ndarray  # (clips,): indexes into `labels`
    groups: np.ndarray  # (clips,): a number for each performer, or other source of clips
    body: Body
    people: Mapping[int, int] = field(default_factory=dict)  # in each class where that is known
    weights: np.ndarray | None = None  # (clips,), all above zero

    @property
    def layout(self) -> Layout:
        return self.body.layout

    @property
    def joints(self) -> int:
        return self.body.joints

    def trained(self, split: Split) -> np.ndarray:
        """The classes that `split` trains. A model's scores have a column for each."""
        return np.unique(self.classes[split.train])

    def columns(self, split: Split) -> np.ndarray:
        """(clips,): the column of each training clip's class."""
        return np.searchsorted(self.trained(split), self.classes)

    def folds(self, split: Split, seed: int) -> np.ndarray:
        """(clips,): the fold that holds out each training clip, or -1."""
        folds = np.full(len(self.classes), -1)
        columns = self.columns(split)[split.train]
        folds[split.train] = assign_folds(columns, self.groups[split.train], seed)
        return folds

    def held_out(self, split: Split, seed: int) -> Split:
        """Within the training side: its first fold tests, and the rest trains."""
        held = self.folds(split, seed) == 0
        return Split(f"{HELD_OUT}-{split.name}", split.train & ~held, held)

    def holds_out_groups(self, split: Split) -> bool:
        return len(np.unique(self.groups[split.train])) >= FEWEST_GROUPS

    def share_of(self, split: Split, share: float, seed: int) -> Split:
        """With that share of each class's training clips, and two at least."""
        random, train = np.random.default_rng(seed), np.zeros_like(split.train)
        for trained in self.trained(split):
            own = random.permutation(np.flatnonzero(split.train & (self.classes == trained)))
            train[own[: max(2, round(share * len(own)))]] = True
        return Split(split.name, train, split.test)
