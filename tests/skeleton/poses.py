"""Synthetic clips as a pose estimator gives them."""

import numpy as np

from benchmarks.spoiling import KINECT2_AS_COCO, in_pixels
from tests.skeleton.clips import labelled

ACTIONS = {1: "wave", 2: "bow", 3: "kick"}


def coco_clips(takes):
    """Each (frames, 1, 17, 3) in pixels with a confidence, and their labels."""
    random, (clips, actions) = np.random.default_rng(0), labelled(ACTIONS, takes)
    pixels = [in_pixels(clip[::3, :1, KINECT2_AS_COCO], random).round(2) for clip in clips]
    return pixels, np.array([ACTIONS[action] for action in actions])


def recording(clips, labels, random):
    """The clips in random order with the person standing between them, and their spans."""
    parts, spans = [clips[0][:1]], []
    for index in random.permutation(len(clips)):
        clip = clips[index] - clips[index][0, 0] + clips[0][0, 0]
        pause = np.linspace(parts[-1][-1], clip[0], random.integers(25, 60))
        parts += [pause + random.normal(0, 0.008, pause.shape), clip]
        end = sum(map(len, parts))
        spans.append((end - len(clip), end, labels[index]))
    parts.append(parts[-1][-1] + random.normal(0, 0.008, (40, *clips[0].shape[1:])))
    return np.float32(np.concatenate(parts)), spans


def recordings(subjects):
    """One for each, in a Kinect's joints, with each action once."""
    made = []
    for subject in subjects:
        clips, actions = labelled(ACTIONS, [subject])
        own = [clip[::2, 0] for clip in clips], [ACTIONS[action] for action in actions]
        made.append(recording(*own, np.random.default_rng(subject)))
    return [joints for joints, _ in made], [spans for _, spans in made]
