"""Both pipelines, small: skeletons on synthetic clips, soccer on the bundled real matches."""

import io
from functools import partial

import numpy as np

from harray import skeleton, soccer
from harray.results.analysis import Analysis
from harray.results.general import Demo
from harray.results.records import Result
from harray.results.situations import RatedMatch
from harray.results.skeleton import Detections
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.tasks import in_background
from harray.runtime.storage.folders import claim_folder, prepare_folder
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.synthetic import clip_names, synthetic_joints
from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES

_CLIPS, _RECORDED_CLIPS = 360, 720
_DETECTED_ACTIONS, _PAUSE_FRAMES = 4, 40


def demo(output: Where, *, seed: int = 0, address: str | None = None) -> Result[Demo]:
    folder = Location.of(output)
    with claim_folder(folder), connect(address):
        prepare_folder(folder, "a demo", {"seed": seed})
        data, matches = folder / "data", _copy_sample(folder / "matches")
        first = matches.frames(matches.files()[0])
        # On a first run most of the time goes on compiling, which takes one core at a time.
        detected = in_background(partial(_detect, folder, seed))
        rated = in_background(partial(_rate, first, folder))
        skeleton.synth(folder / "clips", _CLIPS, seed=seed)
        skeleton.ingest(folder / "clips", data)
        table = skeleton.sweep(data, folder / "table1", k=[4, 8], levels=[2, 3], seed=seed)
        model = skeleton.train(
            data, folder / "actions.model", protocol="xsub", seed=seed, overwrite=True
        )
        fosse = soccer.sweep(
            matches.folder, folder / "fosse", seeds=1, epochs=15, units=64, seed=seed
        )
        detections, (rating, analysis) = detected(), rated()
    record = Demo(
        folder=str(folder),
        skeleton_sweep=table.record,
        skeleton_model=model.record,
        skeleton_detections=detections,
        soccer_sweep=fosse.record,
        soccer_rating=rating,
        soccer_analysis=analysis,
    )
    return Result(record)


def _rate(match: Location, folder: Location) -> tuple[RatedMatch, Analysis]:
    rating = soccer.rate(match, html=folder / "replay.html", overwrite=True)
    return rating.record, soccer.analyze(match, folder / "analysis").record


def _detect(folder: Location, seed: int) -> Detections:
    """Each synthetic person does a few actions, with pauses. The last one's are to be found."""
    takes: dict[str, list[tuple[str, np.ndarray]]] = {}
    for name in clip_names(_RECORDED_CLIPS):
        if name.action <= _DETECTED_ACTIONS:
            take, _, action = str(name).partition("A")
            takes.setdefault(take, []).append((f"A{action}", synthetic_joints(name, seed)[:, 0]))
    *known, (unseen, _) = map(_recording, takes.values())
    detector = skeleton.ActionDetector(layout="kinect2", k=32, updates=150, random_state=seed)
    detector.fit(*zip(*known, strict=True)).save(folder / "detector.model")
    np.save(saved := io.BytesIO(), unseen)
    (folder / "recording.npy").write_bytes(saved.getvalue())
    files = folder / "detector.model", folder / "recording.npy"
    return skeleton.detect(*files, html=folder / "detections.html", overwrite=True).record


def _recording(
    clips: list[tuple[str, np.ndarray]],
) -> tuple[np.ndarray, list[tuple[int, int, str]]]:
    frames, spans = [clips[0][1][0]], []
    for label, clip in clips:
        frames += list(np.linspace(frames[-1], clip[0], _PAUSE_FRAMES))
        spans.append((len(frames), len(frames) + len(clip), label))
        frames += list(clip)
    return np.array(frames + frames[-1:] * _PAUSE_FRAMES), spans


def _copy_sample(target: Location) -> MatchStore:
    """Into the output, where every node of a cluster can read it."""
    with claim_folder(target):
        sample, copy = MatchStore.open(SAMPLE_MATCHES), MatchStore.create(target)
        for file in sample.files():
            copy.frames(file).write_bytes(sample.frames(file).read_bytes())
    return copy
