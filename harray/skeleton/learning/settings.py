"""K, L and C: each method's defaults and limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from harray.errors import InputError
from harray.methods import DETECTOR, checked_method

ClassKs = int | Sequence[int]

_DEFAULTS = {"paper": (32, 3, 1.0), "best": (16, 3, 10.0), DETECTOR: (64, 5, 20.0)}
GRIDS: dict[str, tuple[list[ClassKs], list[int], list[float]]] = {
    "paper": ([4, 8, 16, 32, 64], [2, 3, 4], [1.0]),
    "best": ([8, 16], [2, 3, 4], [1.0, 10.0, 100.0]),
    DETECTOR: ([64], [4, 6], [20.0]),
}
_MAX_K = {"paper": 4096, "best": 128, DETECTOR: 1024}
MAX_LEVELS = 8
MAX_BEST_K_TIMES_LEVELS = 128  # the solver's matrix then takes 7 GB
MAX_PAPER_WEIGHTS = 500_000_000


@dataclass(frozen=True)
class Settings:
    method: str
    k: int | tuple[int, ...]
    levels: int
    c: float

    @staticmethod
    def of(method: str, k: Any = None, levels: Any = None, c: Any = None) -> Settings:
        """Checked, with the method's default wherever None is given."""
        k, levels, c = (
            default if value is None else value
            for value, default in zip(
                (k, levels, c),
                _DEFAULTS[method if method == DETECTOR else checked_method(method)],
                strict=True,
            )
        )
        if method == "paper" and hasattr(k, "__len__"):
            k = tuple(_whole("K", value, _MAX_K[method]) for value in k)
        else:
            k = _whole("K", k, _MAX_K[method])
        levels = _whole("the number of levels", levels, MAX_LEVELS)
        if method == "best" and k * levels > MAX_BEST_K_TIMES_LEVELS:
            raise InputError(
                f"K times the levels may be {MAX_BEST_K_TIMES_LEVELS} at most for best"
            )
        if not isinstance(c, Real) or not 1e-9 <= float(c) <= 1e9:
            raise InputError(f"C must be a number from 1e-9 to 1e9, not {c!r}")
        if method == DETECTOR and (levels < 4 or float(c) < 1):
            raise InputError("a detector needs four levels at least, and a C of one or more")
        return Settings(method, k, levels, float(c))

    def class_ks(self, classes: int) -> tuple[int, ...]:
        """The paper's K for each class."""
        ks = (self.k,) * classes if isinstance(self.k, int) else self.k
        if len(ks) != classes:
            raise InputError(
                f"{len(ks)} values of K were given for {classes} classes; give one each"
            )
        if sum(ks) * (2**self.levels - 1) * classes > MAX_PAPER_WEIGHTS:
            raise InputError(f"the SVM would have over {MAX_PAPER_WEIGHTS:,} weights; lower K or L")
        return ks

    def cell(self) -> dict[str, Any]:
        return {
            "k": self.k if isinstance(self.k, int) else [*self.k],
            "levels": self.levels,
            "c": self.c,
        }


def _whole(name: str, value: Any, limit: int) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= limit:
        raise InputError(f"{name} must be a whole number from 1 to {limit}, not {value!r}")
    return int(value)
