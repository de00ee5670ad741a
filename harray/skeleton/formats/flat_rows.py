"""Frames that were saved as one row of numbers each, with nothing to say what they are."""

import numpy as np

from harray.skeleton.formats.arrays import array_keypoints
from harray.skeleton.formats.poses import Keypoints
from harray.skeleton.layouts.choice import WrongLayout
from harray.skeleton.layouts.known import HAND21, HOLISTIC75, KNOWN, LEAP20, MEDIAPIPE33
from harray.skeleton.layouts.layout import Layout

POSE, HANDS = MEDIAPIPE33.joints * 4, 2 * HAND21.joints * 3
# MediaPipe's holistic landmarks: the pose, a face of no, 468 or 478 points, and both hands.
HOLISTIC_WIDTHS = tuple(POSE + 3 * face + HANDS for face in (0, 468, 478))
_LEAP = LEAP20.joints * 7  # as in SHREC'21: a place and a quaternion


def unflattened(rows: np.ndarray, wanted: Layout | None) -> Keypoints:
    """From (frames, numbers), which run joint by joint."""
    frames, width = rows.shape
    if width in HOLISTIC_WIDTHS and not (wanted and _channels(width, wanted)):
        return _holistic(rows, wanted)
    if width == HANDS and not (wanted and _channels(width, wanted)):
        return array_keypoints(rows.reshape(frames, 2, -1, 3))._replace(layout=HAND21)
    if width == _LEAP and wanted in (None, LEAP20):
        return array_keypoints(rows.reshape(frames, LEAP20.joints, 7)[..., :3])._replace(
            layout=LEAP20
        )
    fitting = {name: layout for name, layout in KNOWN.items() if _channels(width, layout)}
    if wanted and _channels(width, wanted):
        return array_keypoints(rows.reshape(frames, wanted.joints, width // wanted.joints))
    if len(fitting) != 1:
        choices = f"may be {' or '.join(fitting)}" if fitting else "fit no known layout"
        remedy = f"the layout has {wanted.joints} joints" if wanted else "name the layout"
        raise WrongLayout(f"{width} numbers a frame {choices}; {remedy}")
    (layout,) = fitting.values()
    return unflattened(rows, layout)._replace(layout=layout)


def fits_a_layout(width: int, wanted: Layout | None) -> bool:
    layouts = [wanted] if wanted else KNOWN.values()
    return width in (*HOLISTIC_WIDTHS, HANDS, _LEAP) or any(
        _channels(width, own) for own in layouts
    )


def _channels(width: int, layout: Layout) -> bool:
    return width in (2 * layout.joints, 3 * layout.joints, 4 * layout.joints)


def _holistic(rows: np.ndarray, wanted: Layout | None) -> Keypoints:
    """The face is left out. For "hand21", each hand is a body."""
    hands = rows[:, -HANDS:].reshape(len(rows), 2 * HAND21.joints, 3)
    if wanted == HAND21:
        return array_keypoints(hands.reshape(len(rows), 2, HAND21.joints, 3))
    values = np.ones((len(rows), HOLISTIC75.joints, 4), np.float32)
    values[:, : MEDIAPIPE33.joints] = rows[:, :POSE].reshape(len(rows), MEDIAPIPE33.joints, 4)
    values[:, MEDIAPIPE33.joints :, :3] = hands
    values[:, MEDIAPIPE33.joints :, 3] = hands.any(axis=2)
    return array_keypoints(values)._replace(layout=HOLISTIC75)
