import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import harray
from harray.runtime import progress
from harray.runtime.compilations import mark_compilation

CALLER = "from harray.soccer.best.reach import space_at"
CALL = f"import numpy as np; {CALLER}; print(space_at(np.zeros((23, 2)), 3.0, 4.0, 99.0))"


def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(tmp_path):
    def distance():
        return float(subprocess.check_output([sys.executable, "-B", "-c", CALL], cwd=tmp_path))

    leave_out = shutil.ignore_patterns("__pycache__", "data")
    copy = shutil.copytree(Path(harray.__file__).parent, tmp_path / "harray", ignore=leave_out)
    assert distance() == 5 and list(copy.rglob("*space_at*.nbc"))
    (callee,) = copy.rglob("pairs.py")
    callee.write_text(callee.read_text().replace("np.sqrt(x * x + y * y)", "x * x + y * y"))
    assert distance() == 25


def test_of_processes_that_meet_a_kernel_together_only_one_compiles_it(tmp_path):
    script = f"{CALL}; print(sum(space_at.stats.cache_misses.values()))"
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    running = [subprocess.Popen(command, env=fresh, stdout=subprocess.PIPE) for _ in range(3)]
    assert sorted(int(each.communicate()[0].split()[-1]) for each in running) == [0, 0, 1]


def test_progress_tells_of_compiling_and_leaves_it_out_of_the_estimate(
    capsys, monkeypatch, tmp_path
):
    clock = SimpleNamespace(monotonic=lambda: clock.now, now=0)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with progress.Progress("Work", 100) as shown:
        clock.now = 60
        mark_compilation()
        shown.advance()
        clock.now = 80
        shown.advance(20)
    assert capsys.readouterr().err.splitlines()[1:3] == [
        "Work: 1/100, compiling kernels, which is needed only once",
        "Work: 21/100, 1:19 left",
    ]
