"""What a campaign is played with: its server, options, pairings and frozen teams."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from isal import igzip

from harray.errors import Damaged, InputError
from harray.runtime.inputs.compression import decompress
from harray.runtime.progress import say
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.sealed import read_sealed, write_sealed
from harray.soccer.campaigns.pairings import Pairing
from harray.soccer.playing.programs import Team
from harray.soccer.playing.setup import Form
from harray.soccer.playing.snapshot import Snapshot
from harray.soccer.playing.team_files import MAX_TEAM_BYTES, NO_PART_OF_A_TEAM

# Nothing else could tell what the matches were played with, so it is stored twice.
_FILES = ("campaign.json", ".campaign.json")


def read_plan(folder: Location) -> dict[str, Any]:
    for name in _FILES:
        if plan := read_sealed(folder / name):
            return plan
    if (folder / _FILES[0]).exists():
        raise Damaged(folder / _FILES[0], "it is not as it was written", "restore it")
    return {"pairings": {}, "teams": {}}


@dataclass
class Plan:
    folder: Location
    server: str | None
    options: dict[str, str] | None
    pairings: dict[str, dict[str, Any]]
    teams: dict[str, dict[str, Any]]

    @staticmethod
    def of(folder: Location, begun: set[str]) -> Plan:
        """Of the pairings in `begun`. Settings can change until the first match is stored."""
        stored = read_plan(folder)
        pairings = {name: entry for name, entry in stored["pairings"].items() if name in begun}
        if not pairings:
            return Plan(folder, None, None, {}, {})
        teams = {name: stored["teams"][name] for pair in pairings for name in pair.split("+")}
        return Plan(folder, stored["server"], stored["options"], pairings, teams)

    def admit(self, pairings: Sequence[Pairing], options: dict[str, str], add: bool) -> None:
        """Take in what is about to be played, or refuse if it differs from what was."""
        if self.options is not None and self.options != options:
            shown = " ".join(f"{name}={value}" for name, value in self.options.items()) or "none"
            raise self._refusal(f"with other server options ({shown})")
        self.options, others = options, sorted(self.pairings)
        for pairing in pairings:
            if others and not add and pairing.name not in self.pairings:
                raise InputError(
                    f"{self.folder} holds other teams ({', '.join(others)}); pass --add to "
                    f"play {pairing.name} there too, or give -o a new folder"
                )
            entry = self.pairings.setdefault(pairing.name, {"swap_sides": pairing.swap_sides})
            if entry["swap_sides"] != pairing.swap_sides:
                raise self._refusal(f"{'with' if entry['swap_sides'] else 'without'} --swap-sides")

    def admit_server(self, versions: Sequence[str]) -> str:
        """The version to play on, of those that the nodes have."""
        if self.server is not None and self.server not in versions:
            raise self._refusal(f"on {self.server}, and this is {versions[0]}")
        self.server = self.server or versions[0]
        return self.server

    def freeze(self, team: Team, take: Callable[[Team], Snapshot], frozen: bool) -> Snapshot:
        """The snapshot that `team` plays from. With `frozen`, its folder may have changed."""
        before = self.teams.get(team.name)
        if before is None:
            return self._keep(team, take(team))
        if before["start"] != team.start:
            raise self._refusal(f"with another start command for {team.name}")
        stored = self._stored(team.name)
        if frozen and stored:
            return stored
        now = take(team)
        for file, content in before["files"].items():
            if now.about.files.get(file) != content and not NO_PART_OF_A_TEAM.search(file):
                remedy = "pass --frozen to go on with the version that it began with, or "
                raise self._refusal(
                    f"by another version of {team.name} ({file} differs)", remedy if stored else ""
                )
        added = sorted(now.about.files.keys() - before["files"].keys())
        if stored:
            if added:
                say(
                    f"{team.name} plays as it began, without {added[0]}, which is new in its folder"
                )
            return stored
        if added and "snapshot" in before:
            raise Damaged(self._archive(team.name), f"and {added[0]} is new", "restore it")
        return self._keep(team, now)

    def form(self, name: str) -> Form | None:
        """None until the team has been rehearsed."""
        stored = self.teams[name].get("form")
        return stored and Form(**stored)

    def keep_form(self, name: str, form: Form) -> None:
        self.teams[name]["form"] = asdict(form)

    def save(self) -> None:
        plan = {key: getattr(self, key) for key in ("server", "options", "pairings", "teams")}
        for name in _FILES:
            write_sealed(self.folder / name, plan)

    def _archive(self, name: str) -> Location:
        return self.folder / "teams" / f"{name}.tar.gz"

    def _stored(self, name: str) -> Snapshot | None:
        """None if it is damaged, or if 0.2.0 began the campaign, which took none."""
        with contextlib.suppress(InputError):
            content = decompress(self._archive(name).read_bytes(), 2 * MAX_TEAM_BYTES)
            if digest(content) == self.teams[name].get("snapshot"):
                return Snapshot.of(content)
        return None

    def _keep(self, team: Team, snapshot: Snapshot) -> Snapshot:
        content = snapshot.packed()
        self._archive(team.name).publish(igzip.compress(content, 1))
        files = snapshot.about.files
        self.teams[team.name] = {"start": team.start, "snapshot": digest(content), "files": files}
        return snapshot

    def _refusal(self, how: str, remedy: str = "") -> InputError:
        return InputError(f"{self.folder} was played {how}; {remedy}give -o a new folder")
