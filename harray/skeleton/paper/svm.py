"""The paper's classifier: LIBLINEAR's defaults, one-versus-all.

LIBLINEAR shuffles with the C library's one `rand()`, which Ray's network threads draw from too.
Seeding it is therefore not enough, and each fit runs in a process of its own.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from harray.errors import HarrayError
from harray.skeleton.paper.pyramid import SparseRows

_SOLVER = str(Path(__file__).with_name("svm_process.py"))


def as_matrix(rows: SparseRows, width: int) -> csr_matrix:
    return csr_matrix(tuple(rows), shape=(len(rows.starts) - 1, width))


def fit_svm(
    features: csr_matrix, classes: np.ndarray, c: float, seed: int, costs: np.ndarray | None = None
) -> np.ndarray:
    """(features, classes) float32 weights. Every class from zero up must have a clip. `costs`
    multiply C for each clip."""
    settings = [str(features.shape[1]), repr(float(c)), str(seed), *sys.path]
    with tempfile.TemporaryFile(buffering=0) as request:
        for array in (
            features.data,
            features.indices,
            features.indptr,
            classes,
            np.empty(0) if costs is None else costs,
        ):
            np.save(request, array)
        request.seek(0)
        command = [sys.executable, "-I", _SOLVER, *settings]
        done = subprocess.run(command, stdin=request, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        raise HarrayError(f"LIBLINEAR failed ({lines[-1] if lines else 'perhaps out of memory'})")
    return np.load(io.BytesIO(done.stdout))
