"""The results of `harray skeleton`."""

from __future__ import annotations

from dataclasses import dataclass, field

from harray.results.base import Record, RunRecord, Skipped


@dataclass(frozen=True, kw_only=True)
class WrittenClips(Record):
    kind = "skeleton synth"
    clips: int
    folder: str
    synthetic: bool = True


@dataclass(frozen=True, kw_only=True)
class StoredClips(Record):
    kind = "skeleton ingest"
    clips: int
    new: int
    excluded: int
    skipped: list[Skipped]
    synthetic: bool


@dataclass(frozen=True, kw_only=True)
class Cell:
    """The accuracy of one choice of settings under one protocol."""

    protocol: str
    k: int | list[int]
    levels: int
    c: float
    accuracy: float | None


@dataclass(frozen=True, kw_only=True)
class TestedCell(Cell):
    test_clips: int
    paper_accuracy: float | None = None
    validation_accuracy: float | None = None
    node: str | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Confusion:
    classes: list[str]
    counts: list[list[int]]  # a row for each true class

    @property
    def clips(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def accuracy(self) -> float | None:
        right = sum(row[index] for index, row in enumerate(self.counts))
        return right / self.clips if self.clips else None


@dataclass(frozen=True, kw_only=True)
class SkeletonSweep(RunRecord):
    kind = "skeleton sweep"
    synthetic: bool
    results: list[TestedCell]
    validation: list[Cell] = field(default_factory=list)  # if `results` were chosen by these
    held_out: str | None = None  # what validation held out: "subjects" or "clips"


@dataclass(frozen=True, kw_only=True)
class SkeletonTraining(RunRecord):
    kind = "skeleton train"
    synthetic: bool
    accuracy: float | None
    scored_on: str
    train_clips: int
    test_clips: int


@dataclass(frozen=True)
class Guess:
    label: str | bool | int | float
    probability: float


@dataclass(frozen=True)
class Prediction(Guess):
    name: str
    path: str
    top: list[Guess]


@dataclass(frozen=True, kw_only=True)
class Predictions(Record):
    kind = "skeleton predict"
    predictions: list[Prediction]
    skipped: list[Skipped]
    synthetic: bool
