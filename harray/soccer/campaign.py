"""A campaign's folder: which teams and settings it holds, and which matches it still lacks."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from harray.errors import InputError
from harray.runtime.storage import Location
from harray.soccer.match import MatchFailed
from harray.soccer.match_store import LOG_SUFFIX, MatchStore
from harray.soccer.programs import MAX_NAME_LENGTH, Team

MAX_MATCHES = 1_000_000  # for each pairing


@dataclass(frozen=True)
class Pairing:
    first: Team
    second: Team
    swap_sides: bool

    @property
    def name(self) -> str:
        return f"{self.first.name}+{self.second.name}"  # no team's name holds a plus sign

    def match_name(self, index: int) -> str:
        return f"{self.name}+{index + 1:05}"

    def swapped(self, index: int) -> bool:
        return self.swap_sides and index % 2 == 1

    def sides(self, index: int) -> tuple[Team, Team]:
        return (self.second, self.first) if self.swapped(index) else (self.first, self.second)


def pairing_of(match_name: str) -> str:
    return match_name.rpartition("+")[0]


def make_pairings(team: Team, opponents: Sequence[Team], swap_sides: bool) -> list[Pairing]:
    """`team` against each opponent. Equal names would join one side, so they are told apart."""
    if not opponents:
        raise InputError("no opponent was given; name one with --right")
    if len(set(opponents)) < len(opponents):
        raise InputError("an opponent was given twice; raise -n to play it more often")
    taken, pairings = {team.name.lower()}, []
    for opponent in opponents:
        name, copy = opponent.name, 1
        while name.lower() in taken:  # without case, as some disks compare file names
            copy += 1
            name = f"{opponent.name[: MAX_NAME_LENGTH - len(f'_{copy}')]}_{copy}"
        taken.add(name.lower())
        pairings.append(Pairing(team, replace(opponent, name=name), swap_sides))
    return pairings


@dataclass(frozen=True)
class Campaign:
    store: MatchStore

    @property
    def _plan(self) -> Location:
        return self.store.folder / "campaign.json"

    def log(self, match: str) -> Location:
        return self.store.folder / "logs" / f"{match}{LOG_SUFFIX}"

    def missing(self, pairings: Sequence[Pairing], count: int) -> Iterator[tuple[Pairing, int]]:
        """Pairings take turns, so that an unfinished campaign is an even one."""
        stored = set(self.store.files())
        for index in range(count):
            for pairing in pairings:
                if pairing.match_name(index) not in stored:
                    yield pairing, index

    def played(self) -> Counter[str]:
        """The number of stored matches of each pairing."""
        planned = self._plan.read_json()["pairings"] if self._plan.exists() else {}
        return Counter(p for p in map(pairing_of, self.store.files()) if p in planned)

    def admit(
        self,
        pairings: Sequence[Pairing],
        options: dict[str, str],
        server: str,
        fingerprints: dict[str, dict[str, str]],
        add: bool,
    ) -> None:
        """Record what is about to be played, or refuse if it differs from what was."""
        stored = self._plan.read_json() if self._plan.exists() else {"pairings": {}}
        logged = {pairing_of(name) for name in (self.store.folder / "logs").names(LOG_SUFFIX)}
        # What never gave a match binds nobody: a mistyped option can simply be corrected.
        begun = logged | set(self.played())
        known = {name: entry for name, entry in stored["pairings"].items() if name in begun}
        teams = {name: stored["teams"][name] for pairing in known for name in pairing.split("+")}
        if known and stored["options"] != options:
            shown = " ".join(f"{k}={v}" for k, v in stored["options"].items()) or "none"
            raise self._refusal(f"with other server options ({shown})")
        if known and stored["server"] != server:
            raise self._refusal(f"on {stored['server']}, and this is {server}")
        others = sorted(known)
        for pairing in pairings:
            entry = {"swap_sides": pairing.swap_sides}
            if others and not add and pairing.name not in known:
                raise InputError(
                    f"{self.store.folder} holds other teams ({', '.join(others)}); pass --add to "
                    f"play {pairing.name} there too, or give -o a new folder"
                )
            if known.setdefault(pairing.name, entry) != entry:
                raise self._refusal(f"with{'out' * pairing.swap_sides} --swap-sides")
            for team in (pairing.first, pairing.second):
                now = {"start": team.start, "files": fingerprints[team.folder]}
                self._require_same(team, teams.setdefault(team.name, now), now)
        for name in ("logs", "failures"):
            (self.store.folder / name).make_folder()
        self._plan.write_json(
            {"server": server, "options": options, "pairings": known, "teams": teams}
        )

    def _require_same(self, team: Team, before: dict[str, Any], now: dict[str, Any]) -> None:
        if before["start"] != now["start"]:
            raise self._refusal(f"with another start command for {team.name}")
        # Files that have appeared since are the team's own output.
        for file, content in before["files"].items():
            if now["files"].get(file) != content:
                raise self._refusal(f"by another version of {team.name} ({file} differs)")

    def _refusal(self, how: str) -> InputError:
        return InputError(f"{self.store.folder} was played {how}; give -o a new folder")

    def set_aside(self, match: str, failure: MatchFailed) -> None:
        (self.store.folder / "failures" / f"{match}.{secrets.token_hex(4)}.json").write_json(
            {
                "match": match,
                "cause": failure.cause,
                "detail": failure.detail,
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
                "output": failure.outputs,
            }
        )

    def failure_count(self) -> int:
        return len((self.store.folder / "failures").names(".json"))

    def failures(self) -> Iterator[dict[str, Any]]:
        folder = self.store.folder / "failures"
        return ((folder / name).read_json() for name in folder.names(".json"))
