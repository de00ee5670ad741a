"""The settings that `tune` may change, as a TOML file names them, and candidates among them."""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import qmc

from harray.errors import InputError
from harray.results.trials import Value
from harray.runtime.storage.locations import Location

FLAGS = "flags"
MAX_SETTINGS, _MAX_BYTES = 200, 1 << 20
_CANDIDATES_LOG2, _NEARBY = 8, 0.25
_FORM = "give it a list of choices, or a range such as { low = 1, high = 5 }"


@dataclass(frozen=True)
class Setting:
    file: str  # from the team's folder, or FLAGS
    key: tuple[str, ...]  # a path, in JSON
    choices: tuple[Value, ...] = ()
    low: float = 0  # whole bounds give whole values
    high: float = 0
    log: bool = False

    @property
    def name(self) -> str:
        return self.key[0] if self.file == FLAGS else f"{self.file}:{'.'.join(self.key)}"

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def value_at(self, share: float) -> Value:
        if self.choices:
            return self.choices[min(int(share * len(self.choices)), len(self.choices) - 1)]
        high = self.high + self.is_whole
        scale, unscale = (math.log, math.exp) if self.log else (float, float)
        value = unscale(scale(self.low) + share * (scale(high) - scale(self.low)))
        value = math.floor(value) if self.is_whole else float(f"{value:.6g}")
        return min(max(value, self.low), self.high)

    def share_of(self, value: Value | None) -> float | None:
        """From 0 to 1; None for a value outside the space."""
        if self.choices:
            known = value in self.choices
            return (self.choices.index(value) + 0.5) / len(self.choices) if known else None
        if not isinstance(value, int | float) or not self.low <= value <= self.high:
            return None
        scale = math.log if self.log else float
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def coordinates(self, value: Value) -> list[float]:
        """Words have no order, so each is equally far from the others."""
        if any(isinstance(choice, str) for choice in self.choices):
            return [0.5 * (value == choice) for choice in self.choices]
        return [self.share_of(value) or 0.0]


def read_space(space: Location | Mapping[str, Any]) -> list[Setting]:
    if isinstance(space, Location):
        try:
            space = tomllib.loads(space.read_bytes(_MAX_BYTES).decode("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{space} is not TOML in UTF-8 ({error})") from error
    settings: list[Setting] = []
    for file, entries in space.items():
        if not isinstance(entries, Mapping):
            raise InputError(f'{file} belongs to no file; put it below a line like ["player.conf"]')
        settings += _settings(file, (), entries)
    if not 1 <= len(settings) <= MAX_SETTINGS:
        raise InputError(f"the space must name from 1 to {MAX_SETTINGS} settings")
    return settings


def _settings(file: str, path: tuple[str, ...], entries: Mapping[str, Any]) -> Iterator[Setting]:
    for key, entry in entries.items():
        where = f"{'.'.join((*path, key))} in {file}"
        if isinstance(entry, list):
            if len(entry) < 2 or not all(map(_is_value, entry)):
                raise InputError(f"{where} needs two choices at least, each a number or a word")
            ordered = entry if any(isinstance(each, str) for each in entry) else sorted(entry)
            yield Setting(file, (*path, key), tuple(dict.fromkeys(ordered)))
        elif not isinstance(entry, Mapping):
            raise InputError(f"{where} has one value; {_FORM}")
        elif any(_is_value(entry.get(bound)) for bound in ("low", "high")):
            yield Setting(file, (*path, key), **_checked_range(entry, where))
        else:
            yield from _settings(file, (*path, key), entry)


def _is_value(value: Any) -> bool:
    if isinstance(value, str):
        return value.isprintable()
    return isinstance(value, int | float) and math.isfinite(value)


def _checked_range(entry: Mapping[str, Any], where: str) -> Mapping[str, Any]:
    low, high = entry.get("low"), entry.get("high")
    numbers = all(_is_value(bound) and not isinstance(bound, str) for bound in (low, high))
    if not numbers or set(entry) - {"low", "high", "log"} or not entry["low"] < entry["high"]:
        raise InputError(f"cannot read the range of {where}; {_FORM}")
    if entry.get("log") and entry["low"] <= 0:
        raise InputError(f"{where} has log = true, so its low must be above zero")
    return entry


def candidates(
    settings: Sequence[Setting], present: Sequence[Value | None], seed: int
) -> list[list[Value]]:
    """The present values if the space holds them, and then points spread evenly over the space.

    With many settings, a point that changes them all is seldom good, so half lie near the present.
    """
    shares = qmc.Sobol(len(settings), rng=seed).random_base2(_CANDIDATES_LOG2)
    own = [setting.share_of(value) for setting, value in zip(settings, present, strict=True)]
    if len(settings) > 3:
        centre = np.array([0.5 if share is None else share for share in own])
        shares[1::2] = np.clip(centre + _NEARBY * (2 * shares[1::2] - 1), 0, 1)
    rows = [tuple(map(Setting.value_at, settings, row, strict=True)) for row in shares.tolist()]
    first: list[Any] = [] if None in own else [tuple(present)]
    return [list(row) for row in dict.fromkeys(first + rows)]


def coordinates(settings: Sequence[Setting], rows: Sequence[Sequence[Value]]) -> np.ndarray:
    """(candidates, dimensions), each from 0 to 1."""
    return np.array(
        [np.concatenate([*map(Setting.coordinates, settings, row, strict=True)]) for row in rows]
    )
