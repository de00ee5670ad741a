"""The matches that a command is given: game logs, stored matches, and folders of either."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harray.errors import InputError
from harray.results.base import Skipped
from harray.runtime.inputs.sources import Source, distinct_names, find_sources, reason_for
from harray.runtime.storage.folders import MANIFEST
from harray.runtime.storage.locations import Location, Where, digest, locations
from harray.runtime.storage.sealed import read_sealed
from harray.soccer.campaigns.pairings import pairing_of
from harray.soccer.campaigns.versions import read_versions
from harray.soccer.logs.duplicates import repeats
from harray.soccer.logs.gamelog import LOG_FILES, MAX_LOG_BYTES, GameLog, parse_log
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import FRAMES_SUFFIX, KIND, MatchStore, read_frames

SECONDS_TO_RATE = 0.4  # a match, on one core


@dataclass(frozen=True)
class MatchInput:
    name: str
    place: Source | Location  # a game log, or a stored match
    stamp: str  # changes with its content
    labels: tuple[str, str] | None = None  # left, right, where a campaign has names of its own

    @property
    def file(self) -> Location:
        return self.place.file if isinstance(self.place, Source) else self.place

    def load(self) -> GameLog:
        if isinstance(self.place, Source):
            return parse_log(self.place.content(MAX_LOG_BYTES)).without_shoot_out()
        return read_frames(self.place).without_shoot_out()

    def apply[Outcome](self, work: Callable[[MatchInput, GameLog], Outcome]) -> Outcome | str:
        """What `work` makes of the match, or why it cannot be read."""
        try:
            log = self.load()
        except (InputError, PermissionError) as error:
            return reason_for(error)
        return work(self, log) if len(log.cycles) else "it holds only a shoot-out"

    def record(self, log: GameLog) -> MatchRecord:
        return replace(MatchRecord.of(self.name, log), file=self.name)


@dataclass
class Inputs:
    matches: list[MatchInput] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)  # of a folder from `compare`

    def readable[Outcome](
        self, outcomes: Sequence[Outcome | str]
    ) -> list[tuple[MatchInput, Outcome]]:
        """From what `apply` gave for each match. The others join `skipped`."""
        found = []
        for match, outcome in zip(self.matches, outcomes, strict=True):
            if isinstance(outcome, str):
                self.skipped.append(Skipped(match.name, outcome))
            else:
                found.append((match, outcome))
        if not found:
            raise InputError(f"no log could be read ({self.skipped[0]})")
        return found

    def each_once(
        self,
        records: Sequence[MatchRecord],
        opening: Callable[[str], np.ndarray],
    ) -> set[str]:
        """The names of those that count. A match counts once, at its longest, and its copies join
        `skipped`. `opening` gives the ball's first positions in the match of that name."""
        named = {match.name: match for match in self.matches}
        repeated = repeats(
            records, lambda some: [opening(r.file) for r in some], lambda name: named[name].load()
        )
        self.skipped += [Skipped(n, f"the same match as {r.name}") for n, r in repeated.items()]
        return {record.file for record in records} - repeated.keys()


@contextlib.contextmanager
def find_matches(
    sources: Where | Iterable[Where], scratch: Location | None = None
) -> Iterator[Inputs]:
    places, inputs, others = list(dict.fromkeys(locations(sources))), Inputs(), []
    for place in places:
        if place.is_folder() and (read_sealed(place / MANIFEST) or {}).get("kind") == KIND:
            store = MatchStore.open(place)
            inputs.matches += [_stored(store.frames(r.file), r) for r in store.records()]
            inputs.versions = read_versions(place) if len(places) == 1 else {}
        elif place.name.endswith(FRAMES_SUFFIX):
            inputs.matches.append(_stored(place, MatchStore.record_in(place)))
        else:
            others.append(place)
    with find_sources(others, LOG_FILES, scratch) as found:
        for source, name in zip(found.sources, distinct_names(found.sources), strict=True):
            stamp = digest([source.path, source.size, source.stamp])
            inputs.matches.append(MatchInput(name, source, stamp))
        inputs.skipped += found.skipped
        if not inputs.matches:
            found.require_any("game log", others or places)
            raise InputError("no match was given")
        inputs.matches = _named_apart(inputs.matches)
        yield inputs


def _stored(file: Location, record: MatchRecord) -> MatchInput:
    labels = None
    if record.played:
        first, second = pairing_of(record.name).split("+")
        labels = (second, first) if record.played["swapped"] else (first, second)
    info = file.info()
    return MatchInput(record.name, file, digest([record.digest, info and info.size]), labels)


def _named_apart(matches: list[MatchInput]) -> list[MatchInput]:
    """Two campaigns may each have a match of one name."""
    named: dict[str, MatchInput] = {}
    for match in matches:
        name = f"{match.name} ({match.stamp[:6]})" if match.name in named else match.name
        named[name] = replace(match, name=name)
    return list(named.values())
