"""A campaign made ready to play: its folder checked, its teams frozen and rehearsed."""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.nodes import (
    Node,
    ask_nodes,
    live_nodes,
    require_cluster,
    reserved_cpus,
    this_node_id,
)
from harray.runtime.cluster.tasks import map_in_shares
from harray.runtime.progress import say
from harray.runtime.storage.locations import Location
from harray.soccer.campaigns.campaign import Campaign
from harray.soccer.campaigns.pairings import Pairing
from harray.soccer.campaigns.pitch_worker import STARTED_SUFFIX, Orders, server_version
from harray.soccer.campaigns.plan import Plan
from harray.soccer.pipeline.matches.snapshots import take_snapshot
from harray.soccer.playing import server_options
from harray.soccer.playing.failures import MatchFailed
from harray.soccer.playing.programs import Team, server_choice
from harray.soccer.playing.rehearsal import rehearse
from harray.soccer.playing.setup import Form, FrozenTeam, MatchSetup
from harray.soccer.playing.snapshot import Snapshot

Take = Callable[[Team], Snapshot]
_REHEARSALS_A_CPU = 2  # they mostly wait for players to connect


@dataclass(frozen=True, kw_only=True)
class PlaySettings:
    """The options of `play`, `league`, `compare` and `tune`."""

    server: str | os.PathLike[str] | None = None
    options: server_options.Options | None = None
    add: bool = False
    attempts: int = 4
    parallel: int | None = None
    start_timeout: float = MatchSetup.start_timeout
    stall_timeout: float = MatchSetup.stall_timeout
    seed: int | None = None
    frozen: bool = False
    allow_no_coach: bool = False
    open_ports: bool = False
    address: str | None = None

    def __post_init__(self) -> None:
        parallel = 1 if self.parallel is None else self.parallel
        if min(self.attempts, self.start_timeout, self.stall_timeout, parallel) <= 0:
            raise InputError("attempts, parallel matches and timeouts must be above zero")
        server_options.checked(self.options)

    def setup(self) -> MatchSetup:
        options, timeouts = (
            server_options.checked(self.options),
            (self.start_timeout, self.stall_timeout),
        )
        return MatchSetup((), server_choice(self.server), options, *timeouts, self.open_ports)


def snapshots(teams: Iterable[Team], required: bool) -> Take:
    """Takes each folder's snapshot once: now if it is `required`, else when it is asked for."""
    take = cache(take_snapshot)

    def snapshot(team: Team) -> Snapshot:
        return take(Team(team.folder, "any", team.start))

    for team in teams if required else ():
        snapshot(team)
    return snapshot


class Arena:
    """In a folder that the command has claimed, while it is connected to Ray."""

    def __init__(self, folder: Location, settings: PlaySettings, take: Take) -> None:
        self.settings, self.take, self._setup = settings, take, settings.setup()
        # Before anything is stored or waited for, so that a mistake costs nothing.
        folder.make_folder()
        if not reserved_cpus():
            require_cluster(folder)
        self._versions = _server_versions(self._setup)
        self.campaign = Campaign.create(folder)
        map_in_shares(self.campaign.check, self.campaign.store.files(), "Checking stored matches")
        self.records = self.campaign.store.records()
        self.plan = Plan.of(folder, self.campaign.begun(self.records))
        self.unable: set[str] = set()

    @contextlib.contextmanager
    def orders(
        self, pairings: Sequence[Pairing], add: bool, names: Mapping[str, str] | None = None
    ) -> Iterator[Orders]:
        """For these pairings. A team in `names` plays under another name than its own."""
        settings, plan, folder = self.settings, self.plan, self.campaign.store.folder
        plan.admit(pairings, self._setup.options, add)
        version = plan.admit_server([v for v in self._versions.values() if isinstance(v, str)])
        self.unable = _unable(self._versions, version)
        teams = {
            team.name: FrozenTeam.of(
                (names or {}).get(team.name, team.name),
                plan.freeze(team, self.take, settings.frozen),
                settings.allow_no_coach,
            )
            for team in dict.fromkeys(team for pairing in pairings for team in pairing.sides(0))
        }
        teams = self._rehearsed(teams, pairings)
        for pairing in pairings:
            _require_two_names(*(teams[team.name] for team in pairing.sides(0)))
        plan.save()
        try:
            yield Orders(
                campaign=self.campaign,
                setup=self._setup,
                server_version=version,
                pairings={pairing.name: pairing for pairing in pairings},
                teams=teams,
                allow_no_coach=settings.allow_no_coach,
                attempts=settings.attempts,
                seed=settings.seed,
                run=secrets.token_hex(4),
            )
        finally:
            for name in folder.names(STARTED_SUFFIX, hidden=True):
                (folder / name).delete()

    def _rehearsed(
        self, teams: dict[str, FrozenTeam], pairings: Sequence[Pairing]
    ) -> dict[str, FrozenTeam]:
        node = max((n for n in self._versions if n.id not in self.unable), key=lambda n: n.cpus)

        def with_form(label: str) -> FrozenTeam:
            team, form = teams[label], self.plan.form(label)
            if form is None:
                pairing = next(p for p in pairings if label in p.names)
                question = partial(_rehearse, self.campaign, pairing, self._setup, team)
                answer = ask_nodes(question, [node]).get(node, "its node was lost")
                if not isinstance(answer, Form):
                    raise HarrayError(str(answer))
                self.plan.keep_form(label, form := answer)
            _say_what_is_unusual(team.name, form)
            return replace(team, form=form)

        with ThreadPoolExecutor(_REHEARSALS_A_CPU * (reserved_cpus() or node.cpus)) as pool:
            return dict(zip(teams, pool.map(with_form, teams), strict=True))


def _rehearse(campaign: Campaign, pairing: Pairing, setup: MatchSetup, team: FrozenTeam) -> Form:
    try:
        return rehearse(setup, team)
    except MatchFailed as failure:
        campaign.set_aside(f"{pairing.name}+rehearsal", failure)
        failures = campaign.store.folder / "failures"
        raise HarrayError(f"{failure}; the programs' output is in {failures}") from failure


def _say_what_is_unusual(name: str, form: Form) -> None:
    if form.real_time_cores:
        say(f"{name} does not answer in synchronous mode, so its matches are played in real time")
    if not form.moves:
        say(f"none of {name}'s players moved in its rehearsal; it may insist on another name")


def _require_two_names(first: FrozenTeam, second: FrozenTeam) -> None:
    if first.plays_as == second.plays_as:
        raise InputError(
            f"{first.name} and {second.name} both connect as {first.plays_as}, and would join one "
            "side; give one of them another name in its start script, or as NAME=FOLDER"
        )


def _server_versions(setup: MatchSetup) -> dict[Node, str | HarrayError]:
    """Of the nodes that could play. One at least must have a server."""
    nodes = [node for node in live_nodes() if node.cpus]
    if reserved_cpus():
        nodes = [node for node in nodes if node.id == this_node_id()]
    answers = ask_nodes(partial(server_version, setup), nodes)
    if not any(isinstance(answer, str) for answer in answers.values()):
        raise InputError(str(next(iter(answers.values()), "no node answered; repeat the command")))
    return answers


def _unable(versions: dict[Node, str | HarrayError], wanted: str) -> set[str]:
    for node, answer in versions.items():
        if answer != wanted:
            cause = f"it has {answer}, not {wanted}" if isinstance(answer, str) else answer
            say(f"node {node.address} will not play: {cause}")
    return {node.id for node, answer in versions.items() if answer != wanted}
