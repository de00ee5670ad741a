"""Logs for tests: pieces of real ones in logs/, and the bundled matches."""

import gzip
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES

LOGS = Path(__file__).with_name("logs")
JSON_LOGS = LOGS.with_name("json_logs")  # as other servers and rcgverconv write them


def fixture_text(name, folder=LOGS):
    return gzip.decompress((folder / f"{name}.rcg.gz").read_bytes())


@cache
def sample_match():
    """The bundled match with the most goals."""
    store = MatchStore.open(SAMPLE_MATCHES)
    return store.load(max(store.records(), key=lambda record: len(record.goals)).file)


def copy_of_sample(folder, count):
    """A store of the first bundled matches."""
    for file in sorted(shutil.copytree(SAMPLE_MATCHES, folder).glob("frames/*"))[count:]:
        file.unlink()
    return folder


def first_cycles(log, rows):
    arrays = {
        name: value[:rows] for name, value in vars(log).items() if isinstance(value, np.ndarray)
    }
    last = log.cycles[rows - 1]
    goals = tuple(goal for goal in log.goals if goal.cycle <= last)
    score = tuple(sum(goal.side == side for goal in goals) for side in ("left", "right"))
    actions = tuple(action for action in log.actions if action.cycle < last)
    return replace(log, goals=goals, score=score, actions=actions, complete=False, **arrays)
