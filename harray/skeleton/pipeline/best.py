"""`best` in stages: actors and features on Ray Data, codebooks and the solver as Ray tasks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.runtime.cluster.nodes import widest_node
from harray.runtime.cluster.stages import map_shards, map_tasks
from harray.runtime.runs.run import Run, Shelf
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.runtime.storage.scratch import keep_arrays, read_arrays, write_arrays
from harray.skeleton.best.encoder import Encoder, sample_of
from harray.skeleton.best.people import Actors, actors
from harray.skeleton.best.ridge import Batch, fit_ridge, validate_ridge
from harray.skeleton.datasets.ntu_protocols import Split, action_of, subject_of
from harray.skeleton.datasets.store import Shard
from harray.skeleton.layout import KINECT2
from harray.skeleton.learning.calibration import FEWEST_GROUPS, assign_folds, fit_gain
from harray.skeleton.learning.scoring import score
from harray.skeleton.learning.settings import Settings
from harray.skeleton.models import BestModel, Linear


def training_folds(split: Split, seed: int) -> dict[str, int]:
    """The fold that holds out each training clip: subjects whole, if there are enough."""
    names = sorted(split.train)
    classes = np.searchsorted(split.actions, [action_of(name) for name in names])
    folds = assign_folds(classes, np.array([subject_of(name) for name in names]), seed)
    return dict(zip(names, folds.tolist(), strict=True))


def holds_out_subjects(split: Split) -> bool:
    return len({subject_of(name) for name in split.train}) >= FEWEST_GROUPS


def hold_out_notes(split: Split) -> list[str]:
    if holds_out_subjects(split):
        return []
    whose = f"{split.name}'s training clips" if split.test else "the clips"
    return [
        f"{whose} show fewer than {FEWEST_GROUPS} subjects, so clips were held out at random; "
        "figures from them do not hold for new people"
    ]


@dataclass(frozen=True)
class Fitted:
    model: BestModel
    gain: float
    key_poses: np.ndarray
    scored: dict[str, Any]  # on the test side, or on held-out subjects if there is none


def _store_actors(work: Shelf, shard: Shard) -> None:
    found = actors([clip for _, clip in shard.clips()])
    write_arrays(shard.stage_file(work, "actors"), found._asdict())


def _store_features(work: Shelf, stage: str, encoder: Encoder, shard: Shard) -> None:
    features = encoder.encode(Actors(**read_arrays(shard.stage_file(work, "actors"))))
    write_arrays(shard.stage_file(work, stage), {"features": features.astype(np.float16)})


class BestStages:
    def __init__(self, shards: Sequence[Shard], splits: Sequence[Split], run: Run, seed: int):
        self._splits = {split.name: split for split in splits}
        used = {name for split in splits for name in split.train | split.test}
        self._shards = [shard for shard in shards if not used.isdisjoint(shard.names)]
        self._run, self._seed = run, seed

    def _map(self, work: Any, stage: str, title: str) -> None:
        todo = [s for s in self._shards if not s.stage_file(self._run.work, stage).exists()]
        with self._run.timed(title.lower()):
            map_shards(work, todo, title, [len(shard.names) for shard in todo])

    def prepare(self) -> None:
        self._map(partial(_store_actors, self._run.work), "actors", "Actors")

    def _rows(self, stage: str, wanted: Any) -> Iterator[tuple[list[str], Arrays]]:
        """Shard by shard, the `wanted` clips' names and their rows of what `stage` stored."""
        for shard in self._shards:
            if rows := [row for row, name in enumerate(shard.names) if name in wanted]:
                stored = read_arrays(shard.stage_file(self._run.work, stage))
                yield [shard.names[row] for row in rows], {k: v[rows] for k, v in stored.items()}

    def _fit_encoder(self, names: Sequence[str], settings: Settings) -> tuple[Encoder, Actors]:
        chosen = {names[index] for index in sample_of(len(names), self._seed)}
        parts = list(self._rows("actors", chosen))
        order = np.argsort([name for found, _ in parts for name in found])
        sample = Actors(*(np.concatenate([p[f] for _, p in parts])[order] for f in Actors._fields))
        assert isinstance(settings.k, int)
        return Encoder.fit(sample, KINECT2, settings.k, settings.levels, self._seed), sample

    def _batch(
        self, split: Split, folds: dict[str, int], names: list[str], rows: np.ndarray
    ) -> Batch:
        classes = np.searchsorted(split.actions, [action_of(name) for name in names])
        return Batch(rows, classes, np.array([folds[name] for name in names]))

    def trial(self, cell: dict[str, Any]) -> dict[str, Any]:
        """Accuracy on held-out training subjects for each C. The test side is never read."""
        split = self._splits[cell["protocol"]]
        folds = training_folds(split, self._seed)
        encoder, _ = self._fit_encoder(list(folds), Settings.of("best", cell["k"], cell["levels"]))
        batches = (
            self._batch(split, folds, names, encoder.encode(Actors(**rows)).astype(np.float16))
            for names, rows in self._rows("actors", folds)
        )
        held = validate_ridge(batches, len(folds), len(split.actions), cell["c"])
        return {"accuracies": [float((s.argmax(axis=1) == truth).mean()) for s, truth in held]}

    def require_held_out(self) -> None:
        for split in self._splits.values():
            if max(training_folds(split, self._seed).values()) < 0:
                raise InputError(
                    f"{split.name} has too few training clips to hold any out; add more"
                )

    def fit(self, protocol: str, settings: Settings) -> Fitted:
        """Fit on the whole training side, and score the test side. The run keeps the result."""
        split, stage = self._splits[protocol], f"{protocol}-{digest(settings.cell())}"
        file = self._run.fitted / stage
        if not file.exists() or "gain" not in read_arrays(file):
            self.prepare()
            with self._run.timed("codebooks"):
                (arrays,) = map_tasks(
                    partial(self._keep_encoder, split, settings), [file], "Codebooks"
                )
            encoder = Encoder.from_arrays(under("encoder", arrays), KINECT2)
            self._map(partial(_store_features, self._run.work, stage, encoder), stage, "Features")
            with self._run.timed("linear classifier"):
                solve = partial(self._keep_solution, split, settings.c, stage)
                map_tasks(solve, [file], "Linear classifier", cpus=widest_node())
        arrays = read_arrays(file)
        scored = score(arrays["scores"], split.actions, arrays["truth"].tolist())
        model = BestModel.from_arrays(arrays, KINECT2)
        return Fitted(model, float(arrays["gain"][0]), arrays["key_poses"], scored)

    def _keep_encoder(self, split: Split, settings: Settings, file: Location) -> Arrays:
        def compute(_: Sequence[str]) -> Arrays:
            encoder, sample = self._fit_encoder(sorted(split.train), settings)
            return prefixed("encoder", encoder.arrays()) | {"key_poses": encoder.key_poses(sample)}

        return keep_arrays(file, ["key_poses"], compute)

    def _keep_solution(self, split: Split, c: float, stage: str, file: Location) -> None:
        def compute(_: Sequence[str]) -> Arrays:
            folds = training_folds(split, self._seed)
            batches = (
                self._batch(split, folds, names, rows["features"])
                for names, rows in self._rows(stage, folds)
            )
            linear, held = fit_ridge(batches, len(folds), len(split.actions), c)
            scores, truth = held.scores, np.array(split.actions)[held.classes]
            if split.test:
                scores, truth = self._test(split, stage, linear)
            gain = np.array([fit_gain(held)])
            return linear._asdict() | {"scores": scores, "truth": truth, "gain": gain}

        keep_arrays(file, ["gain"], compute)

    def _test(self, split: Split, stage: str, linear: Linear) -> tuple[np.ndarray, np.ndarray]:
        scores, truth = [], []
        for names, rows in self._rows(stage, split.test):
            scores.append(linear.scores(rows["features"].astype(np.float32)))
            truth += [action_of(name) for name in names]
        return np.concatenate(scores), np.array(truth)
