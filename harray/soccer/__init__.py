"""RoboCup 2D: playing matches, reading their logs, and evaluating situations."""

from harray.runtime.lazy import exports

_MODULES = {
    "GameLog": "gamelog",
    "Rater": "rating",
    "Rating": "rating",
    "Team": "programs",
    "ingest": "pipeline.ingest",
    "live": "monitor",
    "play": "pipeline.play",
    "rate": "rating_files",
    "read_log": "log_files",
    "stats": "standings",
    "sweep": "pipeline.sweep",
    "train": "pipeline.train",
}
__all__ = list(_MODULES)
__getattr__ = exports(__name__, _MODULES)
