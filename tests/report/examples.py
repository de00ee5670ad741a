"""A page of every kind, with markup in its names."""

import dataclasses
from pathlib import Path

import numpy as np

from harray import soccer
from harray.report.skeleton_page import Detail, Movie, ShownMistake, StickFigure, skeleton_page
from harray.report.soccer_page import soccer_page
from harray.report.timeline_page import Timeline, timeline_page
from harray.report.trial_pages import league_page, tuning_page, verdict_page
from harray.results import situations, trials
from harray.results import skeleton as results
from harray.runtime.storage.locations import Location
from harray.soccer.campaigns.standings import pairing_results
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore
from harray.soccer.trials.strengths import standings
from tests.soccer.matches import first_cycles, sample_match

HOSTILE = "</script><img src=x>&\"'"
# An upright line that crosses the picture in a hundred frames.
MOVIE = Movie([(0, 1)], 100, 100, 1, [*range(100)], [0] * 100, [[x, 0, x, 100] for x in range(100)])
MADE = {"settings": {}, "revision": "", "versions": {}, "seconds": {}}
PLAYED = {"matches": 8, "new": 8, "notes": [HOSTILE], "seconds": 1}


def match(goalless=False):
    log = sample_match()
    rows = np.searchsorted(log.cycles, log.goals[0].cycle) + (-60 if goalless else 80)
    return dataclasses.replace(first_cycles(log, rows), teams=(HOSTILE, "B"), complete=True)


def replay(folder, goalless=False):
    soccer.rate(match(goalless), html=folder / "replay.html", overwrite=True)
    return (folder / "replay.html").read_text()


def analysis(folder, goalless=False):
    log, store = match(goalless), MatchStore.create(Location.of(folder / f"matches-{goalless}"))
    store.add("one", MatchRecord.of(HOSTILE, log), log)
    return Path(soccer.analyze(store.folder, folder / "analysis")["report"]).read_text()


def soccer_report(folder):
    def errors(table, model, *sums):
        by_match = {"sums": sums, "counts": [50] * len(sums)}
        figures = {"mae": sum(sums) / 150, "spread": 0.1, "seeds": 2, "interval": [4.25, 5.75]}
        shape = {"table": table, "model": model, "inputs": 46, "situations": 3}
        return situations.ErrorRow(by_distance=[*range(50)], by_match=by_match, **figures, **shape)

    chances = situations.ProbabilityRow(
        model="best",
        calibration=[
            situations.CalibrationBand(0.1, 0.2, 9),
            situations.CalibrationBand(0.8, 0.7, 9),
        ],
        **dict.fromkeys(("brier_skill", "spread", "auroc", "average_precision", "goal_rate"), 0.3),
        interval=None,
        by_match={},
    )
    rows = [
        errors(5, "Multiple-Future", 100, 100, 100),
        errors(5, "Multiple-Past", 200, 251, 300),
        errors(5, "Multiple-Predict", 300, 350, 400),
        errors("score", "best", 200, 200, 200),
    ]
    parts = {"matches": {"test": 3}, "windows": {"test": 3, "dropped": 0}, "test_matches": []}
    run = situations.SoccerRun(
        method="paper",
        notes=[HOSTILE],
        results=rows,
        probability=[chances],
        held_out=None,
        **parts,
        **MADE,
    )
    return soccer_page(run)


def league(folder):
    scores = {(HOSTILE, "B"): [(3, 0), (1, 1)], ("B", "C"): [(0, 0)], ("C", HOSTILE): []}
    pairings = [pairing_results(pair, scores[pair], {}) for pair in scores]
    table = standings([HOSTILE, "B", "C"], scores)
    return league_page("0", trials.League(standings=table, pairings=pairings, **PLAYED))


def _verdict():
    early, last = trials.Difference(2, None, None), trials.Difference(1, 0.1, 1.9)
    figures = trials.VersionFigures(4, 2, 1, 1, 2.5, 1.5, 2.1, 1.4)
    return trials.Verdict(
        verdict="better",
        margin=0.5,
        difference=last,
        expected_difference=last,
        matches_needed=0,
        opponents=[trials.OpponentFigures(HOSTILE, figures, figures, last, early)],
        versions=dict.fromkeys(("new", "old"), trials.Version(HOSTILE, "label", {"stalled": 1})),
        course=[(4, early), (8, last)],
        **PLAYED,
    )


def comparison(folder):
    return verdict_page("0", _verdict())


def tuning(folder):
    tried = [
        trials.Candidate({HOSTILE: HOSTILE}, 3, 1.0, 0.5),
        trials.Candidate({HOSTILE: 1}, 0, None, -1),
    ]
    found = {"best": tried[0].values, "original": {HOSTILE: None}, "candidates": tried}
    return tuning_page("0", trials.Tuning(team=HOSTILE, confirmation=_verdict(), **found, **PLAYED))


def timeline(folder):
    found = [results.NamedSegment(HOSTILE, 50, 70, HOSTILE, 0.9, 0)]
    record = results.Detections(
        segments=found, recordings=1, skipped=[], synthetic=False, notes=[], written=[]
    )
    return timeline_page("0", record, [Timeline(HOSTILE, 100, MOVIE, found)], [HOSTILE], 25)


def skeleton_report(folder):
    cells = [
        results.TestedCell(protocol="xsub", k=k, levels=2, c=1, accuracy=k / 8, test_clips=4)
        for k in (4, 2)
    ]
    sweep = results.SkeletonSweep(method="paper", synthetic=False, notes=[], results=cells, **MADE)
    detail = Detail(
        cells[0],
        results.Confusion([HOSTILE, "b"], [[1, 2], [0, 1]]),
        [ShownMistake(HOSTILE, HOSTILE, "b", 0.9, MOVIE)],
    )
    return skeleton_page(sweep, [detail], {HOSTILE: [StickFigure([[[0, 0, 1, 1]]])]})


MAKERS = {
    "goalless replay": lambda folder: replay(folder, goalless=True),
    "goalless analysis": lambda folder: analysis(folder, goalless=True),
    **{
        make.__name__: make
        for make in (
            replay,
            analysis,
            soccer_report,
            league,
            comparison,
            tuning,
            timeline,
            skeleton_report,
        )
    },
}
