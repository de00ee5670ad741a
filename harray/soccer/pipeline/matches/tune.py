"""`tune`: a search of a team's settings, the winner's folder, and its confirmation."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from harray.errors import HarrayError, InputError
from harray.report.trial_pages import tuning_page
from harray.results.records import Result
from harray.results.trials import Tuning, Verdict
from harray.runtime.cluster.session import connect
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.results import publish_results
from harray.runtime.storage.sealed import read_sealed, write_sealed
from harray.soccer.campaigns.campaign import require_match_count
from harray.soccer.campaigns.pairings import make_pairings
from harray.soccer.campaigns.pitch_worker import Orders
from harray.soccer.pipeline.matches.arena import Arena, PlaySettings, snapshots
from harray.soccer.pipeline.matches.compare import MARGIN, Question, answer
from harray.soccer.pipeline.matches.settings_search import SettingsSearch
from harray.soccer.playing.programs import Team, TeamLike, teams_of
from harray.soccer.playing.snapshot import Snapshot
from harray.soccer.trials.comparison import Comparison
from harray.soccer.trials.editing import present_value, with_values
from harray.soccer.trials.space import Setting, Value, candidates, read_space
from harray.soccer.trials.team_folder import publish_team

KIND = "a team's tuning"
_CONFIRMING_SHARE = 1 / 3


def tune(
    team: TeamLike,
    space: Where | Mapping[str, Any],
    against: TeamLike | Sequence[TeamLike],
    matches: int,
    output: Where,
    *,
    margin: float = MARGIN,
    **options: Any,
) -> Result[Tuning]:
    """Search the settings in `space`, a TOML file or its content, in `matches` at most.

    Two thirds of them search. The rest compare the winner with `team`, and stop at a verdict.
    `options` are `play`'s.
    """
    require_match_count(matches)
    settings, original, opponents = PlaySettings(**options), Team.of(team), teams_of(against)
    size = Comparison.round_size(len(opponents))
    pairings = make_pairings(original, opponents, swap_sides=True)
    if matches < 2 * size:
        raise InputError(f"a search and its confirmation need {2 * size} matches at least")
    confirming = max(1, int(matches * _CONFIRMING_SHARE) // size) * size
    question = Question(original, original, [p.second for p in pairings], margin, confirming)
    tunable = read_space(space if isinstance(space, Mapping) else Location.of(space))
    about = {
        "space": [asdict(setting) for setting in tunable],
        "opponents": [pairing.second.name for pairing in pairings],
        "seed": settings.seed or 0,
    }
    run, began = Run(Location.of(output), about, __name__), time.monotonic()
    with connect(settings.address):
        take = snapshots([original, *opponents], not settings.frozen)
        for setting in () if settings.frozen else tunable:  # before the space is stored
            present_value(take(original), setting)
        with run.claimed(KIND, ["trials"]):
            arena = Arena(run.folder / "matches", settings, take)
            with arena.orders(pairings, add=True) as orders:
                frozen = orders.teams[original.name]
                present = [present_value(frozen.snapshot, setting) for setting in tunable]
                pool = _candidates(run, tunable, present)
                with_values(frozen, tunable, pool[0])  # refuses flags that the team cannot take
                search = SettingsSearch(arena, orders, tunable, pool)
                found = search.run(run, matches - confirming)
            if found.best is None:
                failures = arena.campaign.store.folder / "failures"
                raise HarrayError(f"the team played with none of the candidates; see {failures}")
            winner = with_values(frozen, tunable, found.best)
            written = publish_team(winner, run.folder)
            verdict = None
            if found.best != present:
                tuned = replace(original, folder=written)
                verdict = _confirm(replace(question, new=tuned), winner, orders, settings, run)
            names = [setting.name for setting in tunable]
            record = Tuning(
                best=dict(zip(names, found.best, strict=True)),
                original=dict(zip(names, present, strict=True)),
                team=written,
                candidates=found.candidates,
                confirmation=verdict,
                matches=found.matches + (verdict.matches if verdict else 0),
                new=found.new + (verdict.new if verdict else 0),
                notes=[],
                seconds=round(time.monotonic() - began, 1),
            )
            subject = digest(record.best)
            return Result(
                publish_results(run.folder, record, subject, tuning_page(subject, record))
            )


def _candidates(
    run: Run, tunable: Sequence[Setting], present: Sequence[Value | None]
) -> list[list[Value]]:
    """Stored, since matches name them by number, and another release might draw others."""
    file = run.folder / "candidates.json"
    stored = read_sealed(file) or {"values": candidates(tunable, present, run.settings["seed"])}
    write_sealed(file, stored)
    return stored["values"]


def _confirm(
    question: Question, winner: Snapshot, orders: Orders, settings: PlaySettings, run: Run
) -> Verdict:
    """On fresh matches with other player types, against the opponents as the search met them."""
    met = (question.old, *question.opponents)
    frozen = {(team.folder, team.start): orders.teams[team.name].snapshot for team in met}
    frozen[question.new.folder, question.new.start] = winner
    fresh = replace(settings, seed=run.settings["seed"] + 1, frozen=False, add=True)
    arena = Arena(run.folder / "confirmation", fresh, lambda team: frozen[team.folder, team.start])
    return answer(question, arena)
