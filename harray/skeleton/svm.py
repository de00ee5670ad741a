"""The paper's classifier: LIBLINEAR's defaults, one-versus-all."""

from __future__ import annotations

import ctypes
import threading

import numpy as np
from liblinear import liblinearutil
from scipy.sparse import csr_matrix

from harray.skeleton.pyramid import SparseRows

_RANDOM_STREAM = threading.Lock()


def as_matrix(rows: SparseRows, width: int) -> csr_matrix:
    return csr_matrix(tuple(rows), shape=(len(rows.starts) - 1, width))


def fit_svm(features: csr_matrix, classes: np.ndarray, c: float, seed: int) -> np.ndarray:
    """(features, classes) float32 weights. Every class from zero up must have a clip."""
    problem = liblinearutil.problem(classes.astype(np.float64), features)
    with _RANDOM_STREAM:  # LIBLINEAR shuffles with the C library's one, unseeded generator
        ctypes.CDLL(None).srand(ctypes.c_uint(seed + 1))
        model = liblinearutil.train(problem, f"-q -c {float(c)!r}")
    labels = model.get_labels()  # in the order in which it met them
    vectors = 1 if len(labels) == 2 else len(labels)
    found = np.ctypeslib.as_array(model.w, (features.shape[1], vectors))
    weights = np.empty((features.shape[1], len(labels)), np.float32)
    weights[:, labels] = found * [1, -1] if vectors == 1 else found
    return weights
