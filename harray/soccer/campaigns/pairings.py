"""Who plays whom, under which names and on which side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harray.errors import InputError
from harray.soccer.playing.programs import MAX_NAME_LENGTH, Team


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
