"""Records as JSON, which is what `--json` prints, results.json holds and the functions return."""

from collections.abc import Mapping
from typing import Any

import msgspec

from harray.errors import InputError
from harray.results import analysis, general, matches, situations, skeleton, trials
from harray.results.base import Record

_KINDS: tuple[type[Record], ...] = (
    *(skeleton.WrittenClips, skeleton.StoredClips, skeleton.Predictions),
    *(
        skeleton.SkeletonSweep,
        skeleton.SkeletonTraining,
        skeleton.SkeletonEvaluation,
        skeleton.Detections,
    ),
    *(matches.PlayedMatches, matches.StoredMatches, matches.Standings),
    *(analysis.Analysis, analysis.MatchEvents, analysis.WrittenTracking),
    *(trials.League, trials.Verdict, trials.Tuning),
    *(situations.SoccerRun, situations.SoccerEvaluation, situations.WrittenHeader),
    *(situations.RatedMatch, situations.RatedMatches, general.Diagnosis, general.Demo),
)


def as_json(record: Record) -> dict[str, Any]:
    return {"kind": record.kind, **msgspec.to_builtins(record)}


def from_json(document: Mapping[str, Any]) -> Any:
    """The record of the type that the document's "kind" names."""
    for kind in _KINDS:
        if kind.kind == document.get("kind"):
            return msgspec.convert(dict(document), kind)
    raise InputError("this is no result of a harray command: it does not name its kind")


class Result[Kind: Record](dict[str, Any]):
    """A command's result as a dictionary. `record` has the same with types."""

    def __init__(self, record: Kind) -> None:
        super().__init__(as_json(record))
        self.record = record
