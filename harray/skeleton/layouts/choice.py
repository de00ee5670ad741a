"""Finding the layout that a user means: by its name, from its file, or from the data."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, Literal

import msgspec

from harray.errors import InputError
from harray.runtime.storage.locations import PLACES, Location, Where
from harray.skeleton.layouts.anatomy import from_names, standard_name
from harray.skeleton.layouts.known import KNOWN, name_of
from harray.skeleton.layouts.layout import AXES, Layout

LayoutChoice = Layout | Where

_MAX_FILE_BYTES = 1 << 20
_Named = str | int | list[str | int]


class WrongLayout(InputError):
    """Poses that are whole, but whose joints are unknown or not the wanted ones."""


class _LayoutFile(msgspec.Struct, forbid_unknown_fields=True):
    joints: list[str]
    parts: dict[str, list[_Named]] | None = None
    pairs: list[tuple[str | int, str | int]] | None = None
    left_shoulder: _Named | None = None
    right_shoulder: _Named | None = None
    spine_base: _Named | None = None
    spine: _Named | None = None
    third: Literal["depth", "confidence"] | None = None


def chosen_layout(choice: LayoutChoice) -> Layout:
    if isinstance(choice, Layout):
        return choice
    if isinstance(choice, str) and choice.lower() in KNOWN:
        return KNOWN[choice.lower()]
    if not isinstance(choice, PLACES) or not (file := Location.of(choice)).exists():
        raise InputError(f"layout must be {', '.join(KNOWN)} or a layout's file, not {choice!r}")
    try:
        text = file.read_bytes(_MAX_FILE_BYTES).decode("utf-8-sig")
        return _described(msgspec.json.decode(text, type=_LayoutFile))
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(
            f'{file} is no layout ({error}); write JSON like {{"joints": ["nose", "tail"]}}'
        ) from None


def _described(file: _LayoutFile) -> Layout:
    def index(name: Any) -> Any:
        if isinstance(name, list | tuple):
            return tuple(map(index, name))
        if isinstance(name, str) and name not in file.joints:
            raise InputError(f"{name!r} is not among its joints")
        return file.joints.index(name) if isinstance(name, str) else name

    given = {key: index(getattr(file, key)) for key in (*AXES, "pairs")}
    if file.parts is not None:
        given["parts"] = {name: index(part) for name, part in file.parts.items()}
    told_by_names = from_names(file.joints, file.third)
    return replace(told_by_names, **{k: value for k, value in given.items() if value is not None})


def layout_text(layout: Layout) -> str:
    """As a data set holds it: its name, or else JSON."""
    return name_of(layout) or json.dumps(asdict(layout))


@lru_cache(maxsize=64)
def layout_from_text(text: str) -> Layout:
    return KNOWN.get(text) or Layout(**json.loads(text))


def describe(layout: Layout) -> str:
    return name_of(layout) or f"a layout of {layout.joints} joints"


def layout_by_count(joints: int) -> Layout:
    fitting = [name for name, layout in KNOWN.items() if layout.joints == joints]
    if len(fitting) == 1:
        return KNOWN[fitting[0]]
    if fitting:
        raise WrongLayout(f"{joints} joints may be {' or '.join(fitting)}; name the layout")
    counts = ", ".join(f"{name} {layout.joints}" for name, layout in KNOWN.items())
    raise WrongLayout(f"no known layout has {joints} joints ({counts}); describe yours in a file")


@lru_cache(maxsize=64)
def layout_by_names(names: tuple[str, ...]) -> Layout:
    """A known one with just these joints, in any order; else one made from the names."""
    own = sorted(map(standard_name, names))
    return next((k for k in KNOWN.values() if sorted(k.names) == own), None) or from_names(names)


def joint_order(found: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """For each wanted joint, its place among those found, or -1. None unless the names of one
    are all among the other's."""
    places = {standard_name(name): place for place, name in enumerate(found)}
    order = [places.get(standard_name(name), -1) for name in wanted]
    shared = sum(place >= 0 for place in order)
    return order if shared and shared == min(len(found), len(wanted)) else None


def require_joints(layout: Layout, joints: int) -> None:
    if layout.names and joints != layout.joints:
        known = f"layout {name!r}" if (name := name_of(layout)) else "the layout"
        raise WrongLayout(f"{known} has {layout.joints} joints, but the clips have {joints}")
    if joints < layout.joints:
        raise WrongLayout(f"the layout names joint {layout.joints - 1}, but clips have {joints}")
