"""One LIBLINEAR fit, as a script: arrays on stdin, weights on stdout. svm.py says why."""

import ctypes
import io
import sys
from typing import Any


def main(width: int, c: float, seed: int) -> None:
    import numpy as np
    from scipy.sparse import csr_matrix

    with open(0, "rb", buffering=0) as request:
        *rows, classes, costs = (np.load(request) for _ in range(5))
    features = csr_matrix(tuple(rows), shape=(len(classes), width))
    if len(costs):
        labels, found = _with_costs(features, classes, c, seed, costs)
    else:
        labels, found = _plain(features, classes, c, seed)
    weights = np.empty((width, len(labels)), np.float32)
    weights[:, labels] = found * [1, -1] if len(labels) == 2 else found
    answer = io.BytesIO()
    np.save(answer, weights)
    sys.stdout.buffer.write(answer.getbuffer())


def _plain(features: Any, classes: Any, c: float, seed: int) -> tuple[Any, Any]:
    """The classes, and a column of weights for each; for two classes, only the first's."""
    # With Numba at hand, LIBLINEAR's wrapper compiles for longer than it saves.
    sys.modules["numba"] = None  # type: ignore[assignment]
    import numpy as np
    from liblinear import liblinearutil

    problem = liblinearutil.problem(classes.astype(np.float64), features)
    ctypes.CDLL(None).srand(ctypes.c_uint(seed + 1))  # the C library takes 0 for 1
    model = liblinearutil.train(problem, f"-q -c {c!r}")
    labels = model.get_labels()  # in the order in which it met them
    vectors = 1 if len(labels) == 2 else len(labels)
    return labels, np.ctypeslib.as_array(model.w, (features.shape[1], vectors)).copy()


def _with_costs(features: Any, classes: Any, c: float, seed: int, costs: Any) -> tuple[Any, Any]:
    """Only scikit-learn's build of LIBLINEAR takes a cost for each clip."""
    from sklearn.svm import LinearSVC

    model = LinearSVC(C=c, fit_intercept=False, dual=True, tol=0.1, random_state=seed)
    model.fit(features, classes, costs)
    return model.classes_[:: -1 if len(model.classes_) == 2 else 1], model.coef_.T


if __name__ == "__main__":
    sys.path[:] = sys.argv[4:]  # the caller's, wherever its packages come from
    main(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
