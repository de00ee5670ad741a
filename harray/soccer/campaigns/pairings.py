"""Who plays whom, under which names and on which side."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from harray.errors import InputError
from harray.runtime.storage.locations import digest
from harray.soccer.playing.programs import MAX_NAME_LENGTH, Team


@dataclass(frozen=True)
class Pairing:
    first: Team
    second: Team
    swap_sides: bool
    variant: str = ""  # of the first team, where several are tried

    @property
    def names(self) -> tuple[str, str]:
        return self.first.name, self.second.name

    @property
    def name(self) -> str:
        return "+".join(self.names)  # no team's name holds a plus sign

    def match_name(self, index: int) -> str:
        return f"{self.name}+{index + 1:05}" + (self.variant and f"-{self.variant}")

    def swapped(self, index: int) -> bool:
        return self.swap_sides and index % 2 == 1

    def sides(self, index: int) -> tuple[Team, Team]:
        return (self.second, self.first) if self.swapped(index) else (self.first, self.second)


class Fixture(NamedTuple):
    pairing: Pairing
    number: int  # within the pairing, from 0

    @property
    def name(self) -> str:
        return self.pairing.match_name(self.number)


def in_turn(pairings: Sequence[Pairing], matches: int) -> Iterator[Fixture]:
    """Pairings take turns, so that an unfinished campaign is an even one."""
    return (Fixture(pairing, number) for number in range(matches) for pairing in pairings)


def pairing_of(match_name: str) -> str:
    return match_name.rpartition("+")[0]


def named_apart(teams: Sequence[Team]) -> list[Team]:
    """Equal names would join one side, so the later ones get a number."""
    taken, named = set(), []
    for team in teams:
        name, copy = team.name, 1
        while name.lower() in taken:  # without case, as some disks compare file names
            copy += 1
            name = f"{team.name[: MAX_NAME_LENGTH - len(f'_{copy}')]}_{copy}"
        taken.add(name.lower())
        named.append(replace(team, name=name))
    return named


def make_pairings(team: Team, opponents: Sequence[Team], swap_sides: bool) -> list[Pairing]:
    """`team` against each opponent."""
    if not opponents:
        raise InputError("no opponent was given; name one at least")
    if len(set(opponents)) < len(opponents):
        raise InputError("an opponent was given twice; name each once")
    return [Pairing(team, other, swap_sides) for other in named_apart([team, *opponents])[1:]]


def round_robin(teams: Sequence[Team]) -> list[Pairing]:
    """Each against each. The order of `teams` does not matter, and none is always first."""
    if len(teams) < 2 or len(set(teams)) < len(teams):
        raise InputError("a league needs two teams at least, each named once")
    ordered = named_apart(sorted(teams, key=lambda team: (team.name, team.folder)))
    pairs = (
        pair[::-1] if int(digest([team.name for team in pair]), 16) % 2 else pair
        for pair in itertools.combinations(ordered, 2)
    )
    return [Pairing(first, second, swap_sides=True) for first, second in pairs]
