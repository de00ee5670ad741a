"""How `analyze` grows with the matches, and whether players' values hold from match to match.

It uses the campaign in HARRAY_OLD. For growth, each of its matches is cut into ten, so that a
hundred matches give a thousand that differ.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import external, harray
from harray import soccer
from harray.runtime.storage.locations import Location
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore


def tenths(log):
    arrays = {name: value for name, value in vars(log).items() if isinstance(value, np.ndarray)}
    for rows in np.array_split(np.arange(len(log.cycles)), 10):
        first, last = log.cycles[rows[[0, -1]]]
        yield replace(
            log,
            goals=tuple(goal for goal in log.goals if first < goal.cycle <= last),
            actions=tuple(action for action in log.actions if first <= action.cycle < last),
            **{name: value[rows] for name, value in arrays.items()},
        )


def growth(campaign, scratch):
    few, many = (MatchStore.create(Location.of(scratch / name)) for name in ("few", "many"))
    for number, file in enumerate(campaign.files()):
        for part, log in enumerate(tenths(campaign.load(file))):
            name = f"{number}-{part}"
            for store in (few, many) if number % 10 == 0 else (many,):
                store.add(name, MatchRecord.of(name, log), log)
    for store in (few, many):
        output = scratch / f"{store.folder.name}-analysis"
        found = harray("soccer", "analyze", store.folder, "-o", output)
        yield {
            "matches": found.result["matches"],
            "seconds": found.seconds,
            "GB of the driver, and of all": [found.driver_gb, found.peak_gb],
            "report, MB": (output / "report.html").stat().st_size / 1e6,
        }


def halves(campaign, scratch):
    tables = soccer.analyze(campaign.folder, scratch / "whole")["tables"]
    players = pd.read_parquet(tables["players"])
    players["is_late"] = players["match"].rank(method="dense", pct=True) > 0.5
    for column in ("value", "event_value"):
        groups = players.groupby(["team", "player", "is_late"])[column]
        means, errors = groups.mean().unstack(), groups.sem().unstack()
        agree = abs(means[True] - means[False]) < 1.96 * np.hypot(errors[True], errors[False])
        yield {
            column: {
                "correlation of the halves": means.corr().iloc[0, 1],
                "players whose halves agree within their noise": [int(agree.sum()), len(agree)],
            }
        }


def run():
    campaign = MatchStore.open(external("HARRAY_OLD", "a campaign"))
    with tempfile.TemporaryDirectory() as scratch:
        yield from growth(campaign, Path(scratch))
        yield from halves(campaign, Path(scratch))
