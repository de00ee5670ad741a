"""`compare`: two versions of a team play until the evidence gives a verdict."""

import contextlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from harray.errors import HarrayError, InputError
from harray.options import require_within
from harray.report.trial_pages import verdict_page
from harray.results.records import Result
from harray.results.trials import Difference, Verdict, Version
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.tasks import map_in_shares
from harray.runtime.progress import say
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.results import publish_results
from harray.soccer.campaigns.campaign import require_match_count
from harray.soccer.campaigns.pairings import Pairing, make_pairings
from harray.soccer.campaigns.pitch_worker import Orders
from harray.soccer.campaigns.standings import Tally
from harray.soccer.campaigns.versions import ROLES, read_versions, write_versions
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore
from harray.soccer.pipeline.matches.arena import Arena, PlaySettings, snapshots
from harray.soccer.pipeline.matches.rounds import Rounds
from harray.soccer.playing.programs import Team, TeamLike, teams_of
from harray.soccer.trials.comparison import Comparison
from harray.soccer.trials.scores import Score, is_rated, score_of

MARGIN, MAX_MATCHES = 0.5, 2000


@dataclass(frozen=True)
class Question:
    new: Team
    old: Team
    opponents: Sequence[Team]
    margin: float
    max_matches: int

    def __post_init__(self) -> None:
        require_within("the margin", [self.margin], 0.01, 100.0)
        require_match_count(self.max_matches)
        make_pairings(self.old, self.opponents, swap_sides=True)
        if self.max_matches < (size := Comparison.round_size(len(self.opponents))):
            raise InputError(
                f"both versions meet each opponent on each side, so allow {size} matches at least"
            )


def compare(
    new: TeamLike,
    old: TeamLike,
    against: TeamLike | Sequence[TeamLike],
    output: Where,
    *,
    margin: float = MARGIN,
    max_matches: int = MAX_MATCHES,
    **options: Any,
) -> Result[Verdict]:
    """Is `new` better than `old`, worse, or the same within `margin` goals a match?

    Both play under `old`'s name, `max_matches` at most between them. `options` are `play`'s.
    """
    settings, folder = PlaySettings(**options), Location.of(output)
    question = Question(Team.of(new), Team.of(old), teams_of(against), margin, max_matches)
    with claim_folder(folder), connect(settings.address):
        take = snapshots([question.new, question.old, *question.opponents], not settings.frozen)
        return Result(answer(question, Arena(folder, settings, take)))


def answer(question: Question, arena: Arena) -> Verdict:
    began, folder = time.monotonic(), arena.campaign.store.folder
    if arena.plan.pairings and not read_versions(folder) and not arena.settings.add:
        raise InputError(f"{folder} holds other matches; pass --add, or give -o a new folder")
    versions = _labelled(question, arena)
    opponents = [p.second for p in make_pairings(question.old, question.opponents, True)]
    new, old = ([Pairing(versions[role], other, True) for other in opponents] for role in ROLES)
    most_rounds = question.max_matches // Comparison.round_size(len(opponents))
    comparison = Comparison(new, old, question.margin, most_rounds)
    labels = {role: version.name for role, version in versions.items()}
    with arena.orders(new + old, True, dict.fromkeys(labels.values(), question.old.name)) as orders:
        write_versions(folder, labels)
        _require_one_mode(orders, [*labels.values()])
        rounds = Rounds(arena, replace(orders, paired=True, rated=True), comparison.fixtures)
        _play(comparison, rounds, arena)
    causes, evidence = Tally.of(arena.campaign).causes, comparison.evidence
    record = Verdict(
        verdict=evidence.verdict,
        margin=question.margin,
        difference=Difference(evidence.estimate, evidence.low, evidence.high),
        expected_difference=comparison.expected_difference(),
        matches=evidence.rounds * Comparison.round_size(len(opponents)),
        matches_needed=comparison.matches_needed(),
        new=rounds.new,
        opponents=comparison.by_opponent(),
        versions={
            role: Version(
                team.folder, team.name, dict(sum((causes[p.names] for p in own), Counter()))
            )
            for (role, team), own in zip(versions.items(), (new, old), strict=True)
        },
        course=comparison.course(),
        notes=_notes(orders, labels),
        seconds=round(time.monotonic() - began, 1),
    )
    subject = digest([[pairing.name for pairing in new + old], question.margin])
    return publish_results(folder, record, subject, verdict_page(subject, record))


def _labelled(question: Question, arena: Arena) -> dict[str, Team]:
    """Each version under a label of its role and of all that decides its matches.

    So an unchanged OLD finds its matches again. A NEW that becomes OLD does not: the matches that
    it won by are likely to flatter it.
    """
    teams = dict(zip(ROLES, (question.new, question.old), strict=True))
    last = read_versions(arena.campaign.store.folder)
    labelled = {}
    for role, team in teams.items():
        if arena.settings.frozen and last.get(role) in arena.plan.teams:
            label = last[role]
        else:
            decisive = [arena.take(team).about.digest, question.old.name, arena.settings.seed]
            label = f"{role}-{digest(decisive)[:8]}"
        if last.get(role, label) != label:
            say(f"the {role} version has changed, so the earlier one's matches are not used")
        labelled[role] = replace(team, name=label)
    return labelled


def _require_one_mode(orders: Orders, labels: Sequence[str]) -> None:
    real_time = [label for label in labels if orders.teams[label].form.real_time_cores]
    if len(real_time) == 1 and orders.setup.options.get("server::synch_mode") != "false":
        raise InputError(
            f"only {real_time[0]} does not answer in synchronous mode; to play both versions in "
            "real time, pass --option synch_mode=false"
        )


def stored_scores(store: MatchStore, records: Sequence[MatchRecord]) -> dict[str, Score]:
    unrated = [record for record in records if not is_rated(record)]
    rated = map_in_shares(partial(score_of, store), unrated, "Rating stored matches")
    scores = {record.name: score for record, score in zip(unrated, rated, strict=True)}
    return {r.name: scores.get(r.name) or score_of(store, r) for r in records}


def _play(comparison: Comparison, rounds: Rounds, arena: Arena) -> None:
    store, wanted = arena.campaign.store, {fixture.name for fixture in comparison.fixtures()}
    scores = stored_scores(store, [r for r in arena.records if r.played and r.name in wanted])
    if comparison.update(scores):
        return
    with contextlib.closing(rounds.outcomes()) as outcomes:
        for outcome in outcomes:
            if outcome.failure:  # no later match is evidence without it
                raise HarrayError(
                    f"{outcome.match} failed every attempt ({outcome.failure}); see "
                    f"{rounds.failures}, then repeat the command"
                )
            scores[outcome.match] = score_of(store, store.record(outcome.match))
            if comparison.update(scores):
                return


def _notes(orders: Orders, labels: dict[str, str]) -> list[str]:
    new, old = (orders.teams[labels[role]] for role in ROLES)
    notes = []
    if new.snapshot.about.digest == old.snapshot.about.digest:
        notes.append("the two versions have the same files")
    if new.plays_as != old.plays_as:
        notes.append(
            f"the versions insist on the names {new.plays_as} and {old.plays_as}, and an opponent "
            "may choose its tactics by the name"
        )
    return notes
