"""Options of the Python functions, taken in each form that the command line suggests."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from harray.errors import InputError

MAX_TRIALS = 10_000  # in one grid or search


def listed(value: Any) -> list[Any]:
    """A list as it is, and a single value as a list of one."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """With Python's numbers and lists for NumPy's, and for tuples."""
    return {name: _plain(value) for name, value in options.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple) and any(isinstance(item, str) for item in value):
        return [*map(_plain, value)]  # one array would turn the numbers into text
    return np.asarray(value).tolist()


def either(**spellings: Any) -> Any:
    """The value of an option that has several names; None if it was not given."""
    given = {name: value for name, value in spellings.items() if value is not None}
    if len(given) > 1:
        raise InputError(f"give only one of {' and '.join(given)}")
    return next(iter(given.values()), None)


def seeds_from(first: int, count: int) -> range:
    require_within("the number of seeds", [count], 1, 100)
    return range(first, first + count)


def require_within(name: str, values: Sequence[float], low: float, high: float) -> None:
    """Whole numbers are required where the bounds are whole."""
    kind = Integral if isinstance(low, int) else Real
    if not len(values) or not all(isinstance(v, kind) and low <= v <= high for v in values):
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {list(values)}")
