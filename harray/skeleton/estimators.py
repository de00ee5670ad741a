"""What the classifier and the detector share as scikit-learn estimators."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import Arrays, load_model, model_bytes
from harray.runtime.storage.outputs import claim_files
from harray.skeleton.formats.poses import Poses
from harray.skeleton.layouts.body import Body
from harray.skeleton.models import KIND


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def sorted_classes(labels: Any) -> np.ndarray:
    if any(label is None or label != label for label in labels):
        raise InputError("a label is missing; label that clip or leave it out")
    try:
        return np.unique(labels)
    except TypeError as error:
        raise InputError(f"the labels cannot be sorted ({error}); use one type") from error


def common_body(given: Sequence[Poses], noun: str) -> Body:
    """All of them that show a body must be in 2D, or all in 3D."""
    firsts = {p.rows.is_flat: i for i, p in reversed([*enumerate(given)]) if len(p.rows.frames)}
    if len(firsts) > 1:
        raise InputError(
            f"{noun} {firsts[True]} is in 2D and {noun} {firsts[False]} in 3D; give one kind, or "
            "a Layout that says what the third channel is"
        )
    return Body(given[0].layout, given[0].rows.joints.shape[1])


def save_model(path: Where, description: dict[str, Any], arrays: Arrays) -> None:
    """Only another skeleton model is ever replaced."""
    labels = [v.item() if isinstance(v, np.generic) else v for v in description["classes"]]
    if not all(type(label) in (str, int, float, bool) for label in labels):
        raise InputError("only labels that are text, numbers or booleans can be saved")
    file = Location.of(path)
    with claim_files([file]):
        if file.exists():
            try:
                load_model(file, KIND)
            except InputError:
                raise InputError(f"{path} is no skeleton model; choose another name") from None
        file.write_bytes(model_bytes(KIND, description | {"classes": labels}, arrays))
