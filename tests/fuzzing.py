"""Mutation fuzzing. `python -m tests.fuzzing COUNT [NAME ...]` adds bounds checks."""

import os
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

BETWEEN = b"<next file>"
TOKENS = [
    *(b"\n", b"\r\n", b" ", b"\t", b"\0", b"(", b")", b"((", b"-", b".", b"e", b"E-", b"0x", b"0"),
    *(b"nan", b"inf", b"1e999", b"999999999", b"9" * 40, b"25", b"12", b"\xff", b"[", b"{", b'"'),
    *(b"(show ", b"(team ", b"(playmode ", b"((l 12)", b"((b)", b"null", b"-1"),
    *(b",", b";", b"]", b"}", b"NaN", b"frame", b"x", b"1,5"),
]


def mutated(sample, chance):
    text = bytearray(sample)
    for _ in range(chance.choice((1, 1, 1, 2, 3, 8))):
        at = chance.randrange(1 + (len(text) if chance.random() < 0.8 else min(len(text), 60)))
        span, kind = chance.choice((0, 1, 1, 2, 7, 120)), chance.randrange(6)
        if kind == 0:
            del text[at:]
        elif kind == 1:
            text[at : at + span] = chance.randbytes(span)
        elif kind == 2:
            source = chance.randrange(len(text) + 1)
            text[at:at] = text[source : source + 20 * span]
        else:
            text[at : at + span] = chance.choice(TOKENS) if kind > 3 else b""
    return bytes(text)


def targets():
    import bz2
    import gzip
    import lzma

    import numpy as np

    from harray.runtime.inputs.compression import decompress
    from harray.skeleton.datasets.label_table import parse_labels
    from harray.skeleton.formats.files import parse_frames, parse_poses
    from harray.skeleton.layouts.body import Body
    from harray.skeleton.paper.posture import postures
    from harray.skeleton.preparation.conventions import Conventions
    from harray.soccer.logs.gamelog import MAX_LOG_BYTES, parse_log
    from tests.skeleton.clips import skeleton_text, standing
    from tests.soccer.matches import JSON_LOGS, fixture_text

    def usable(poses):
        body = Body(poses.layout, poses.rows.joints.shape[1])
        (clip,) = Conventions.plain(body)([poses.rows])
        assert np.isfinite(postures(clip, body.layout)).all()
        assert (np.diff(clip.frames) >= 0).all() and clip.frames[-1] < poses.frame_count

    def skeleton(text):
        usable(parse_poses(text, None, is_ntu=True))

    def one_file(content):
        usable(parse_poses(content, None))

    def frame_files(content):
        usable(parse_frames(content.split(BETWEEN), range(1, content.count(BETWEEN) + 2), None))

    def label_table(content):
        assert all(own.label or own.spans is not None for own in parse_labels(content).values())

    def log(content):
        found = parse_log(decompress(content, MAX_LOG_BYTES))
        assert np.isfinite(found.positions).all() and (np.diff(found.cycles) > 0).all()

    def short(*name):
        lines = [line for line in fixture_text(*name).splitlines(True) if b"_param" not in line]
        return b"".join(lines[: 1 + (lines[1] == b"[\n")] + lines[-7:])

    one, two = standing(2), standing(2, shift=1)
    clips = [
        skeleton_text([[(7, one[0])], [], [(7, one[1]), (8, two[1])]], end)
        for end in ("\n", "\r\n")
    ]
    logs = [short("v4"), short("v6"), short("v6"), short("shoot-out"), short("json")]
    logs += [short("server-18", JSON_LOGS), *(p.compress(logs[0]) for p in (gzip, bz2, lzma))]
    files = pose_samples()
    tables = [
        b"file,label,group,split\na,b,c,train\n",
        b'file;label;start;end\n"a";b;0;5\na;c;5;9\n',
    ]
    return {
        "NTU": (skeleton, clips),
        "game log": (log, logs),
        "labels": (label_table, tables),
        **{
            name: (one_file, files[name])
            for name in ("csv", "deeplabcut", "mmpose", "npy", "npz", "pyskl")
        },
        **{name: (frame_files, files[name]) for name in ("openpose", "ultralytics", "mediapipe")},
    }


def pose_samples():
    import numpy as np

    from benchmarks import pose_files
    from tests.skeleton.poses import coco_clips

    clip, samples = coco_clips([0])[0][0][:3], {}
    with tempfile.TemporaryDirectory() as folder:

        def pyskl(path, clip):
            return pose_files.pyskl(path, ["a"], [clip], [1], {"train": ["a"]}, 2 + clip.shape[1])

        for write in (*pose_files.WRITERS, pyskl):
            for number, each in enumerate((clip, np.concatenate([clip, 2 * clip], axis=1))):
                path = write(Path(folder, f"{write.__name__}{number}"), each)
                files = sorted(path.rglob("*.*")) or [path]
                samples.setdefault(write.__name__, []).append(
                    BETWEEN.join(map(Path.read_bytes, files))
                )
    samples["csv"].append(
        samples["csv"][0].partition(b"\n")[2].replace(b",", b";").replace(b".", b",")
    )
    return samples


def fuzz(parse, samples, count, seed=0):
    """How many inputs were read, and the longest time for one. Only InputError may be raised."""
    from harray.errors import InputError

    chance, accepted, slowest = random.Random(seed), 0, 0.0
    for sample in samples:
        parse(sample)
    for _ in range(count):
        text, began = mutated(chance.choice(samples), chance), time.process_time()
        try:
            parse(text)
            accepted += 1
        except InputError:
            pass
        slowest = max(slowest, time.process_time() - began)
    return accepted, slowest


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:  # cached kernels have no bounds checks
        os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": cache}
        for name, (parse, samples) in targets().items():
            if sys.argv[2:] and name not in sys.argv[2:]:
                continue
            accepted, slowest = fuzz(parse, samples, int(sys.argv[1]))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(f"{name}: {accepted:,} of {sys.argv[1]} read; slowest {slowest:.3f} s; {peak} MB")
