"""One LIBLINEAR fit, as a script: arrays on stdin, weights on stdout. svm.py says why."""

from __future__ import annotations

import ctypes
import io
import sys


def main(width: int, c: float, seed: int) -> None:
    # With Numba at hand, LIBLINEAR's wrapper compiles for longer than it saves.
    sys.modules["numba"] = None  # type: ignore[assignment]
    import numpy as np
    from liblinear import liblinearutil
    from scipy.sparse import csr_matrix

    with open(0, "rb", buffering=0) as request:
        *rows, classes = (np.load(request) for _ in range(4))
    features = csr_matrix(tuple(rows), shape=(len(classes), width))
    problem = liblinearutil.problem(classes.astype(np.float64), features)
    ctypes.CDLL(None).srand(ctypes.c_uint(seed + 1))  # the C library takes 0 for 1
    model = liblinearutil.train(problem, f"-q -c {c!r}")
    labels = model.get_labels()  # in the order in which it met them
    vectors = 1 if len(labels) == 2 else len(labels)
    found = np.ctypeslib.as_array(model.w, (width, vectors))
    weights = np.empty((width, len(labels)), np.float32)
    weights[:, labels] = found * [1, -1] if vectors == 1 else found
    answer = io.BytesIO()
    np.save(answer, weights)
    sys.stdout.buffer.write(answer.getbuffer())


if __name__ == "__main__":
    sys.path[:] = sys.argv[4:]  # the caller's, wherever its packages come from
    main(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
