import os
from functools import partial

import pyarrow as pa
import pytest
from ray import tune

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.nodes import planned_cpus
from harray.runtime.cluster.stages import run_stage
from harray.runtime.cluster.tasks import map_in_shares, map_tasks
from harray.runtime.runs.experiments import Experiment
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location

pytestmark = pytest.mark.usefixtures("ray")


def square(number):
    if number < 0:
        raise InputError("no negative numbers")
    return number * number // (number != 13)


def as_stage(work, numbers, title):
    def step(table):
        return pa.table({"square": [work(number) for number in table["number"].to_pylist()]})

    shards = [pa.table({"number": [number, number]}) for number in numbers]
    return [table["square"][1].as_py() for table in run_stage(shards, [step], title)]


@pytest.mark.parametrize("stage", [as_stage, map_tasks, map_in_shares])
def test_results_keep_their_order_and_failures_are_one_line(stage):
    assert stage(square, range(20, 60), "Squares") == [number**2 for number in range(20, 60)]
    with pytest.raises(InputError, match=r"^no negative numbers$"):
        stage(square, [1, -1], "Squares")
    with pytest.raises(HarrayError, match=r"^work on Ray failed \(ZeroDivisionError[^\n]*$"):
        stage(square, [13], "Squares")


def mark_or_fail(folder, number):
    (folder / str(number)).touch()
    return square(number)


def test_a_failure_leaves_most_tasks_unstarted(tmp_path):
    with pytest.raises(InputError):
        map_tasks(partial(mark_or_fail, tmp_path), range(-1000, 0), "Squares")
    map_tasks(square, range(20, 60), "Squares")  # these queue behind whatever was left
    assert len(list(tmp_path.iterdir())) <= 2 * planned_cpus()


def trial(marker, config):
    if config["n"] == 2 and not marker.exists():
        marker.touch()
        os._exit(1)  # as a lost worker
    return {"square": square(config["n"])}


def test_a_grid_survives_a_lost_worker_and_fails_on_a_failed_trial(tmp_path):
    with Run(Location.of(tmp_path / "run"), {"seed": 0}, __name__).claimed("a run") as run:
        experiment = Experiment(run, "Trials", partial(trial, tmp_path / "died"), "square", "max")
        with pytest.raises(HarrayError, match=r"1 of 3 trials failed \(\{'n': 13\}: ZeroDivision"):
            experiment.grid([{"n": 2}, {"n": 13}, {"n": 3}])
        assert (tmp_path / "died").exists()
        kept = Experiment(run, "Trials", None, "square", "max").grid([{"n": 3}, {"n": 2}])
    assert [row["square"] for row in kept] == [9, 4]
    analysis = tune.ExperimentAnalysis(str(tmp_path / "run" / "tune"))
    assert len(analysis.trials) == 2 and analysis.get_best_config("square", "max") == {"n": 3}
