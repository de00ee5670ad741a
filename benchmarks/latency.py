"""Light commands as whole processes with a warm cache, and one clip through a loaded model."""

import subprocess
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import HARRAY, external, fastest, harray, scratch, synthetic_clips
from harray.skeleton import KeyPoseClassifier, read_ntu


def command(*arguments):
    return partial(subprocess.run, [*HARRAY, *map(str, arguments)], capture_output=True, check=True)


def run():
    files = sorted(synthetic_clips(600).glob("*.skeleton"))
    with scratch() as folder:
        harray("skeleton", "ingest", files[0].parent, "-o", f"{folder}/data")
        for method in ("best", "paper"):
            model = f"{folder}/{method}"
            harray("skeleton", "train", f"{folder}/data", "-o", model, "--method", method)
            loaded, times = KeyPoseClassifier.load(model), []
            with threadpool_limits(1):
                for clip in [read_ntu(file).joints for file in files[:301]]:
                    began = time.perf_counter()
                    loaded.predict([clip])
                    times.append(1000 * (time.perf_counter() - began))
            yield {
                "model": method,
                "ms a clip, median and 99th": np.percentile(times[1:], [50, 99]).tolist(),
                **fastest(4, predict=command("skeleton", "predict", model, files[0])),
            }
        log = next(external("HARRAY_MATCHES", "a campaign's folder").glob("logs/*.rcg.gz"))
        replay = command("soccer", "rate", log, "--html", f"{folder}/replay.html")
        yield fastest(4, help=command("--help"), rate=command("soccer", "rate", log), replay=replay)
