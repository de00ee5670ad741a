"""`events` beside rcg2data and loganalyzer3: agreement, and the time from a log to its table.

HARRAY_MATCHES names a campaign with its logs, and HARRAY_RCG2DATA that program. For loganalyzer3,
HARRAY_LOGANALYZER3 names its compiled folder and HARRAY_RCL a log that has its .rcl.gz beside it.
"""

import csv
import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.measuring import external, fastest
from harray import soccer
from harray.soccer.analysis.rules import find_events

COUNTERS = {"kick": 0, "catch": 3, "tackle": 8}  # their places in a player's (c ...)


def counted_by_the_server(text):
    last = text[text.rindex(b"\n(show ") :]
    players = re.findall(rb"\(\(([lr]) (\d+)\).*?\(c ([\d ]+)\)", last)
    return Counter(
        {
            (side.decode(), int(number), kind): int(counts.split()[place])
            for side, number, counts in players
            for kind, place in COUNTERS.items()
        }
    )


def agreement(file, rcg2data):
    subprocess.run([rcg2data, file], check=True, capture_output=True)
    with file.with_suffix(".event.csv").open() as table:
        rows = list(csv.DictReader(table))
    theirs = {
        (int(row["Time1"]), row["Side1"], int(row["Unum1"]), int(row["Unum2"]))
        for row in rows
        if (row["Type"], row["Success"]) == ("Pass", "true")
    }
    log = soccer.read_log(file)
    found = soccer.events(log).to_pylist()
    own = {
        (row["cycle"], row["side"], row["player"], row["to_player"])
        for row in found
        if row["type"] == "pass" and row["success"]
    }
    goals = [r for r in found if r["type"] == "own goal" or (r["type"] == "shot" and r["success"])]
    scorers = {
        (int(r["Time2"]), r["Side1"], r["Unum1"]) for r in rows if r["Type"] in ("Shoot", "OwnGoal")
    }
    # The server counts every tackle, but only the kicks and catches that reach the ball.
    counted = (action for action in log.actions if action.success or action.kind == "tackle")
    actions = Counter((action.side[0], action.player, action.kind) for action in counted)
    counters = counted_by_the_server(file.read_bytes())
    return {
        "matches": 1,
        "completed passes": len(own),
        "rcg2data's": len(theirs),
        "in both": len(own & theirs),
        "goals": len(log.goals),
        "with a scorer": sum(goal["player"] is not None for goal in goals),
        "the same as rcg2data's": sum(
            (g["end_cycle"], g["side"], str(g["player"])) in scorers for g in goals
        ),
        "actions by the counters": counters.total(),
        "missed": (counters - actions).total(),
        "too many": (actions - counters).total(),
    }


def beside_loganalyzer3(folder, scratch):
    log = external("HARRAY_RCL", "a log with its .rcl.gz")
    match = soccer.read_log(log)
    # It reads the teams and the score from the name.
    sides = (f"{re.sub('[-_]', '', t)}_{s}" for t, s in zip(match.teams, match.score, strict=True))
    stem = scratch / f"20000101000000-{'-vs-'.join(sides)}"
    for suffix in (".rcg.gz", ".rcl.gz"):
        shutil.copy(str(log).replace(".rcg.gz", suffix), f"{stem}{suffix}")
    command = [sys.executable, Path(folder, "main.py"), f"{stem}.rcg.gz", "-s", "l", "-o", scratch]
    times = fastest(
        2,
        harray=lambda: soccer.events(f"{stem}.rcg.gz"),
        loganalyzer3=lambda: subprocess.run(command, check=True, capture_output=True, cwd=scratch),
    )
    return {"seconds from .gz": times, "ratio": times["loganalyzer3"] / times["harray"]}


def run():
    logs = sorted(external("HARRAY_MATCHES", "a campaign").glob("logs/*.rcg.gz"))
    rcg2data, totals, seconds = external("HARRAY_RCG2DATA", "that program"), Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        file = Path(scratch, "match.rcg")
        for number, log in enumerate(logs):
            file.write_bytes(gzip.decompress(log.read_bytes()))
            totals.update(agreement(file, rcg2data))
            if number % 3 == 0:
                times = fastest(
                    3,
                    harray=lambda: soccer.events(file),
                    without_values=lambda: find_events(soccer.read_log(file)),
                    rcg2data=lambda: subprocess.run([rcg2data, file], capture_output=True),
                )
                seconds.update(times | {"logs": 1})
        yield dict(totals)
        timed = seconds.pop("logs")
        yield {
            "seconds a log": {name: total / timed for name, total in seconds.items()},
            "ratio": seconds["rcg2data"] / seconds["harray"],
            "ratio without values": seconds["rcg2data"] / seconds["without_values"],
        }
        if folder := os.environ.get("HARRAY_LOGANALYZER3"):
            yield beside_loganalyzer3(folder, Path(scratch))
