import os
from functools import partial

import pytest

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.stages import map_shards, map_tasks
from harray.runtime.cluster.trials import run_grid
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location

pytestmark = pytest.mark.usefixtures("ray")


def square(number):
    if number < 0:
        raise InputError("no negative numbers")
    return number * number // (number != 13)


@pytest.mark.parametrize("stage", [map_shards, map_tasks])
def test_results_keep_their_order_and_failures_are_one_line(stage):
    assert stage(square, range(9), "Squares") == [number**2 for number in range(9)]
    with pytest.raises(InputError, match=r"^no negative numbers$"):
        stage(square, [1, -1], "Squares")
    with pytest.raises(HarrayError, match=r"^work on Ray failed \(ZeroDivisionError[^\n]*$"):
        stage(square, [13], "Squares")


def trial(marker, cell):
    if cell["n"] == 2 and not marker.exists():
        marker.touch()
        os._exit(1)  # as a lost worker
    return {"square": square(cell["n"])}


def test_a_grid_survives_a_lost_worker_and_fails_on_a_failed_trial(tmp_path):
    work = partial(trial, tmp_path / "died")
    with Run(Location.of(tmp_path / "run"), {}, __name__).claimed("a run") as run:
        with pytest.raises(HarrayError, match=r'1 of 3 trials failed \(\{"n": 13\}: ZeroDivision'):
            run_grid(work, [{"n": 2}, {"n": 13}, {"n": 3}], run, "Trials")
        assert (tmp_path / "died").exists()
        kept = run_grid(None, [{"n": 3}, {"n": 2}], run, "Trials")
    assert [row["square"] for row in kept] == [9, 4]
