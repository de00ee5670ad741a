"""Where a method's steps run. Each method's sequence is written once, against this class, which
runs them in this process. `pipeline.workspace` runs the same steps on Ray."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.skeleton.clips.clip import Clip

_CLIPS_AT_A_TIME = 256


class ClipBatch(NamedTuple):
    indexes: np.ndarray  # among all clips
    clips: list[Clip]


# A batch, and the names of the features that are wanted of it -> the arrays of each.
Extract = Callable[[ClipBatch, Sequence[str]], dict[str, Arrays]]


Prepare = Callable[[Sequence[Clip]], list[Clip]]


class ClipSource(ABC):
    @abstractmethod
    def batches(self, wanted: np.ndarray) -> Iterator[ClipBatch]:
        """The clips that a mask picks, in any order."""

    def in_order(self, wanted: np.ndarray) -> list[Clip]:
        found: dict[int, Clip] = {}
        for batch in self.batches(wanted):
            found |= zip(batch.indexes.tolist(), batch.clips, strict=True)
        return [found[index] for index in sorted(found)]


@dataclass(frozen=True)
class ClipList(ClipSource):
    clips: Sequence[Clip]

    def batches(self, wanted: np.ndarray) -> Iterator[ClipBatch]:
        indexes = np.flatnonzero(wanted)
        for start in range(0, len(indexes), _CLIPS_AT_A_TIME):
            some = indexes[start : start + _CLIPS_AT_A_TIME]
            yield ClipBatch(some, [self.clips[index] for index in some])


@dataclass(frozen=True)
class PreparedClips(ClipSource):
    source: ClipSource
    prepare: Prepare

    def batches(self, wanted: np.ndarray) -> Iterator[ClipBatch]:
        return (ClipBatch(b.indexes, self.prepare(b.clips)) for b in self.source.batches(wanted))


class Workspace:
    def __init__(self, clips: ClipSource) -> None:
        self.clips = clips
        self.prepare: Prepare = list
        self._extracts: dict[str, Extract] = {}

    def prepared(self, prepare: Prepare) -> Workspace:
        """The same workspace, in which every step gets its clips through `prepare`."""
        view = copy.copy(self)
        view.clips, view.prepare = PreparedClips(self.clips, prepare), prepare
        return view

    def extract(self, extract: Extract, wanted: Mapping[str, np.ndarray], title: str) -> None:
        """Make named features ready, each for the clips that its mask picks."""
        self._extracts |= dict.fromkeys(wanted, extract)

    def features(self, name: str, wanted: np.ndarray) -> Iterator[Arrays]:
        """Batch by batch. Here they are computed as they are read, so memory stays flat."""
        return (self._extracts[name](batch, [name])[name] for batch in self.clips.batches(wanted))

    def run[Unit, Outcome](
        self, work: Callable[[Unit], Outcome], units: Sequence[Unit], title: str, wide: bool = False
    ) -> list[Outcome]:
        """Each unit of `wide` work can use all the cores of a machine."""
        return [work(unit) for unit in units]

    def kept(self, name: str) -> Arrays:
        """What an earlier run of the same work has kept."""
        return {}

    def keep(self, name: str, arrays: Arrays) -> None:
        """Only a run can be resumed, so nothing is kept here."""
