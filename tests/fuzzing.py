"""Mutation fuzzing of both parsers. `python -m tests.fuzzing COUNT` runs it with bounds checks."""

import os
import random
import resource
import sys
import tempfile
import time

TOKENS = [
    *(b"\n", b"\r\n", b" ", b"\t", b"\0", b"(", b")", b"((", b"-", b".", b"e", b"E-", b"0x", b"0"),
    *(b"nan", b"inf", b"1e999", b"999999999", b"9" * 40, b"25", b"12", b"\xff", b"[", b"{", b'"'),
    *(b"(show ", b"(team ", b"(playmode ", b"((l 12)", b"((b)", b"null", b"-1"),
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
    from harray.skeleton.formats.ntu import parse_ntu
    from harray.skeleton.hidden import usable
    from harray.skeleton.layouts.known import KINECT2
    from harray.skeleton.paper.posture import postures
    from harray.soccer.logs.gamelog import MAX_LOG_BYTES, parse_log
    from tests.skeleton.clips import skeleton_text, standing
    from tests.soccer.matches import JSON_LOGS, fixture_text

    def skeleton(text):
        assert np.isfinite(postures(usable(parse_ntu(text).rows), KINECT2)).all()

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
    return {"NTU": (skeleton, clips), "game log": (log, logs)}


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
            accepted, slowest = fuzz(parse, samples, int(sys.argv[1]))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(f"{name}: {accepted:,} of {sys.argv[1]} read; slowest {slowest:.3f} s; {peak} MB")
