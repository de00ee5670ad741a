"""`live` on its own core against a real server in real time, and its agreement with `rate`."""

import json
import os
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import HARRAY, external, scratch
from harray.soccer import Team, rate
from harray.soccer.playing.programs import find_server, server_libraries
from harray.soccer.playing.sandbox import Sandbox

HALF_TIME = int(os.environ.get("HARRAY_BENCH_HALF_TIME", 300))


def run():
    server = find_server(str(external("HARRAY_RCSSSERVER", "an installed rcssserver")))
    folder = str(external("HARRAY_TEAM", "a built team's folder"))
    options = {
        "auto_mode": "true", "half_time": HALF_TIME, "nr_extra_halfs": 0, "text_logging": "false",
        "penalty_shoot_outs": "false", "game_log_fixed": "true", "game_log_fixed_name": "match",
        "game_over_wait": 5, "kick_off_wait": 10,
    }  # fmt: skip
    own, *others = map(str, sorted(os.sched_getaffinity(0)))
    elsewhere = ["taskset", "-c", ",".join(others or [own])]
    with scratch() as logs, Sandbox() as box:  # the monitor joins the match's private network
        command = [str(server), *(f"server::{name}={value}" for name, value in options.items())]
        box.start("server", [*elsewhere, *command], logs, server_libraries(server))
        watch = ["chrt", "--other", "0", *HARRAY, "soccer", "live", "--json"]
        box.start("live", ["taskset", "-c", own, *watch], logs)
        for name in ("Left", "Right"):
            time.sleep(3)
            team = Team(folder, name)
            box.start(
                name,
                [*elsewhere, *team.commands(host="127.0.0.1", port=6000, coach_port=6002)[0]],
                folder,
                team.libraries(),
            )
        while not {"server", "live"} <= box.statuses.keys():
            box.listen(1)
        assert box.statuses["live"] == 0, box.output("live")
        lines = [json.loads(line) for line in box.output_path("live").read_text().splitlines()]
        rated = rate(Path(logs, "match.rcg"))
    cycles = [line["cycle"] for line in lines]
    assert cycles == rated["cycles"], set(cycles) ^ set(rated["cycles"])
    differences = {
        key: max(
            np.abs([line[key][side] for line in lines] - np.array(rated[key][side])).max()
            for side in rated[key]
        )
        for key in ("situation_score", "goal_probability")
    }
    times = np.percentile([line["milliseconds"] for line in lines], [50, 99, 100]).tolist()
    yield {"cycles": len(lines), "ms: median, 99th, most": times, "largest difference": differences}
