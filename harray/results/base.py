"""What the records of several commands share."""

from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True, kw_only=True)
class Record:
    kind: ClassVar[str]  # names its type in JSON


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


@dataclass(frozen=True, kw_only=True)
class RunRecord(Record):
    """Of a sweep or a training."""

    method: str
    notes: list[str]
    settings: dict[str, Any]  # with a digest of the inputs
    revision: str  # of the code that computed it
    versions: dict[str, str]
    seconds: dict[str, float]  # by stage
    report: str | None = None
    model: str | None = None
    table: str | None = None  # of its test cases
