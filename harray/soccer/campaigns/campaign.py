"""A campaign's folder: its matches with their logs, and the attempts that did not count."""

import contextlib
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from isal import igzip, isal_zlib

from harray.errors import InputError
from harray.runtime.storage.locations import Location
from harray.runtime.storage.sealed import read_sealed, write_sealed
from harray.soccer.campaigns.pairings import pairing_of
from harray.soccer.campaigns.plan import read_plan
from harray.soccer.logs.files import read_log
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import LOG_SUFFIX, MatchStore
from harray.soccer.playing.failures import MatchFailed
from harray.soccer.playing.match import PlayedMatch

MAX_MATCHES = 1_000_000  # for each pairing
_TEXT_LOG_SUFFIX, _GZIP_LEVEL = ".rcl.gz", 2


def require_match_count(matches: int) -> None:
    if not 1 <= matches <= MAX_MATCHES:
        raise InputError(f"the number of matches must be from 1 to {MAX_MATCHES:,}")


@dataclass(frozen=True)
class Campaign:
    store: MatchStore

    @staticmethod
    def create(folder: Location) -> Campaign:
        """In a folder that the command has claimed."""
        return Campaign(MatchStore.create(folder, "logs", "failures"))

    def log(self, match: str, suffix: str = LOG_SUFFIX) -> Location:
        return self.store.folder / "logs" / f"{match}{suffix}"

    def begun(self, records: Sequence[MatchRecord]) -> set[str]:
        """The pairings of which a match, or its log, is stored."""
        logs = (self.store.folder / "logs").names(LOG_SUFFIX)
        return {pairing_of(name) for name in (*logs, *(r.name for r in records if r.played))}

    def played(self, records: Sequence[MatchRecord]) -> Counter[str]:
        """The number of matches of each pairing."""
        planned = read_plan(self.store.folder)["pairings"]
        pairings = (pairing_of(record.name) for record in records if record.played)
        return Counter(pairing for pairing in pairings if pairing in planned)

    def add(self, match: str, played: PlayedMatch, **how: Any) -> None:
        """The first log to be stored is the match, and its frames always come from that log."""
        texts = {_TEXT_LOG_SUFFIX: played.commands, LOG_SUFFIX: played.text}
        packed = {s: igzip.compress(text, _GZIP_LEVEL) for s, text in texts.items() if text}
        if not self.log(match).exists():
            for suffix, content in packed.items():
                self.log(match, suffix).write_bytes(content, replace=suffix != LOG_SUFFIX)
        stored = self.log(match).info()
        if stored and stored.size == len(packed[LOG_SUFFIX]):
            checksums = {suffix: isal_zlib.crc32(content) for suffix, content in packed.items()}
            record = MatchRecord.of(match, played.log, **how, logs=checksums)
            self.store.add(match, record, played.log)
        else:
            self.add_from_log(match, how["swapped"])

    def add_from_log(self, match: str, swapped: bool) -> bool:
        """Store the frames of a match whose log is there. False if it must be played."""
        if not self.log(match).exists():
            return False
        log = self._whole_log(match)
        if log is None:
            self._withdraw(match)
            return False
        record = MatchRecord.of(match, log, swapped=swapped, logs=self._checksums(match))
        self.store.add(match, record, log)
        return True

    def check(self, file: str) -> None:
        """Take out whatever is damaged of a match that was played here, to be made again."""
        if pairing_of(file) == "":
            return
        if not self.store.is_whole(file):
            self._move_to_failures(self.store.frames(file), file)
            return
        record = self.store.record(file)
        if file != record.name:
            return
        stored, expected = self._checksums(file), record.played.get("logs", {})
        # Logs may be deleted to save room, or packed anew, but not cut.
        for suffix in (s for s in stored if stored[s] != expected.get(s)):
            if suffix == LOG_SUFFIX:
                log = self._whole_log(file)
                whole = log is not None and MatchRecord.of(file, log).digest == record.digest
            else:
                whole = _unpacks(self.log(file, suffix))
            if not whole:
                return self._withdraw(file)
        self.store.upgrade(file)

    def _checksums(self, match: str) -> dict[str, int]:
        logs = {suffix: self.log(match, suffix) for suffix in (LOG_SUFFIX, _TEXT_LOG_SUFFIX)}
        return {s: isal_zlib.crc32(log.read_once()) for s, log in logs.items() if log.exists()}

    def _whole_log(self, match: str) -> GameLog | None:
        with contextlib.suppress(InputError):
            log = read_log(self.log(match))
            if log.complete and not log.absence and _unpacks(self.log(match)):
                return log
        return None

    def _withdraw(self, match: str) -> None:
        self.set_aside(match, MatchFailed("damaged log", "it changed after it was stored"))
        for file in (self.store.frames(match), self.log(match), self.log(match, _TEXT_LOG_SUFFIX)):
            if file.exists():
                self._move_to_failures(file, match)

    def _move_to_failures(self, file: Location, match: str) -> None:
        name = f"{match}.{secrets.token_hex(4)}{file.name.removeprefix(match)}"
        (self.store.folder / "failures" / name).write_bytes(file.read_bytes())
        file.delete()

    def set_aside(self, match: str, failure: MatchFailed) -> None:
        record = {
            "match": match,
            "cause": failure.cause,
            "detail": failure.detail,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "output": failure.outputs,
        }
        write_sealed(
            self.store.folder / "failures" / f"{match}.{secrets.token_hex(4)}.json", record
        )

    def failure_count(self) -> int:
        return len((self.store.folder / "failures").names(".json"))

    def failures(self) -> Iterator[dict[str, Any]]:
        folder = self.store.folder / "failures"
        for name in folder.names(".json"):
            yield read_sealed(folder / name) or {
                "match": name.partition(".")[0],
                "cause": "unknown",
            }


def _unpacks(file: Location) -> bool:
    """Whether a gzip file is whole to its last byte."""
    content = file.read_bytes()
    try:
        igzip.decompress(content)
    except OSError, EOFError, isal_zlib.error:
        return False
    return bool(content)
