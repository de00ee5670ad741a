"""Checking the numbers of a grid before any work starts."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real

from harray.errors import InputError


def require_within(name: str, values: Sequence[float], low: float, high: float) -> None:
    """Whole numbers are required where the bounds are whole."""
    kind = Integral if isinstance(low, int) else Real
    if not len(values) or not all(isinstance(v, kind) and low <= v <= high for v in values):
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {list(values)}")
