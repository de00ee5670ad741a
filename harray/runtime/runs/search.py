"""What Ray Tune is to search, and how."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from harray.errors import InputError
from harray.options import MAX_TRIALS


@dataclass(frozen=True)
class Search:
    space: Mapping[str, Any]  # a setting's name -> a value, or a domain such as `tune.choice`
    searcher: Any = None  # a `ray.tune.search` algorithm; by default, seeded random search
    scheduler: Any = None  # a `ray.tune.schedulers` scheduler; by default, no trial is stopped
    num_samples: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.num_samples, Integral) or not 1 <= self.num_samples <= MAX_TRIALS:
            raise InputError(f"num_samples must be from 1 to {MAX_TRIALS:,}")

    @staticmethod
    def of(space: Any, searcher: Any, scheduler: Any, num_samples: int | None) -> Search | None:
        """From the options of a `sweep`; None if they ask for no search of the user's own."""
        if space is None:
            if any(option is not None for option in (searcher, scheduler, num_samples)):
                raise InputError("a searcher, a scheduler and num_samples need a space to search")
            return None
        return Search(space, searcher, scheduler, 1 if num_samples is None else num_samples)

    def require_settings(self, known: Collection[str]) -> None:
        if not isinstance(self.space, Mapping) or not self.space or set(self.space) - set(known):
            raise InputError(f"a space must be a dictionary with keys among {', '.join(known)}")
