"""The two methods that each pipeline offers."""

from harray.errors import InputError

METHODS = ("paper", "best")
DETECTOR = "detector"  # the skeleton method for untrimmed recordings


def checked_method(method: str) -> str:
    if method not in METHODS:
        raise InputError(f"method must be 'paper' or 'best', not {method!r}")
    return method
