"""5,000 matches on the scripted server: the count, memory along the way, and resuming."""

from pathlib import Path

import numpy as np

from benchmarks.measuring import harray, scratch
from tests.soccer.scripted import install_server, install_team

MATCHES = 5000


def run():
    with scratch() as name:
        folder = Path(name)
        sides = ("--left", install_team(folder / "A"), "--right", install_team(folder / "B"))
        play = ("soccer", "play", *sides, "--server", install_server(folder), "-o", folder / "m")
        first, again = (harray(*play, "-n", MATCHES) for _ in range(2))
        files = [len(list((folder / "m" / part).iterdir())) for part in ("logs", "frames")]
    fifths = [np.median(part, axis=0) for part in np.array_split(first.memory, 5)]
    yield {
        "played, failed": [first.result["played"], first.result["failed"]],
        "logs, frames": files,
        "seconds": first.seconds,
        "driver GB by fifths": [driver for driver, _ in fifths],
        "all GB by fifths": [total for _, total in fifths],
        "resuming seconds": again.seconds,
    }
