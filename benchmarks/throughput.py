"""Matches an hour of a team against itself: `play`, a plain shell loop, and the cores' limit."""

import os
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import CORES, external, harray, scratch
from harray.soccer import Team, read_log
from harray.soccer.gamelog import parse_log
from harray.soccer.match import MatchSetup, play_match
from harray.soccer.programs import find_server, server_libraries
from harray.soccer.sandbox import Sandbox

MATCHES, LOOP_MATCHES, ALONE = 15 * CORES, 2 * CORES, 2


def shell_loop(server, team, loops):
    with (
        scratch() as folder,
        Sandbox() as box,
    ):  # only to keep the servers off the machine's network
        began = time.perf_counter()
        for loop in range(loops):
            (logs := Path(folder, str(loop))).mkdir()
            arguments = [server, team, 6000 + 10 * loop, -(-LOOP_MATCHES // loops), logs]
            script = str(Path(__file__).with_name("shell_loop.sh"))
            # `chrt` undoes the sandbox's scheduling policy, which a plain loop would not have.
            command = ["chrt", "--other", "0", script, *map(str, arguments)]
            box.start(str(loop), command, folder, server_libraries(server))
        while len(box.statuses) < loops:
            box.listen(1)
        seconds, logs = (
            time.perf_counter() - began,
            list(map(read_log, Path(folder).rglob("*.rcg"))),
        )
    return 3600 * sum(log.complete and not log.absence for log in logs) / seconds


def run():
    server = find_server(str(external("HARRAY_RCSSSERVER", "an installed rcssserver")))
    team = str(external("HARRAY_TEAM", "a built team's folder"))
    with scratch() as folder:
        output = os.environ.get("HARRAY_KEEP_MATCHES", f"{folder}/matches")
        sides = ("--left", team, "--right", team, "--server", server)
        played = harray("soccer", "play", *sides, "-n", MATCHES, "-o", output, "--add")
    rate = 3600 * played.result["new"] / played.seconds
    yield {
        "play": rate,
        "matches": played.result["new"],
        "busy": played.cpu_seconds / played.seconds / CORES,
    }

    setup = MatchSetup((Team(team, "Left"), Team(team, "Right")), str(server))
    alone = [play_match(setup, seed) for seed in range(ALONE)]
    cost = [match.cpu_seconds for match in alone]
    began = time.process_time()
    parse_log(alone[0].text)
    parsing = (time.process_time() - began) / np.mean(cost)
    limit = CORES * 3600 / np.mean(cost)
    yield {
        "CPU seconds alone": cost,
        "limit": limit,
        "share of it": rate / limit,
        "parsing's share": parsing,
    }
    for loops in (CORES, 2 * CORES):
        yield {"shell loops": loops, "matches an hour": shell_loop(server, team, loops)}
