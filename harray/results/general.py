"""The results of `harray doctor` and `harray demo`."""

from dataclasses import dataclass

from harray.results.analysis import Analysis
from harray.results.base import Record
from harray.results.situations import RatedMatch, SoccerRun
from harray.results.skeleton import Detections, SkeletonSweep, SkeletonTraining


@dataclass(frozen=True)
class Check:
    check: str
    state: str  # "ok", "missing" or "failed"
    detail: str
    node: str = "driver"


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Record):
    kind = "doctor"
    ok: bool
    checks: list[Check]


@dataclass(frozen=True, kw_only=True)
class Demo(Record):
    kind = "demo"
    folder: str
    skeleton_sweep: SkeletonSweep
    skeleton_model: SkeletonTraining
    skeleton_detections: Detections
    soccer_sweep: SoccerRun
    soccer_rating: RatedMatch
    soccer_analysis: Analysis
