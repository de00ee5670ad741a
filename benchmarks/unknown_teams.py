"""The shipped model's steps with each team held out in turn, scored on that team's matches."""

import os

import numpy as np

from benchmarks.measuring import external
from benchmarks.shipped_model import continued, matches_in
from harray.soccer.learning.baselines import ball_probability
from harray.soccer.learning.metrics import probability_summary
from harray.soccer.rating.assessment import goal_tally
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


def scored(logs, rate):
    tallies = np.array([[goal_tally(log, rate(log)) for log in logs]])
    _, followed, foreseen, _ = tallies.sum(axis=(0, 1, 3))
    row = probability_summary("", tallies)
    return {"skill": row.brier_skill, "interval": row.interval, "foreseen": foreseen / followed}


def held_out(team, start, logs):
    own = [log for log in logs if team in log.teams]
    model = continued(start, [log for log in logs if team not in log.teams])
    raters = {
        "model": lambda log: rate_log(model, log).probabilities,
        "without form": lambda log: rate_log(model, log, by_form=False).probabilities,
        "start": lambda log: rate_log(start, log).probabilities,
        "ball": lambda log: ball_probability(model.arrays["ball_table"], log.positions),
    }
    heading = {"team": team, "matches": len(own), "goals": sum(len(log.goals) for log in own)}
    return heading | {name: scored(own, rate) for name, rate in raters.items()}


def run():
    start = Model.load(external("HARRAY_START", "a model that has met none of the held-out teams"))
    logs = matches_in(external("HARRAY_MATCHES", "a league's folder"))
    everyone = sorted({team for log in logs for team in log.teams})
    for team in os.environ.get("HARRAY_HOLD_OUT", "").split() or everyone:
        yield held_out(team, start, logs)
