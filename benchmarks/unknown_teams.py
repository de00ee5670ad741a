"""The shipped model's steps with some matches held out, and scored on those.

A team's matches are held out all at once, and those of a pairing, A+B, half at a time.
HARRAY_HOLD_OUT names them, and HARRAY_MORE_MATCHES any folders beside the league's.
"""

import os
from dataclasses import asdict

from benchmarks.measuring import Unavailable, external
from benchmarks.shipped_model import continued, matches_in, with_examples
from harray.soccer.rating.models import Model
from harray.soccer.rating.tallies import group_calibration, group_scores, tallies_of


def folds(name, logs):
    """The logs to hold out in turn."""
    own = [log for log in logs if set(name.split("+")) <= set(log.teams)]
    if not own:
        raise Unavailable(f"the league has no match of {name}")
    return [own[::2], own[1::2]] if "+" in name else [own]


def run():
    start = Model.load(external("HARRAY_START", "a model that has met none of the held-out teams"))
    league = external("HARRAY_MATCHES", "a league's folder")
    logs = matches_in(league, *os.environ.get("HARRAY_MORE_MATCHES", "").split())
    matches = with_examples(start, logs)
    everyone = sorted({team for log in logs for team in log.teams})
    for name in os.environ.get("HARRAY_HOLD_OUT", "").split() or everyone:
        own, before = [], []
        for held in folds(name, logs):
            model = continued(start, [match for match in matches if match.log not in held])
            ball_table = model.arrays["ball_table"]
            own += [tallies_of(model, ball_table, log) for log in held]
            before += [tallies_of(start, ball_table, log) for log in held]
        yield {
            "held out": name,
            "model": asdict(group_scores(own)),
            "start": asdict(group_scores(before)),
            "calibration": [*map(asdict, group_calibration(own))],
        }
