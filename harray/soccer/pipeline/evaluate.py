"""`evaluate`: how well a model rates some matches, in all, by team and by pairing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from harray.errors import InputError
from harray.results.base import Skipped
from harray.results.records import Result
from harray.results.situations import GroupScores, SoccerEvaluation
from harray.runtime.cluster.workers import workers_for
from harray.runtime.storage.locations import Where
from harray.soccer.learning.baselines import ball_probability
from harray.soccer.learning.metrics import calibration_bands, probability_summary
from harray.soccer.learning.situations import HORIZON
from harray.soccer.logs.duplicates import OPENING_CYCLES
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.pipeline.match_inputs import SECONDS_TO_RATE, MatchInput, find_matches
from harray.soccer.pitch import SIDES
from harray.soccer.rating.assessment import goal_tally, score_errors
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


@dataclass(frozen=True)
class _Scored:
    record: MatchRecord
    teams: tuple[str, str]
    opening: np.ndarray
    tally: np.ndarray
    ball_tally: np.ndarray
    errors: np.ndarray  # of the SituationScore, in both teams' windows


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
    if not any(scored.tally[1].any() for scored in counted):
        cause = f" ({inputs.skipped[0]})" if inputs.skipped else ""
        raise InputError(f"no goal is in the usable matches{cause}; play or give more")
    return Result(_record(counted, inputs.skipped))


def _score(model: Model, ball_table: np.ndarray, match: MatchInput, log: GameLog) -> _Scored:
    ratings = rate_log(model, log)
    return _Scored(
        record=match.record(log),
        teams=match.labels or log.teams,
        opening=log.positions[:OPENING_CYCLES, 0].copy(),
        tally=goal_tally(log, ratings.probabilities),
        ball_tally=goal_tally(log, ball_probability(ball_table, log.positions)),
        errors=np.concatenate([score_errors(log, ratings.scores, side) for side in SIDES]),
    )


def _record(counted: Sequence[_Scored], skipped: list[Skipped]) -> SoccerEvaluation:
    teams, pairings = defaultdict(list), defaultdict(list)
    for scored in counted:
        pairings["+".join(sorted(scored.teams))].append(scored)
        for team in set(scored.teams):
            teams[team].append(scored)
    return SoccerEvaluation(
        **vars(_figures(counted)),
        teams={name: _figures(teams[name]) for name in sorted(teams)},
        pairings={name: _figures(pairings[name]) for name in sorted(pairings)},
        calibration=calibration_bands(np.sum([scored.tally for scored in counted], axis=0)),
        skipped=skipped,
    )


def _figures(group: Sequence[_Scored]) -> GroupScores:
    tallies = np.array([[scored.tally for scored in group]])
    _, followed, foreseen, _ = tallies.sum(axis=(0, 1, 3))
    errors = np.concatenate([scored.errors for scored in group])
    own = ball = None
    if followed:
        own = probability_summary("", tallies)
        ball = probability_summary("", np.array([[scored.ball_tally for scored in group]]))
    return GroupScores(
        matches=len(group),
        goals=sum(len(scored.record.goals) for scored in group),
        expected_goals=round(float(foreseen) / HORIZON, 2),
        brier_skill=own.brier_skill if own else None,
        interval=own.interval if own else None,
        ball_skill=ball.brier_skill if ball else None,
        mae=float(errors.mean()) if len(errors) else None,
    )
