"""`analyze`: the events of many matches, tables of teams and players, and one report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from harray.errors import InputError
from harray.report.analysis_page import analysis_page
from harray.report.clips import Clip
from harray.results.analysis import Analysis, KeyMoment
from harray.results.records import Result
from harray.runtime.cluster.workers import workers_for
from harray.runtime.storage.folders import claim_folder, prepare_folder
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.results import publish_results
from harray.runtime.storage.tables import table_bytes
from harray.soccer.analysis.totals import Appearance, Totals, changes
from harray.soccer.campaigns.versions import ROLES
from harray.soccer.pipeline.analysis.parts import Heading, Parts
from harray.soccer.pipeline.match_inputs import Inputs, MatchInput, find_matches
from harray.soccer.pitch import SIDES
from harray.soccer.rating.clips import clip_of
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log

KIND = "a match analysis"
_SECONDS_A_MATCH = 0.7
_BEFORE, _AFTER = 40, 50  # the cycles around a moment that the report can play
_MATCHES_A_GROUP = 100
Headed = list[tuple[MatchInput, Heading]]


def analyze(
    sources: Where | Iterable[Where],
    output: Where,
    *,
    team: str | None = None,
    model: Where | None = None,
    address: str | None = None,
) -> Result[Analysis]:
    """`sources` are game logs, stored matches, or folders of them. The tables hold every team.

    The report is about `team`: by default the one with the most matches, or for a folder from
    `compare`, the new version and how it differs from the old.
    """
    folder, rater = Location.of(output), Model.load(model)
    with claim_folder(folder), find_matches(sources, folder / ".unpacked") as inputs:
        prepare_folder(folder, KIND, subfolders=["events"])
        parts, matches = Parts.of(folder / "events", rater), inputs.matches
        stored = set(parts.folder.names())
        seconds = _SECONDS_A_MATCH * sum(parts.file(m).name not in stored for m in matches)
        with workers_for(seconds, address, folder, matches[0].file, matches[-1].file) as workers:
            headed = _each_once(inputs, parts, workers.map(parts.make, matches, "Analysing"))
            whole = [pair for pair in headed if not pair[1].problem]
            focus, other = _focus(whole or headed, team, inputs.versions)
            counted, notes = _counted([pair for pair in headed if focus in pair[1].teams])
            totals = _totals(parts, focus, counted)
            found = totals.analysis()
            by_name = {match.name: match for match in matches}
            moments = [
                (by_name[m.match], m) for m in found.costliest_moments + found.missed_chances
            ]
            clips = workers.map(partial(_clip, rater), moments, "Cutting moments")
        for name in set(parts.folder.names(".parquet")) - {parts.file(m).name for m, _ in headed}:
            (parts.folder / name).delete()
        record = Analysis(
            matches=len(headed),
            teams=dict(
                Counter(name for _, heading in headed for name in heading.teams).most_common()
            ),
            analysis=found,
            changes=changes(*_paired(parts, focus, other, whole)) if other else [],
            tables={"events": str(parts.folder)} | _write_tables(parts, headed, folder),
            skipped=inputs.skipped,
            notes=notes,
        )
        subject = digest([focus, [heading.record.digest for _, heading in headed]])
        return Result(
            publish_results(folder, record, subject, analysis_page(subject, record, clips))
        )


def _each_once(inputs: Inputs, parts: Parts, outcomes: Sequence[Heading | str]) -> Headed:
    headed = inputs.readable(outcomes)
    named = {match.name: match for match, _ in headed}
    counted = inputs.each_once(
        [heading.record for _, heading in headed], lambda name: parts.opening(named[name])
    )
    return [pair for pair in headed if pair[0].name in counted]


def _focus(headed: Headed, team: str | None, versions: dict[str, str]) -> tuple[str, str | None]:
    """The team that the report is about, and the version to set beside it."""
    counts = Counter(name for _, heading in headed for name in heading.teams)
    labels = {
        label
        for _, h in headed
        for label, name in zip(h.teams, (h.record.left, h.record.right), strict=True)
        if name == team
    }
    new, old = (versions.get(role, "") for role in ROLES)
    if new in counts and old in counts and (team in (None, new) or new in labels):
        return new, old
    if team is None or team in counts:
        return team or max(counts, key=counts.__getitem__), None
    if len(labels) != 1:
        raise InputError(
            f"no one team is called {team}; give --team one of {', '.join(sorted(counts))}"
        )
    return labels.pop(), None


def _counted(own: Headed) -> tuple[Headed, list[str]]:
    """A cut match, or one with a player missing, would distort the figures for a match."""
    whole = [pair for pair in own if not pair[1].problem]
    if len(whole) == len(own):
        return own, []
    match, heading = next(pair for pair in own if pair[1].problem)
    if not whole:
        return own, [f"no match is whole ({match.name}: {heading.problem})"]
    return whole, [
        f"the report leaves out {len(own) - len(whole):,} of the team's matches, which the tables "
        f"have ({match.name}: {heading.problem})"
    ]


def _totals(parts: Parts, team: str, headed: Headed) -> Totals:
    totals = Totals(team)
    for match, heading in headed:
        place, sides = heading.teams.index(team), parts.sides(match)
        opponent = heading.teams[1 - place]
        totals.add(Appearance(match.name, SIDES[place], opponent, sides[place], sides[1 - place]))
    return totals


def _paired(parts: Parts, new: str, old: str, headed: Headed) -> tuple[Totals, Totals]:
    """Over the matches whose partner was played too, so that both met the same opponents."""
    by_name = {pair[0].name: pair for pair in headed}
    partners = {name: old + name.removeprefix(new) for name in by_name if name.startswith(new)}
    pairs = [(by_name[own], by_name[other]) for own, other in partners.items() if other in by_name]
    return _totals(parts, new, [p[0] for p in pairs]), _totals(parts, old, [p[1] for p in pairs])


def _clip(model: Model, job: tuple[MatchInput, KeyMoment]) -> Clip:
    log, cycle = job[0].load(), job[1].cycle
    rows = np.flatnonzero((log.cycles >= cycle - _BEFORE) & (log.cycles <= cycle + _AFTER))
    return clip_of(log, rows, rate_log(model, log, rows))


def _write_tables(parts: Parts, headed: Headed, folder: Location) -> dict[str, str]:
    groups: dict[str, list[pa.Table]] = {"matches": [], "players": []}
    for start in range(0, len(headed), _MATCHES_A_GROUP):
        rows = list(_rows(parts, headed[start : start + _MATCHES_A_GROUP]))
        for name, tables in groups.items():
            tables.append(pa.Table.from_pylist([row for table, row in rows if table == name]))
    files = {name: folder / f"{name}.parquet" for name in groups}
    for name, tables in groups.items():
        table = pa.concat_tables(tables, promote_options="permissive")
        files[name].write_bytes(table_bytes(table, compression="zstd"))
    return {name: str(file) for name, file in files.items()}


def _rows(parts: Parts, headed: Headed) -> Iterator[tuple[str, dict[str, object]]]:
    for match, heading in headed:
        for place, summary in enumerate(parts.sides(match)):
            team, opponent = heading.teams[place], heading.teams[1 - place]
            about = {"match": match.name, "team": team, "opponent": opponent, "side": SIDES[place]}
            yield "matches", {**about, "whole": not heading.problem, **summary.figures}
            for number, figures in enumerate(summary.players, start=1):
                yield "players", {**about, "player": number, **figures}
