"""Each match's share of an analysis: a file of its events, with its figures in the footer."""

import contextlib
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.runtime.revisions import revision
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.tables import read_record, read_table, table_bytes
from harray.soccer.analysis.match_summary import SideSummary, summarise
from harray.soccer.logs.duplicates import OPENING_CYCLES
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.pipeline.match_inputs import MatchInput
from harray.soccer.pitch import SIDES
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


@dataclass(frozen=True)
class Heading:
    teams: list[str]  # left, right, as a campaign names them
    record: MatchRecord

    @property
    def problem(self) -> str | None:
        return self.record.problem


@dataclass(frozen=True)
class Parts:
    folder: Location
    model: Model
    identity: str  # of the model and the code

    @staticmethod
    def of(folder: Location, model: Model) -> Parts:
        return Parts(folder, model, digest([model.checksum(), revision(__name__)]))

    def file(self, match: MatchInput) -> Location:
        return (
            self.folder
            / f"{digest([self.identity, match.name, match.stamp, match.labels])}.parquet"
        )

    def make(self, match: MatchInput) -> Heading | str:
        """Its heading, or why it cannot be read. A part that is there and whole is kept."""
        file = self.file(match)
        with contextlib.suppress(InputError):
            if file.exists() and read_table(file) is not None:
                return msgspec.convert(read_record(file)["heading"], Heading)
        return match.apply(self._write)

    def _write(self, match: MatchInput, log: GameLog) -> Heading:
        teams = [*(match.labels or log.teams)]
        heading = Heading(teams, match.record(log))
        events, sides = summarise(log, rate_log(self.model, log).probabilities)
        places = [SIDES.index(side) for side in events["side"].to_pylist()]
        names = {
            "match": [match.name] * len(places),
            "team": [teams[place] for place in places],
            "opponent": [teams[1 - place] for place in places],
        }
        for place, (column, values) in enumerate(names.items()):
            events = events.add_column(place, column, pa.array(values, pa.string()))
        opening = log.positions[:OPENING_CYCLES, 0].tolist()
        footer = msgspec.to_builtins({"heading": heading, "sides": sides, "opening": opening})
        self.file(match).write_bytes(table_bytes(events, footer, compression="zstd"), durable=False)
        return heading

    def opening(self, match: MatchInput) -> np.ndarray:
        """The ball's first positions, by which a cut copy of the match is known."""
        return np.array(read_record(self.file(match))["opening"], np.float32)

    def sides(self, match: MatchInput) -> list[SideSummary]:
        return msgspec.convert(read_record(self.file(match))["sides"], list[SideSummary])
