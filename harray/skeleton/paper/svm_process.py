"""LIBLINEAR's fits of some classes against the rest, as a script: arrays on stdin, and a row of
weights for each class on stdout. svm.py says why."""

import ctypes
import io
import sys
from collections.abc import Iterator
from typing import Any


def main(width: int, c: float, seed: int, wanted: range) -> None:
    import numpy as np
    from scipy.sparse import csr_matrix

    with io.BytesIO(sys.stdin.buffer.read()) as request:
        *rows, classes, costs = (np.load(request) for _ in range(5))
    features = csr_matrix(tuple(rows), shape=(len(classes), width))
    sides = (classes == each for each in wanted)
    if len(costs):
        weights = _with_costs(features, sides, c, seed, costs)
    else:
        weights = _plain(features, sides, c, seed)
    answer = io.BytesIO()
    np.save(answer, np.stack([row.astype(np.float32) for row in weights]))
    sys.stdout.buffer.write(answer.getbuffer())


def _plain(features: Any, sides: Iterator[Any], c: float, seed: int) -> Iterator[Any]:
    # With Numba at hand, LIBLINEAR's wrapper compiles for longer than it saves.
    sys.modules["numba"] = None  # type: ignore[assignment]
    import numpy as np
    from liblinear import liblinearutil

    problem = liblinearutil.problem(np.zeros(features.shape[0]), features)
    for side in sides:
        np.ctypeslib.as_array(problem.y, side.shape)[:] = np.where(side, 1, -1)
        ctypes.CDLL(None).srand(ctypes.c_uint(seed + 1))  # the C library takes 0 for 1
        model = liblinearutil.train(problem, f"-q -c {c!r}")
        yield np.ctypeslib.as_array(model.w, features.shape[1:]) * model.get_labels()[0]


def _with_costs(
    features: Any, sides: Iterator[Any], c: float, seed: int, costs: Any
) -> Iterator[Any]:
    """Only scikit-learn's build of LIBLINEAR takes a cost for each clip."""
    from sklearn.svm import LinearSVC

    model = LinearSVC(C=c, fit_intercept=False, dual=True, tol=0.1, random_state=seed)
    return (model.fit(features, side, costs).coef_[0] for side in sides)


if __name__ == "__main__":
    width, c, seed, first, end = sys.argv[1:6]
    sys.path[:] = sys.argv[6:]  # the caller's, wherever its packages come from
    main(int(width), float(c), int(seed), range(int(first), int(end)))
