"""Time, memory and the driver's share at 1x and 10x the input, with a 100 MB object store."""

from pathlib import Path

from benchmarks.measuring import CORES, NTU60_CLIPS, external, harray, scratch, synthetic_clips

SMALL_STORE = {"RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(100 << 20)}
PROJECTED_CORES = (8, 64, 512)
GRID = ("-k", "32", "--levels", "3")


def figures(job, size, runs):
    driver, total = (
        sum(getattr(r, key) for r in runs) for key in ("driver_cpu_seconds", "cpu_seconds")
    )
    return {
        job: size,
        "seconds": sum(r.seconds for r in runs),
        "driver CPU seconds": driver,
        "serial share": driver / total,
        "driver GB": max(r.driver_gb for r in runs),
        "peak GB": max(r.peak_gb for r in runs),
    }


def projection(ingest, sweep, shards):
    """The driver's own time, and each stage's core-seconds over as many cores as it has units."""
    stages, trials = sweep.result["seconds"], [row["seconds"] for row in sweep.result["results"]]
    divisible = [
        (ingest.cpu_seconds - ingest.driver_cpu_seconds, shards),
        (CORES * stages["nearest key pose"], shards),
        (CORES * stages["k-means"], 60),
    ]
    return {
        f"{cores} cores": ingest.driver_cpu_seconds
        + sweep.driver_cpu_seconds
        + sum(seconds / min(cores, units) for seconds, units in divisible)
        + max(sum(trials) / cores, *trials)
        for cores in PROJECTED_CORES
    }


def run():
    for count in (NTU60_CLIPS // 10, NTU60_CLIPS):
        with scratch() as folder:
            data, clips = Path(folder, "data"), synthetic_clips(count)
            ingest = harray("skeleton", "ingest", clips, "-o", data, environment=SMALL_STORE)
            sweep = harray(
                "skeleton", "sweep", data, "-o", f"{folder}/run", *GRID, environment=SMALL_STORE
            )
            shards = len(list(data.glob("*.parquet")))
        yield figures("synthetic clips", count, [ingest, sweep])
    yield {"projected seconds": projection(ingest, sweep, shards)}

    logs = sorted(external("HARRAY_MATCHES", "a campaign's folder").glob("logs/*.rcg.gz"))
    for count in (len(logs) // 10, len(logs) // 10 * 10):
        with scratch() as folder:
            ingest = harray(
                "soccer", "ingest", *logs[:count], "-o", f"{folder}/m", environment=SMALL_STORE
            )
        yield figures("game logs", count, [ingest])
