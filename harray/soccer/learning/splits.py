"""Which matches train, which validate and which test. No match is ever on two sides."""

from collections.abc import Sequence
from dataclasses import dataclass

from harray.errors import InputError
from harray.runtime.storage.locations import digest
from harray.soccer.logs.record import MatchRecord

TRAIN, VALIDATION, TEST, HELD_OUT = "train", "validation", "test", "held out"
_VALIDATION_SHARE, _TEST_SHARE = 0.1, 0.2
_FEWEST = 3


@dataclass(frozen=True)
class MatchSplit:
    parts: dict[str, list[MatchRecord]]
    notes: list[str]

    @property
    def digest(self) -> str:
        return digest({part: [r.digest for r in records] for part, records in self.parts.items()})

    @property
    def counts(self) -> dict[str, int]:
        return {part: len(records) for part, records in self.parts.items()}


def split_matches(
    records: Sequence[MatchRecord], seed: int, hold_out: Sequence[str] = ()
) -> MatchSplit:
    """70, 10 and 20 in 100. Teams in `hold_out`, or pairings as "A+B", are kept out of all three.

    Matches with a goal for the left team, with goals for the right team only, and with none are
    shared out separately, so that few goals still reach every side.
    """
    whole = [record for record in records if not record.absence]
    ordered = sorted(whole, key=lambda record: digest([seed, record.digest]))
    parts: dict[str, list[MatchRecord]] = {TRAIN: [], VALIDATION: [], TEST: [], HELD_OUT: []}
    for name in hold_out:
        if not any(name in _names(record) for record in ordered):
            known = ", ".join(sorted({_names(record)[0] for record in ordered}))
            raise InputError(f"no match is of the team or pairing {name!r}; there are {known}")
    strata: dict[int, list[MatchRecord]] = {2: [], 1: [], 0: []}
    for record in ordered:
        if any(name in _names(record) for name in hold_out):
            parts[HELD_OUT].append(record)
        else:
            scorers = {goal.side for goal in record.goals}
            strata[2 if "left" in scorers else len(scorers)].append(record)
    if len(strata[2]) < _FEWEST:
        strata[2], strata[1] = strata[2] + strata[1], []
    if len(strata[2]) < _FEWEST:
        raise InputError(
            f"too few goals to split by match: {len(strata[2])} of {len(ordered)} usable matches "
            f"have one, and {_FEWEST} must; play or ingest more"
        )
    for stratum, members in strata.items():
        tests, checks = (
            max(round(share * len(members)), stratum == 2)
            for share in (_TEST_SHARE, _VALIDATION_SHARE)
        )
        parts[TEST] += members[:tests]
        parts[VALIDATION] += members[tests : tests + checks]
        parts[TRAIN] += members[tests + checks :]
    lacking = sum(bool(record.absence) for record in records)
    notes = [f"{lacking} matches with a player missing were left out"] if lacking else []
    return MatchSplit(parts, notes)


def _names(record: MatchRecord) -> tuple[str, ...]:
    left, right = record.left, record.right
    return f"{left}+{right}", f"{right}+{left}", left, right
