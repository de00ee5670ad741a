"""Skeleton action recognition with key poses, a temporal pyramid and a linear classifier."""

from harray.runtime.lazy import exports

_MODULES = {
    "KeyPoseClassifier": "classifier",
    "Layout": "layout",
    "ingest": "pipeline.ingest",
    "predict": "prediction",
    "read_ntu": "ntu",
    "sweep": "pipeline.sweep",
    "synth": "pipeline.synth",
    "train": "pipeline.train",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)
