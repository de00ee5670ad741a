"""Options of the Python functions, taken in each form that the command line suggests."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from harray.errors import InputError


def listed(value: Any) -> list[Any]:
    """A list as it is, and a single value as a list of one."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def either(**spellings: Any) -> Any:
    """The value of an option that has several names; None if it was not given."""
    given = {name: value for name, value in spellings.items() if value is not None}
    if len(given) > 1:
        raise InputError(f"give only one of {' and '.join(given)}")
    return next(iter(given.values()), None)
