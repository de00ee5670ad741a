"""`train` with `best` on every clip of a set of NTU60's size (synthetic)."""

from benchmarks.measuring import NTU60_CLIPS, harray, scratch, synthetic_clips


def run():
    with scratch() as folder:
        harray("skeleton", "ingest", synthetic_clips(NTU60_CLIPS), "-o", f"{folder}/data")
        trained = harray("skeleton", "train", f"{folder}/data", "-o", f"{folder}/model")
    yield {
        "seconds": trained.seconds,
        "peak GB": trained.peak_gb,
        "stages": trained.result["seconds"],
    }
