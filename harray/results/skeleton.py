"""The results of `harray skeleton`."""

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
    relabelled: int = 0
    layout: str = "kinect2"
    classes: dict[str, int] = field(default_factory=dict)  # the clips, or the spans, of each


@dataclass(frozen=True, kw_only=True)
class Cell:
    """The accuracy of one choice of settings under one protocol."""

    protocol: str
    k: int | list[int]
    levels: int
    c: float
    accuracy: float | None


@dataclass(frozen=True)
class DetectionCounts:
    spans: int
    found: int
    wrong: int  # segments that match no span of their label

    @property
    def f1(self) -> float | None:
        total = self.spans + self.found + self.wrong
        return 2 * self.found / total if total else None


@dataclass(frozen=True)
class Seeds:
    accuracies: list[float]
    mean: float
    spread: float  # the standard deviation


@dataclass(frozen=True, kw_only=True)
class TestedCell(Cell):
    test_clips: int
    seeds: Seeds | None = None  # with several; `accuracy` is then the first's
    detection: DetectionCounts | None = None  # for a detector; `accuracy` is then its F1 score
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
    held_out: str | None = None  # what validation held out: "subjects", "groups" or "clips"


@dataclass(frozen=True, kw_only=True)
class SkeletonEvaluation(RunRecord):
    kind = "skeleton evaluate"
    synthetic: bool
    accuracy: float | None  # for a detector, its F1 score
    scored_on: str
    test_clips: int
    detection: DetectionCounts | None = None


@dataclass(frozen=True, kw_only=True)
class SkeletonTraining(SkeletonEvaluation):
    kind = "skeleton train"
    train_clips: int
    seeds: Seeds | None = None  # with several; `accuracy` is then the saved model's


@dataclass(frozen=True)
class Guess:
    label: str | bool | int | float
    probability: float


@dataclass(frozen=True)
class Prediction(Guess):
    name: str
    path: str
    top: list[Guess]
    known: bool = True  # else the clip is like none of the classes


@dataclass(frozen=True, kw_only=True)
class Predictions(Record):
    kind = "skeleton predict"
    predictions: list[Prediction]
    skipped: list[Skipped]
    synthetic: bool
    notes: list[str] = field(default_factory=list)
    table: str | None = None


@dataclass(frozen=True)
class NamedSegment:
    name: str  # of its recording
    start: int
    end: int  # the frame after its last
    label: str | bool | int | float
    probability: float
    person: int


@dataclass(frozen=True, kw_only=True)
class Detections(Record):
    kind = "skeleton detect"
    segments: list[NamedSegment]
    recordings: int
    skipped: list[Skipped]
    synthetic: bool
    notes: list[str]
    written: list[str]
