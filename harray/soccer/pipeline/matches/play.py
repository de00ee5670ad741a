"""`play`: a campaign of one team against each of several."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from harray.results.matches import PlayedMatches
from harray.results.records import Result
from harray.runtime.cluster.session import connect
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where
from harray.soccer.campaigns.campaign import require_match_count
from harray.soccer.campaigns.pairings import in_turn, make_pairings
from harray.soccer.pipeline.matches.arena import Arena, PlaySettings, snapshots
from harray.soccer.pipeline.matches.rounds import Rounds
from harray.soccer.playing.programs import Team, TeamLike, teams_of


def play(
    left: TeamLike,
    right: TeamLike | Sequence[TeamLike],
    matches: int,
    output: Where,
    *,
    swap_sides: bool = False,
    **options: Any,
) -> Result[PlayedMatches]:
    """Play until `output` holds `matches` valid matches of `left` against each of `right`.

    `options` are the fields of `PlaySettings`. Inside a Ray Tune trial, it plays on that trial's
    own CPUs.
    """
    require_match_count(matches)
    settings, team, opponents = PlaySettings(**options), Team.of(left), teams_of(right)
    pairings = make_pairings(team, opponents, swap_sides)
    folder, began = Location.of(output), time.monotonic()
    with claim_folder(folder), connect(settings.address):
        arena = Arena(folder, settings, snapshots([team, *opponents], not settings.frozen))
        with arena.orders(pairings, settings.add) as orders:
            Rounds(arena, orders, partial(in_turn, pairings, matches)).finish()
        campaign = arena.campaign
        played = campaign.played(campaign.store.records())
    record = PlayedMatches(
        played=played.total(),
        failed=campaign.failure_count(),
        new=played.total() - campaign.played(arena.records).total(),
        pairings=dict(played),
        seconds=round(time.monotonic() - began, 1),
    )
    return Result(record)
