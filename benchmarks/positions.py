"""`rate_positions` and the exported header on one core, and the skill that they keep.

The matches should be ones that the shipped model was not trained on.
"""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks.measuring import external, fastest, scratch
from harray import soccer
from harray.soccer.learning.metrics import probability_summary
from harray.soccer.pitch import SIDES
from harray.soccer.rating.assessment import goal_tally
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log

CALLER = """
#include "harray_rate.h"
#include <stdio.h>
#include <time.h>
static harray_object objects[%(count)d][HARRAY_OBJECTS];
static int so_far[%(count)d][3]; /* each team's goals, and the cycle */
static float chances[%(count)d][2][2];
int main(void) {
    if (!fread(objects, sizeof objects, 1, stdin)) return 1;
    if (!fread(so_far, sizeof so_far, 1, stdin)) return 1;
    clock_t began = clock();
    for (int row = 0; row < %(count)d; row++)
        for (int side = 0; side < 2; side++) {
            float chance = chances[row][side][0] = harray_rate(objects[row], side).goal_probability;
            chances[row][side][1] = harray_with_form(chance, so_far[row][side], so_far[row][2]);
        }
    fprintf(stderr, "%%f", (double)(clock() - began) / CLOCKS_PER_SEC);
    return !fwrite(chances, sizeof chances, 1, stdout);
}
"""


def through_the_header(positions, velocities, so_far, compiler):
    """Both teams' probabilities without and with form, and the microseconds for a position."""
    with scratch() as folder:
        soccer.export(f"{folder}/harray_rate.h")
        Path(folder, "caller").write_text(CALLER % {"count": len(positions)})
        subprocess.run([*compiler.split(), "caller", "-o", "rate"], cwd=folder, check=True)
        given = np.concatenate([positions, velocities], axis=2).tobytes() + so_far.tobytes()
        done = subprocess.run(f"{folder}/rate", input=given, capture_output=True, check=True)
    chances = np.frombuffer(done.stdout, np.float32).reshape(-1, 2, 2)
    return chances, 1e6 * float(done.stderr) / len(positions)


def goals_and_cycles(log):
    goals = ([goal.cycle for goal in log.goals if goal.side == side] for side in SIDES)
    return np.column_stack([*(np.searchsorted(own, log.cycles) for own in goals), log.cycles])


def skill(logs, chances):
    each = np.split(chances, np.cumsum([len(log.cycles) for log in logs])[:-1])
    return probability_summary(
        "", np.array([[*map(goal_tally, logs, each, strict=True)]])
    ).brier_skill


def run():
    files = sorted(external("HARRAY_MATCHES", "a campaign's folder").glob("frames/*.parquet"))
    logs = [soccer.read_log(file).without_shoot_out() for file in files[:100]]
    positions = np.concatenate([log.positions for log in logs])
    velocities = np.concatenate([log.velocities for log in logs])
    so_far = np.concatenate([*map(goals_and_cycles, logs)], dtype=np.int32)
    for count in (1, 100, 50_000):
        some = positions[:count], velocities[:count]
        (seconds,) = fastest(5, rate=lambda some=some: soccer.rate_positions(*some)).values()
        yield {"positions": len(some[0]), "rate_positions a second": len(some[0]) / seconds}

    whole = {
        name: skill(
            logs,
            np.concatenate(
                [rate_log(Model.load(), log, by_form=by_form).probabilities for log in logs]
            ),
        )
        for name, by_form in (("whole model", True), ("without form", False))
    }
    for compiler in ("cc -O2 -xc", "c++ -O2 -xc++", "c++ -O3 -march=native -xc++"):
        chances, microseconds = through_the_header(positions, velocities, so_far, compiler)
        yield {
            "header": compiler,
            "microseconds for both teams": microseconds,
            "Brier skill": {
                "header": skill(logs, chances[..., 1]),
                "header without form": skill(logs, chances[..., 0]),
                **whole,
            },
        }
