"""Matches an hour of a team against itself: `play`, plain shell loops, and the cores' limit.

The others run both before and after `play`, so that a drift in the machine's speed cancels.
"""

import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import CORES, external, harray, scratch
from harray.soccer import Team, read_log
from harray.soccer.logs.gamelog import parse_log
from harray.soccer.logs.store import MatchStore
from harray.soccer.playing.match import play_match
from harray.soccer.playing.programs import find_server, server_libraries
from harray.soccer.playing.sandbox import Sandbox
from harray.soccer.playing.setup import FrozenTeam, MatchSetup
from harray.soccer.playing.snapshot import Snapshot

MATCHES, ALONE = 20 * CORES, 3
LOOPS = {CORES: 4, 2 * CORES: 2} | {1: ALONE}  # loops at a time, and the matches of each


def shell_loops(server, team, loops):
    """Valid matches, seconds and CPU-seconds, with the server's own polling and scheduling."""
    script = Path(__file__).with_name("shell_loop.sh")
    with scratch() as folder:
        with Sandbox() as box:  # only to keep the servers off the machine's network
            began = time.perf_counter()
            for loop in range(loops):
                (logs := Path(folder, str(loop))).mkdir()
                arguments = [script, server, team, 6000 + 10 * loop, LOOPS[loops], logs]
                # `chrt` undoes the sandbox's scheduling policy, which a plain loop would not have.
                command = ["chrt", "--other", "0", *map(str, arguments)]
                box.start(str(loop), command, folder, server_libraries(server))
            while len(box.statuses) < loops:
                box.listen(1)
            seconds = time.perf_counter() - began
        logs = map(read_log, Path(folder).rglob("*.rcg"))
        return sum(log.complete and not log.absence for log in logs), seconds, box.cpu_seconds


def others(server, team):
    snapshot = Snapshot.take(Team(team))
    setup = MatchSetup(tuple(FrozenTeam.of(name, snapshot) for name in "AB"), str(server))
    loops = {count: shell_loops(server, team, count) for count in LOOPS}
    return loops, [play_match(setup, seed) for seed in range(ALONE)]


def campaign(server, team):
    with scratch() as folder:
        output = f"{folder}/matches"
        sides = ("--left", team, "--right", team, "--server", server)
        played = harray("soccer", "play", *sides, "-n", MATCHES, "-o", output)
        records = MatchStore.open(output).records()
    return played, np.mean([r.played["cpu_seconds"] for r in records])


def run():
    server = find_server(str(external("HARRAY_RCSSSERVER", "an installed rcssserver")))
    team = str(external("HARRAY_TEAM", "a built team's folder"))
    before, (played, cost), after = (
        others(server, team),
        campaign(server, team),
        others(server, team),
    )
    rate = 3600 * played.result["new"] / played.seconds
    yield {
        "play": rate,
        "matches": played.result["new"],
        "busy": played.cpu_seconds / played.seconds / CORES,
        "CPU seconds a match": cost,
    }
    for loops in LOOPS:
        matches, seconds, _ = np.array([side[0][loops] for side in (before, after)]).T
        yield {
            "shell loops": loops,
            "matches": matches.sum(),
            "matches an hour": 3600 * matches.sum() / seconds.sum(),
            "before and after": list(3600 * matches / seconds),
        }
    alone = {
        "the server's defaults": [side[0][1][2] / ALONE for side in (before, after)],
        "play's settings": [np.mean([m.cpu_seconds for m in side[1]]) for side in (before, after)],
    }
    for settings, costs in alone.items():
        limit = CORES * 3600 / np.mean(costs)
        yield {"alone with": settings, "CPU seconds": costs, "limit": limit, "share": rate / limit}
    parse_log(after[1][0].text)
    began = time.process_time()
    parse_log(after[1][1].text)
    yield {"parsing's share": (time.process_time() - began) / cost}
