"""A data set as the labelled examples and the splits that training takes."""

from __future__ import annotations

import numpy as np

from harray.errors import InputError
from harray.skeleton.datasets import ntu_protocols
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.layout import named_layout
from harray.skeleton.learning.calibration import FEWEST_GROUPS
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.training import examples_of


def stored_examples(store: ClipStore) -> Examples:
    labels, groups = (np.array(store.described[name].to_pylist()) for name in ("label", "group"))
    layout = named_layout(store.described["layout"][0].as_py())
    return examples_of(labels, groups, layout, layout.joints)


def stored_split(store: ClipStore, examples: Examples, protocol: str | None) -> Split:
    """The two sides under `protocol`. With none, every clip trains."""
    if protocol is None:
        everything = np.ones(len(examples.classes), bool)
        split = Split("all", everything, ~everything)
    else:
        split = ntu_protocols.split(protocol, list(store.entries))
    first, *others = examples.trained(split)
    if not others:
        raise InputError(
            f"the training clips are all of {examples.labels[first]!r}; add another class"
        )
    return split


def hold_out_notes(examples: Examples, split: Split) -> list[str]:
    if examples.holds_out_groups(split):
        return []
    whose = f"{split.name}'s training clips" if split.test.any() else "the clips"
    return [
        f"{whose} show fewer than {FEWEST_GROUPS} subjects, so clips were held out at random; "
        "figures from them do not hold for new people"
    ]
