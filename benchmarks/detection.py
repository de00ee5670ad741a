"""The detector with its defaults beside a plain temporal convolution network, offline and live."""

import os
import time
import tracemalloc

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import untrimmed_sets as sets
from benchmarks.measuring import external
from benchmarks.plain_tcn import PlainTcn
from harray.skeleton import ActionDetector

SEEDS = range(int(os.environ.get("HARRAY_BENCH_SEEDS", 3)))
HOUR = 30 * 3600


def timed_fit(model, recordings, spans):
    began = time.perf_counter()
    return model.fit(recordings, spans), time.perf_counter() - began


def triples(segments):
    return [(each.start, each.end, each.label) for each in segments]


def live(detector, test):
    """Each recording's segments; and the delays in frames, and the time that a frame takes."""
    found, starts, ends, times = [], [], [], []
    for joints, spans in zip(test.joints, test.sound_spans, strict=True):
        stream, events = detector.stream(), []
        for frame in joints:
            began = time.perf_counter()
            events += stream.update(frame)
            times.append(time.perf_counter() - began)
        events += stream.close()
        found.append(triples(event for event in events if event.kind == "end"))
        for event in events:
            for start, end, label in spans:
                if label == event.label and start - 20 < event.start < end:
                    delay = event.frame - (start if event.kind == "start" else end)
                    (starts if event.kind == "start" else ends).append(delay)
    return found, {
        "median frames from the start to its event": np.median(starts),
        "and from the end": np.median(ends),
        "ms a frame, 99th percentile": 1e3 * np.quantile(times, 0.99),
    }


def offline(detector, joints):
    for hours in (1, 10):
        recording = np.resize(np.concatenate(joints), (hours * HOUR, *joints[0].shape[1:]))
        began = time.perf_counter()
        detector.detect(recording)
        seconds = time.perf_counter() - began
        tracemalloc.start()
        detector.detect(recording)
        yield {"hours": hours, "seconds": seconds, "MB": tracemalloc.get_traced_memory()[1] / 1e6}
        tracemalloc.stop()


def compared(name, train, test, score):
    for seed in SEEDS:
        about = {"set": name, "seed": seed}
        detector = ActionDetector(train.layout, seed)
        _, seconds = timed_fit(detector, train.joints, train.sound_spans)
        found = [triples(detector.detect(joints)) for joints in test.joints]
        yield about | {"method": "harray", "seconds": seconds} | score(test.spans, found)
        if seed == 0:
            found, figures = live(detector, test)
            yield about | {"method": "harray, live"} | score(test.spans, found) | figures
            yield from offline(detector, test.joints)
        plain = PlainTcn(seed, detector.detector_.settings["updates"])
        _, seconds = timed_fit(plain, train.joints, train.sound_spans)
        found = [plain.detect(joints) for joints in test.joints]
        yield about | {"method": "plain TCN", "seconds": seconds} | score(test.spans, found)


def run():
    torch.set_num_threads(1)
    with threadpool_limits(1):
        folder = external("HARRAY_SHREC", "SHREC'21's folder, with training_set and test_set")
        train, test = sets.shrec(folder, "training"), sets.shrec(folder, "test")
        yield from compared("SHREC'21", train, test, sets.shrec_score)

        pairs = zip(train.joints, train.sound_spans, strict=True)
        cut = [(joints[start:end], label) for joints, own in pairs for start, end, label in own]
        detector, seconds = timed_fit(ActionDetector("leap20"), *zip(*cut, strict=True))
        found = sets.shrec_score(test.spans, [triples(detector.detect(j)) for j in test.joints])
        yield {
            "set": "SHREC'21",
            "method": "harray, from trimmed clips",
            "seconds": seconds,
        } | found

        everyone = sets.msrc(
            external("HARRAY_MSRC", "MSRC-12's folder of .csv and .tagstream files")
        )
        tests = everyone.people % 3 == 0
        sides = everyone.where(~tests), everyone.where(tests)
        yield from compared("MSRC-12", *sides, sets.msrc_score)
