"""Penn Action in each format, and the NTU sample as a pickle, from `ingest` to a report."""

from pathlib import Path

import numpy as np

from benchmarks import pose_files
from benchmarks.measuring import external, harray, scratch
from benchmarks.spoiling import partly_hidden, with_still_bystander
from benchmarks.trimmed_sets import penn_action
from harray.skeleton import read_ntu


def trained(sources, folder, protocol, *options):
    ingest = harray("skeleton", "ingest", sources, "-o", folder / "data", *options)
    train = harray("skeleton", "train", folder / "data", "-o", folder / "m", "--protocol", protocol)
    assert Path(train.result["report"]).stat().st_size
    seconds = {"ingest seconds": ingest.seconds, "train seconds": train.seconds}
    return {"accuracy": 100 * train.result["accuracy"], "clips": ingest.result["clips"], **seconds}


def through(write, clips, data):
    (tests,) = data.tests["Penn Action"]
    names, sides = [f"{n + 1:04}" for n in range(len(clips))], np.where(tests, "test", "train")
    with scratch() as name:
        folder = Path(name)
        if write is pose_files.pyskl:
            splits = {side: np.array(names)[sides == side].tolist() for side in ("train", "test")}
            labels = np.unique(data.labels, return_inverse=True)[1].tolist()
            return trained(
                write(folder / "penn.pkl", names, clips, labels, splits), folder, "split"
            )
        for own, clip, size in zip(names, clips, data.views, strict=True):
            write(folder / "poses" / own, clip, size)
        rows = zip(["file", *names], ["label", *data.labels], ["split", *sides], strict=True)
        (folder / "labels.csv").write_text("\n".join(map(",".join, rows)))
        return trained(folder / "poses", folder, "split", "--labels", folder / "labels.csv")


def run():
    data, random = penn_action(), np.random.default_rng(0)
    alone = [clip[:, None] for clip in data.clips]
    for write in (*pose_files.WRITERS, pose_files.pyskl):
        yield {"format": write.__name__, **through(write, alone, data)}
    hidden = [partly_hidden(clip, random) for clip in alone]
    yield {"format": "openpose, a tenth hidden", **through(pose_files.openpose, hidden, data)}
    others = random.permutation(len(alone))
    pairs = [
        with_still_bystander(c, data.clips[o], random)
        for c, o in zip(data.clips, others, strict=True)
    ]
    yield {"format": "openpose, with a bystander", **through(pose_files.openpose, pairs, data)}

    sample = external("HARRAY_NTU", "the NTU sample's folder")
    missing = "--exclude", external("HARRAY_NTU_MISSING", "the list of missing skeletons")
    with scratch() as name:
        files = sorted(sample.rglob("*.skeleton"))
        clips, names = [read_ntu(file).joints for file in files], [file.stem for file in files]
        labels = [int(own[-3:]) - 1 for own in names]
        pickled = pose_files.pyskl(Path(name, "ntu.pkl"), names, clips, labels, {})
        for kind, source in (("text", sample), ("PYSKL", pickled)):
            yield {
                "format": f"NTU as {kind}",
                **trained(source, Path(name, kind), "xsub", *missing),
            }
