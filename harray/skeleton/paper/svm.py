"""The paper's classifier: LIBLINEAR's defaults, one-versus-all.

LIBLINEAR shuffles with the C library's one `rand()`, which Ray's network threads draw from too.
Seeding it is therefore not enough, and each fit runs in a process of its own.
"""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse import csr_matrix

from harray.errors import HarrayError
from harray.skeleton.paper.pyramid import SparseRows

_SOLVER = str(Path(__file__).with_name("svm_process.py"))


def as_matrix(rows: SparseRows, width: int) -> csr_matrix:
    return csr_matrix(tuple(rows), shape=(len(rows.starts) - 1, width))


def thinning(vocabulary: int, levels: int) -> csr_matrix:
    """Times this, pyramids have a quarter fewer counts, and the same products with each other.

    An SVM sees only those products, and its time goes by the counts. A segment's count is the sum
    of its halves' a and b, so for every second level, two numbers can stand for the three.
    """
    pair = np.linalg.cholesky([[2, 1], [1, 2]])  # of a a' + b b' + (a + b) (a' + b')
    blocks = [np.ones((1, 1))] if levels % 2 else []
    for level in range(levels % 2, levels, 2):
        segments = 2**level
        blocks.append(
            np.vstack([np.zeros((segments, 2 * segments)), np.kron(np.eye(segments), pair)])
        )
    by_segment = sparse.block_diag([*map(csr_matrix, blocks)])
    return sparse.kron(by_segment, sparse.identity(vocabulary), format="csr")


def fit_svm(
    features: csr_matrix,
    classes: np.ndarray,
    c: float,
    seed: int,
    costs: np.ndarray | None = None,
    cores: int = 1,
) -> np.ndarray:
    """(features, classes) float32 weights, which are the same on any number of `cores`. Every class
    from zero up must have a clip. `costs` multiply C for each clip."""
    request = io.BytesIO()
    for array in (features.data, features.indices, features.indptr, classes):
        np.save(request, array)
    np.save(request, np.empty(0) if costs is None else costs)
    count = int(classes.max()) + 1
    own = np.arange(1 if count == 2 else count)  # of two classes, each is the other's rest

    def solve(share: np.ndarray) -> np.ndarray:
        settings = map(str, (features.shape[1], float(c), seed, share[0], share[-1] + 1))
        command = [sys.executable, "-I", _SOLVER, *settings, *sys.path]
        done = subprocess.run(command, input=request.getvalue(), capture_output=True)
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines() or ["perhaps out of memory"]
            raise HarrayError(f"LIBLINEAR failed ({lines[-1]})")
        return np.asarray(np.load(io.BytesIO(done.stdout)))

    first, *others = np.array_split(own, min(cores, len(own)))
    with ThreadPoolExecutor(cores) as pool:
        later = pool.map(solve, others)
        weights = np.vstack([solve(first), *later])
    return (np.vstack([weights, -weights]) if count == 2 else weights).T.copy()
