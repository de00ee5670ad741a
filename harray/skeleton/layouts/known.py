"""The layouts of well-known trackers, with the joints in their makers' order."""

from dataclasses import replace

from harray.skeleton.layouts.anatomy import FINGERS, SIDES, from_names
from harray.skeleton.layouts.layout import Layout


def _each_side(joints: str) -> list[str]:
    return [f"{side}_{joint}" for joint in joints.split() for side in SIDES]


def _of(side: str, joints: str) -> list[str]:
    return [f"{side}_{joint}" for joint in joints.split()]


def _hand(names: list[str]) -> Layout:
    """The knuckles stand for the shoulders, and the way to the middle one for the spine."""
    parts = {f: [0, *(j for j, n in enumerate(names) if n.startswith(f))] for f in FINGERS}
    index, pinky, middle = (parts[finger][1] for finger in ("index", "pinky", "middle"))
    return Layout(index, pinky, 0, middle, parts, (), names)


_KINECT = [
    *(name for side in SIDES for name in _of(side, "shoulder elbow wrist hand")),
    *(name for side in SIDES for name in _of(side, "hip knee ankle foot")),
]
KINECT2 = Layout(
    left_shoulder=4,
    right_shoulder=8,
    spine_base=0,
    spine=1,
    parts={
        "trunk": (0, 1, 20, 2, 3),
        "left arm": (20, 4, 5, 6, 7, 21, 22),
        "right arm": (20, 8, 9, 10, 11, 23, 24),
        "left leg": (0, 12, 13, 14, 15),
        "right leg": (0, 16, 17, 18, 19),
    },
    pairs=[*((j, j + 4) for j in (4, 5, 6, 7, 12, 13, 14, 15)), (21, 23), (22, 24)],
    names=[
        *("spine_base", "spine_mid", "neck", "head", *_KINECT, "spine_shoulder"),
        *(name for side in SIDES for name in _of(side, "hand_tip thumb")),
    ],
)
KINECT1 = Layout(
    left_shoulder=4,
    right_shoulder=8,
    spine_base=0,
    spine=2,  # this sensor's own spine joint lies just behind the hips, so it gives no axis
    parts={
        "trunk": (0, 1, 2, 3),
        "left arm": (2, 4, 5, 6, 7),
        "right arm": (2, 8, 9, 10, 11),
        "left leg": (0, 12, 13, 14, 15),
        "right leg": (0, 16, 17, 18, 19),
    },
    pairs=[(j, j + 4) for j in (4, 5, 6, 7, 12, 13, 14, 15)],
    names=["hip_center", "spine", "shoulder_center", "head", *_KINECT],
)
COCO17 = from_names(
    ["nose", *_each_side("eye ear shoulder elbow wrist hip knee ankle")], "confidence"
)
_OPENPOSE_ARMS, _OPENPOSE_LEGS = (
    [*_of("right", limb), *_of("left", limb)] for limb in ("shoulder elbow wrist", "hip knee ankle")
)
_OPENPOSE_FACE = ["right_eye", "left_eye", "right_ear", "left_ear"]
COCO18 = from_names(
    ["nose", "neck", *_OPENPOSE_ARMS, *_OPENPOSE_LEGS, *_OPENPOSE_FACE], "confidence"
)
BODY25 = from_names(
    [
        *("nose", "neck", *_OPENPOSE_ARMS, "mid_hip", *_OPENPOSE_LEGS, *_OPENPOSE_FACE),
        *(name for side in SIDES for name in _of(side, "big_toe small_toe heel")),
    ],
    "confidence",
)
MEDIAPIPE33 = from_names(
    [
        "nose",
        *(name for side in SIDES for name in _of(side, "eye_inner eye eye_outer")),
        *_each_side("ear mouth shoulder elbow wrist pinky index thumb"),
        *_each_side("hip knee ankle heel foot_index"),
    ]
)
HAND21 = _hand(
    [
        *("wrist", *_of("thumb", "cmc mcp ip tip")),
        *(name for f in FINGERS[1:4] for name in _of(f"{f}_finger", "mcp pip dip tip")),
        *_of("pinky", "mcp pip dip tip"),
    ]
)
LEAP20 = _hand(
    ["palm", *_of("thumb", "a b end"), *(n for f in FINGERS[1:] for n in _of(f, "a b c end"))]
)


def _with_hands(body: Layout, hand: Layout) -> Layout:
    """Each hand is two parts, since every part costs as much as a limb."""
    first, count = body.joints, hand.joints
    parts = dict(body.parts)
    for side, start in zip(SIDES, (first, first + count), strict=True):
        parts[f"{side} thumb and index"] = [start + j for j in (4, 3, 2, 1, 0, 5, 6, 7, 8)]
        parts[f"{side} other fingers"] = [start + j for j in (20, 18, 17, 13, 14, 16, 9, 10, 12)]
    pairs = [*body.pairs, *((first + j, first + count + j) for j in range(count))]
    names = [*body.names, *(f"{side}_hand_{name}" for side in SIDES for name in hand.names)]
    return replace(body, parts=parts, pairs=pairs, names=names)


HOLISTIC75 = _with_hands(MEDIAPIPE33, HAND21)

KNOWN = {
    "kinect2": KINECT2,
    "kinect1": KINECT1,
    "coco17": COCO17,
    "coco18": COCO18,
    "body25": BODY25,
    "mediapipe33": MEDIAPIPE33,
    "holistic75": HOLISTIC75,
    "hand21": HAND21,
    "leap20": LEAP20,
}


def name_of(layout: Layout) -> str | None:
    """None for a user's own. Models from 0.2.0 hold the Kinects' without the joints' names."""
    for name, known in KNOWN.items():
        if layout.parts == known.parts and layout in (known, replace(known, names=())):
            return name
    return None
