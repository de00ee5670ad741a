"""Real clips as they may reach a user: in 2D, partly hidden, with a bystander, or turned."""

import numpy as np

KINECT2_AS_COCO = [3, 3, 3, 3, 3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18]
KINECT2_LEGS = [13, 14, 15, 17, 18, 19]


def one_person(clip):
    """(frames, joints, channels) of the body that is there most."""
    if clip.ndim == 3:
        return clip
    body = clip[:, np.isfinite(clip[..., 0, 0]).sum(axis=0).argmax()]
    return body[np.isfinite(body[:, 0, 0])]


def seen_joints(clip):
    """Of one person. A clip in COCO's layout loses its confidences, and hidden joints are NaN."""
    body = one_person(clip)
    return np.where(body[..., 2:] > 0, body[..., :2], np.nan) if body.shape[1] == 17 else body


def in_pixels(clip, random):
    """A Kinect's joints as a camera in its place sees them, with a confidence."""
    pixels = [960, 540] - 1060 * clip[..., :2] / clip[..., 2:].clip(0.3)
    return np.float32(np.concatenate([pixels, random.uniform(0.5, 1, clip[..., :1].shape)], -1))


def hidden(clip, joints):
    return np.where(np.isin(np.arange(clip.shape[-2]), joints)[:, None], 0, clip)


def partly_hidden(clip, random, share=0.1):
    return np.where(random.random((*clip.shape[:-1], 1)) < share, 0, clip)


def beside(clip, bystander, random):
    """The two change places at random in every frame."""
    both = np.stack([clip, bystander], axis=1)
    swapped = random.random(len(both)) < 0.5
    both[swapped] = both[swapped, ::-1]
    return np.float32(both)


def with_still_bystander(clip, other, random):
    """In 2D. The bystander is a frame of another clip, with a pixel of jitter."""
    still = np.repeat(other[None, other[..., 2].sum(axis=1).argmax()], len(clip), axis=0)
    still[..., :2] += random.normal([random.choice([-150, 150]), 0], 1, still[..., :2].shape)
    return beside(clip, still, random)


def with_passer_by(clip, other, random):
    """In a Kinect's metres. Another clip's person crosses three metres, behind the actor."""
    clip, other = one_person(clip), one_person(other)
    moving = other[np.linspace(0, len(other) - 1, len(clip)).astype(int)]
    across = random.choice([-1, 1]) * np.linspace(-1.5, 1.5, len(clip))
    path = np.stack([across, 0 * across, 0 * across + 0.8], axis=1)[:, None]
    return beside(clip, moving - moving[0, 0] + clip[0, 0] + path, random)


def with_idle_ends(clip, random, frames=150, jitter=0.005):
    """The first and the last pose are held, with jitter in the clip's own unit."""
    clip = clip[np.isfinite(clip).reshape(len(clip), -1).any(axis=1)]
    before, after = (
        pose + random.normal(0, jitter, (frames, *pose.shape)) for pose in (clip[0], clip[-1])
    )
    return np.float32(np.concatenate([before, clip, after]))


def standing_still(clip, random, jitter=0.005):
    pose = one_person(clip)[0]
    return np.float32(pose + random.normal(0, jitter, (len(clip), *pose.shape)))


def noise(clip, random):
    body = one_person(clip)
    return np.float32(random.normal(np.nanmean(body, (0, 1)), np.nanstd(body, (0, 1)), body.shape))
