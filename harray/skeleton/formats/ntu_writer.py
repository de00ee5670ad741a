"""Writing joints as an NTU .skeleton file, with lines as long as the real ones."""

import numpy as np

from harray.runtime.compiled.kernels import kernel

_LONGEST_BODY = 25 * 12 * 20 + 100
_LEAVES = (3, 15, 19, 21, 22, 23, 24)  # the sensor gives these no orientation
_MINUS, _POINT, _ZERO, _SPACE = b"-.0 "
_BODY_TAIL, _JOINT_TAIL, _LEAF_TAIL, _LINE_END = (
    np.frombuffer(text, np.uint8)
    for text in (
        b" 0 1 1 1 1 0 0.02764709 0.05745083 2\r\n25\r\n",
        b"2\r\n",
        b"0 0 0 0 2\r\n",
        b"\r\n",
    )
)


def ntu_text(joints: np.ndarray, first_body_id: int) -> bytes:
    """From (frames, bodies, 25, 3) in metres. The columns after x, y and z are only plausible."""
    if not np.abs(joints).max() < 100 or not joints[..., 2].min() > 0.1:
        raise ValueError("joints must lie in front of the camera, within 100 m")
    text = np.empty(20 + len(joints) * (20 + joints.shape[1] * _LONGEST_BODY), np.uint8)
    return text[: _write(joints, first_body_id, text)].tobytes()


@kernel(_nrt=False)
def _put(text: np.ndarray, at: int, piece: np.ndarray) -> int:
    for offset in range(len(piece)):
        text[at + offset] = piece[offset]
    return at + len(piece)


@kernel(_nrt=False)
def _put_digits(text: np.ndarray, at: int, value: int, least: int) -> int:
    count, bound = 1, 10
    while count < least or value >= bound:
        count, bound = count + 1, bound * 10
    rest = np.uint64(value)
    for place in range(at + count - 1, at - 1, -1):
        text[np.uint64(place)] = np.uint64(_ZERO) + rest % np.uint64(10)
        rest //= np.uint64(10)
    return at + count


@kernel(inline="always")
def _put_number(text: np.ndarray, at: int, value: float, decimals: int, scale: int) -> int:
    text[at] = _MINUS
    scaled = int(abs(value) * scale + 0.5)
    at = _put_digits(text, at + (value < 0), scaled // scale, 1)
    text[at] = _POINT
    at = _put_digits(text, at + 1, scaled % scale, decimals)
    text[at] = _SPACE
    return at + 1


@kernel(_nrt=False)
def _write(joints: np.ndarray, first_body_id: int, text: np.ndarray) -> int:
    at = _put(text, _put_digits(text, 0, len(joints), 1), _LINE_END)
    for frame in range(len(joints)):
        at = _put(text, _put_digits(text, at, joints.shape[1], 1), _LINE_END)
        for body in range(joints.shape[1]):
            at = _put(text, _put_digits(text, at, first_body_id + body, 1), _BODY_TAIL)
            for joint in range(25):
                point = joints[frame, body, joint]
                x, y, z = np.float64(point[0]), np.float64(point[1]), np.float64(point[2])
                at = _put_number(text, _put_number(text, at, x, 7, 10**7), y, 7, 10**7)
                at = _put_number(text, at, z, 6, 10**6)
                u, v = x / z, y / z
                for pixel in (256 + 365 * u, 212 - 365 * v, 960 + 1060 * u, 540 - 1060 * v):
                    at = _put_number(text, at, pixel, 4, 10**4)
                if joint in _LEAVES:
                    at = _put(text, at, _LEAF_TAIL)
                    continue
                for part in (u - 0.2, v + 0.1, 0.9 - u * v, u * v - 0.1):
                    at = _put_number(text, at, part, 7, 10**7)
                at = _put(text, at, _JOINT_TAIL)
    return at
