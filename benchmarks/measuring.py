"""Timing calls and whole commands, and the inputs that benchmarks share."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

HARRAY = [sys.executable, "-m", "harray"]
CORES = len(os.sched_getaffinity(0))
NTU60_CLIPS = int(os.environ.get("HARRAY_BENCH_CLIPS", 56_880))
WORK = Path(os.environ.get("HARRAY_BENCH_FOLDER", "build/benchmarks")).absolute()


class Unavailable(Exception):
    pass


def external(variable, what):
    if not os.environ.get(variable):
        raise Unavailable(f"set {variable} to {what}")
    return Path(os.environ[variable])


def fastest(repeats, **calls):
    """The least seconds of each call. They take turns, so that both meet the same machine."""
    times = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            began = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - began)
    return {name: min(each) for name, each in times.items()}


@dataclass
class Measured:
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # of the whole machine, which should be otherwise idle
    driver_cpu_seconds: float = 0.0
    memory: list = field(default_factory=list)  # GB each second: the driver, and all processes
    result: dict = field(default_factory=dict)

    @property
    def driver_gb(self):
        return max((driver for driver, _ in self.memory), default=0)

    @property
    def peak_gb(self):
        return max((total for _, total in self.memory), default=0)


def busy_seconds():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.irq + times.softirq


def measure(*command, environment=None):
    """Run a command that prints JSON. Memory is resident memory, so shared pages count often."""
    found, busy, began = Measured(), busy_seconds(), time.perf_counter()
    with tempfile.TemporaryFile() as output:
        running = subprocess.Popen(
            list(map(str, command)), stdout=output, env=os.environ | (environment or {})
        )
        process = psutil.Process(running.pid)
        while running.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                sizes = [member.memory_info().rss / 1e9 for member in family]
                found.memory.append((sizes[0], sum(sizes)))
                found.driver_cpu_seconds = sum(process.cpu_times()[:2])
            with contextlib.suppress(subprocess.TimeoutExpired):
                running.wait(1)
        found.seconds, found.cpu_seconds = time.perf_counter() - began, busy_seconds() - busy
        assert running.returncode == 0, command
        output.seek(0)
        found.result = json.load(output)
    return found


def harray(*arguments, **options):
    return measure(*HARRAY, *arguments, "--json", **options)


def scratch():
    WORK.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=WORK)


def synthetic_clips(count):
    """A folder of synthetic files, which is kept for the next benchmark."""
    folder = WORK / f"clips-{count}"
    harray("skeleton", "synth", "-o", folder, "--clips", count)
    return folder
