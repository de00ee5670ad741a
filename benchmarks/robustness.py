"""`best` on real clips that are spoiled as users' clips are, and on classes that it never saw."""

import itertools
import warnings
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import spoiling
from benchmarks.measuring import external
from benchmarks.trimmed_sets import TrimmedSet, all_sets, ntu_sample, penn_action
from benchmarks.untrimmed_sets import shrec
from harray.skeleton import KeyPoseClassifier


def picked(clips, mask):
    return [clips[index] for index in np.flatnonzero(mask)]


def spoiled(data, ways):
    """Each way is a name, what is done to all clips, and what is done to the test clips alone."""
    tests, random = next(iter(data.tests.values()))[0], np.random.default_rng(0)

    def accuracy(model, clips):
        return 100 * model.score(picked(clips, tests), data.labels[tests])

    def fitted(clips):
        return KeyPoseClassifier(layout=data.layout).fit(picked(clips, ~tests), data.labels[~tests])

    for name, view, spoil in ways:
        clean = [view(clip, random) for clip in data.clips]
        others = (clean[index] for index in random.permutation(len(clean)))
        changed = [spoil(clip, other, random) for clip, other in zip(clean, others, strict=True)]
        model = fitted(clean)
        figures = {"clean": accuracy(model, clean), "test spoiled": accuracy(model, changed)}
        yield {"clips": name, **figures, "all spoiled": accuracy(fitted(changed), changed)}


def unknown(data):
    """Each quarter of the classes is held out in turn."""
    random = np.random.default_rng(0)
    classes = random.permutation(np.unique(data.labels))
    for name, folds in data.tests.items():
        figures = []
        for quarter, tests in itertools.product(range(4), folds):
            known = ~np.isin(data.labels, classes[quarter::4])
            trains = known & ~tests
            model = KeyPoseClassifier(layout=data.layout)
            groups = None if data.subjects is None else data.subjects[trains]
            model.fit(picked(data.clips, trains), data.labels[trains], groups)
            likeness = model.score_samples(picked(data.clips, tests))
            clips = [spoiling.seen_joints(clip) for clip in picked(data.clips, tests)]
            jitter = 0.01 * np.median(
                [np.nanstd(clip[..., :2], axis=(0, 1)).max() for clip in clips]
            )
            figures.append([
                roc_auc_score(known[tests], likeness),
                (likeness[known[tests]] >= 0).mean(),
                (likeness[~known[tests]] >= 0).mean(),
                model.is_known([spoiling.standing_still(c, random, jitter) for c in clips]).mean(),
                model.is_known([spoiling.noise(clip, random) for clip in clips]).mean(),
            ])  # fmt: skip
        names = "AUROC", "known clips", "unknown", "still", "noise"
        yield {"set": name, "groups": data.subjects is not None} | dict(
            zip(names, np.mean(figures, axis=0), strict=True)
        )


def shrec_gestures():
    folder, rows = external("HARRAY_SHREC", "SHREC'21's folder"), []
    for side in ("training", "test"):
        own = shrec(folder, side)
        for joints, spans in zip(own.joints, own.sound_spans, strict=True):
            rows += [(joints[start:end], label, side == "test") for start, end, label in spans]
    clips, labels, tests = zip(*rows, strict=True)
    folds = {"SHREC'21's gestures, trimmed": [np.array(tests)]}
    return TrimmedSet(clips, np.array(labels), None, None, "leap20", folds)


def run():
    warnings.simplefilter("ignore", UserWarning)

    def same(clip, random):
        return clip

    def in_coco(clip, random):
        return spoiling.in_pixels(clip[:, :, spoiling.KINECT2_AS_COCO], random)

    legs = spoiling.KINECT2_LEGS
    ways = [
        ("NTU in 2D, legs hidden", spoiling.in_pixels, lambda c, o, r: spoiling.hidden(c, legs)),
        ("NTU, a passer-by", same, spoiling.with_passer_by),
        ("NTU, y down", same, lambda c, o, r: c * [1, -1, 1]),
        ("NTU, z up", same, lambda c, o, r: c[..., [0, 2, 1]]),
        ("NTU, the other hand", same, lambda c, o, r: c * [1, 1, -1]),
        ("NTU, 150 idle frames each side", same, lambda c, o, r: spoiling.with_idle_ends(c, r)),
    ]  # fmt: skip
    yield from spoiled(ntu := ntu_sample(), ways)
    ntu.layout = "coco17"
    way = "NTU as COCO, legs hidden", in_coco, lambda c, o, r: spoiling.hidden(c, [13, 14, 15, 16])
    yield from spoiled(ntu, [way])
    ways = [
        ("Penn, a tenth hidden", same, lambda c, o, r: spoiling.partly_hidden(c, r)),
        ("Penn, a still bystander", same, spoiling.with_still_bystander),
        ("Penn, y up", same, lambda c, o, r: c * [1, -1, 1]),
    ]
    yield from spoiled(penn_action(), ways)
    for data in (*all_sets(), shrec_gestures()):
        yield from unknown(data)
        if data.subjects is not None:
            yield from unknown(replace(data, subjects=None))
