"""`evaluate`: how well a model rates some matches, in all, by team and by pairing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from harray.errors import InputError
from harray.results.base import Skipped
from harray.results.records import Result
from harray.results.situations import SoccerEvaluation
from harray.runtime.cluster.workers import workers_for
from harray.runtime.storage.locations import Where
from harray.soccer.logs.duplicates import OPENING_CYCLES
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.pipeline.match_inputs import SECONDS_TO_RATE, MatchInput, find_matches
from harray.soccer.rating.models import Model
from harray.soccer.rating.tallies import Tallies, group_calibration, group_scores, tallies_of


@dataclass(frozen=True)
class _Scored:
    record: MatchRecord
    teams: tuple[str, str]
    opening: np.ndarray
    tallies: Tallies


def evaluate(
    matches: Where | Iterable[Where], model: Where | None = None, *, address: str | None = None
) -> Result[SoccerEvaluation]:
    """`matches` are folders of matches, or game logs. None is the shipped model.

    The yardstick is the ball's position alone, as it foretold goals in the shipped model's league.
    """
    score = partial(_score, Model.load(model), Model.load().arrays["ball_table"])
    with find_matches(matches) as inputs:
        given, seconds = inputs.matches, SECONDS_TO_RATE * len(inputs.matches)
        with workers_for(seconds, address, None, given[0].file, given[-1].file) as workers:
            outcomes = workers.map(partial(MatchInput.apply, work=score), given, "Scoring")
        named = {match.name: scored for match, scored in inputs.readable(outcomes)}
        whole = [scored.record for scored in named.values() if not scored.record.absence]
        distinct = inputs.each_once(whole, lambda name: named[name].opening)
    inputs.skipped += [Skipped(n, s.record.absence) for n, s in named.items() if s.record.absence]
    counted = [scored for name, scored in named.items() if name in distinct]
    if not any(scored.tallies.model[1].any() for scored in counted):
        cause = f" ({inputs.skipped[0]})" if inputs.skipped else ""
        raise InputError(f"no goal is in the usable matches{cause}; play or give more")
    return Result(_record(counted, inputs.skipped))


def _score(model: Model, ball_table: np.ndarray, match: MatchInput, log: GameLog) -> _Scored:
    return _Scored(
        record=match.record(log),
        teams=match.labels or log.teams,
        opening=log.positions[:OPENING_CYCLES, 0].copy(),
        tallies=tallies_of(model, ball_table, log),
    )


def _record(counted: Sequence[_Scored], skipped: list[Skipped]) -> SoccerEvaluation:
    teams, pairings = defaultdict(list), defaultdict(list)
    for scored in counted:
        pairings["+".join(sorted(scored.teams))].append(scored.tallies)
        for team in set(scored.teams):
            teams[team].append(scored.tallies)
    everyone = [scored.tallies for scored in counted]
    return SoccerEvaluation(
        **vars(group_scores(everyone)),
        teams={name: group_scores(teams[name]) for name in sorted(teams)},
        pairings={name: group_scores(pairings[name]) for name in sorted(pairings)},
        calibration=group_calibration(everyone),
        skipped=skipped,
    )
