"""`league`: a round robin, and its table."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from harray.errors import HarrayError
from harray.report.trial_pages import league_page
from harray.results.records import Result
from harray.results.trials import League
from harray.runtime.cluster.session import connect
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.results import publish_results
from harray.soccer.campaigns.campaign import require_match_count
from harray.soccer.campaigns.pairings import in_turn, pairing_of, round_robin
from harray.soccer.campaigns.standings import Tally, pairing_results
from harray.soccer.pipeline.matches.arena import Arena, PlaySettings, snapshots
from harray.soccer.pipeline.matches.rounds import Rounds
from harray.soccer.playing.programs import TeamLike, teams_of
from harray.soccer.trials.strengths import standings


def league(
    teams: Sequence[TeamLike], matches: int, output: Where, **options: Any
) -> Result[League]:
    """Play `matches` of each team against each other, on alternate sides. `options` are `play`'s.

    The same folder takes further teams and a larger number.
    """
    require_match_count(matches)
    settings, entrants = PlaySettings(**options), teams_of(teams)
    pairings = round_robin(entrants)
    folder, began = Location.of(output), time.monotonic()
    with claim_folder(folder), connect(settings.address):
        arena = Arena(folder, settings, snapshots(entrants, not settings.frozen))
        grows = arena.plan.pairings.keys() <= {pairing.name for pairing in pairings}
        with arena.orders(pairings, settings.add or grows) as orders:
            rounds = Rounds(arena, orders, partial(in_turn, pairings, matches))
            _play(rounds, set(arena.campaign.played(arena.records)))
        tally = Tally.of(arena.campaign)
        scores = {pair: tally.scores[pair] for pair in (p.names for p in pairings)}
        if not any(scores.values()):
            cause = [*rounds.given_up.values()][-1]
            raise HarrayError(f"no match was finished ({cause}); see {rounds.failures}")
        short = {pairing_of(match): cause for match, cause in rounds.given_up.items()}
        record = League(
            standings=standings(sorted(orders.teams), scores),
            pairings=[pairing_results(pair, scores[pair], tally.causes[pair]) for pair in scores],
            matches=sum(map(len, scores.values())),
            new=rounds.new,
            notes=[
                f"{pairing.replace('+', ' v ')} lacks matches, which failed every attempt ({cause})"
                for pairing, cause in short.items()
            ],
            seconds=round(time.monotonic() - began, 1),
        )
        subject = digest(sorted(orders.teams))
        return Result(publish_results(folder, record, subject, league_page(subject, record)))


def _play(rounds: Rounds, begun: set[str]) -> None:
    """Some teams crash against one opponent, which must not cost the others their table."""
    for outcome in rounds.outcomes():
        pairing = pairing_of(outcome.match)
        if not outcome.failure:
            begun.add(pairing)
        elif pairing not in begun:
            rounds.leave_out(pairing)
