import shutil
import subprocess
import sys
from pathlib import Path

import harray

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
