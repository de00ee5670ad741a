"""`best`'s sequence: codebooks from a sample, features for every clip, and ridge regression."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.skeleton.best.encoder import Encoder, sample_of
from harray.skeleton.best.model import BestModel
from harray.skeleton.best.packing import packed, unpacked
from harray.skeleton.best.people import actors
from harray.skeleton.best.ridge import Clips, fit_ridge, validate_ridge
from harray.skeleton.learning.calibration import fit_gain
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.learning.scoring import Fit, Scored
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import ClipBatch, Workspace


def train_best(
    workspace: Workspace, examples: Examples, split: Split, settings: Settings, seed: int
) -> Fit[BestModel]:
    training = _Training(workspace, examples, split, settings, seed)
    found = workspace.kept(training.name)
    if "gain" not in found:
        found = training.prepare(found)
        (solution,) = workspace.run(training.solve, [settings.c], "Linear classifier", wide=True)
        workspace.keep(training.name, found := found | solution)
    model = BestModel.from_arrays(found, examples.layout)
    held, tested = (Scored(**under(side, found)) for side in ("held", "tested"))
    return Fit(model, float(found["gain"][0]), held, tested, found["key_poses"])


def validate_best(
    workspace: Workspace, examples: Examples, split: Split, settings: Sequence[Settings], seed: int
) -> list[float]:
    """The accuracy on held-out training clips of settings that differ only in C, and so share
    their features. The test side is never read."""
    training = _Training(workspace, examples, split, settings[0], seed)
    training.prepare({})
    held = validate_ridge(training.clips(), [each.c for each in settings])
    return [float((scores.argmax(axis=1) == columns).mean()) for scores, columns, _ in held]


class _Training:
    def __init__(
        self, workspace: Workspace, examples: Examples, split: Split, settings: Settings, seed: int
    ) -> None:
        self._workspace, self._examples, self._split = workspace, examples, split
        self._settings, self._seed = settings, seed
        self.name = f"{split.name}-{digest(settings.cell())}"
        self._width = 0  # of the features, once they are prepared

    def prepare(self, found: Arrays) -> Arrays:
        """Fit the codebooks unless `found` has them, and make both sides' features ready."""
        if not found:
            (found,) = self._workspace.run(self._fit_codebooks, [self._settings], "Codebooks")
            self._workspace.keep(self.name, found)
        encoder = Encoder.from_arrays(under("encoder", found), self._examples.layout)
        self._width = sum(encoder.features().values())
        sides = {f"{self.name}-train": self._split.train, f"{self.name}-test": self._split.test}
        self._workspace.extract(partial(_features, encoder, sides), sides, "Features")
        return found

    def _fit_codebooks(self, settings: Settings) -> Arrays:
        wanted = np.zeros_like(self._split.train)
        trained = np.flatnonzero(self._split.train)
        wanted[trained[sample_of(len(trained), self._seed)]] = True
        sample = actors(self._workspace.clips.in_order(wanted))
        assert isinstance(settings.k, int)
        encoder = Encoder.fit(
            sample, self._examples.layout, settings.k, settings.levels, self._seed
        )
        return prefixed("encoder", encoder.arrays()) | {"key_poses": encoder.key_poses(sample)}

    def clips(self) -> Clips:
        """The training clips in their own order, however they were sharded."""
        examples, train = self._examples, self._split.train
        places, features = np.cumsum(train) - 1, np.empty((train.sum(), self._width), np.int16)
        for part in self._workspace.features(f"{self.name}-train", train):
            features[places[part["indexes"]]] = part["features"]
        columns, folds = examples.columns(self._split), examples.folds(self._split, self._seed)
        weights = np.ones(len(train)) if examples.weights is None else examples.weights
        return Clips(features, columns[train], folds[train], weights[train])

    def solve(self, c: float) -> Arrays:
        linear, held = fit_ridge(self.clips(), c)
        held_indexes = np.flatnonzero(self._split.train)[held.rows]
        parts = [Scored(held.scores[:0], np.zeros(0, int))] + [
            Scored(linear.scores(unpacked(part["features"])), part["indexes"])
            for part in self._workspace.features(f"{self.name}-test", self._split.test)
        ]
        tested = Scored(*map(np.concatenate, zip(*parts, strict=True)))
        return (
            linear._asdict()
            | prefixed("held", Scored(held.scores, held_indexes)._asdict())
            | prefixed("tested", tested._asdict())
            | {"gain": np.array([fit_gain(held)])}
        )


def _features(
    encoder: Encoder, sides: Mapping[str, np.ndarray], batch: ClipBatch, names: Sequence[str]
) -> dict[str, Arrays]:
    found = {}
    for name in names:
        rows = np.flatnonzero(sides[name][batch.indexes])
        features = encoder.encode(actors([batch.clips[row] for row in rows]))
        found[name] = {"indexes": batch.indexes[rows], "features": packed(features)}
    return found
