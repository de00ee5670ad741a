"""`best`'s sequence: codebooks from a sample, features for every clip, and ridge regression."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.skeleton.best.encoder import Encoder, sample_of
from harray.skeleton.best.model import BestModel
from harray.skeleton.best.people import actors
from harray.skeleton.best.ridge import Batch, fit_ridge, validate_ridge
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
    held = validate_ridge(training.batches([]), *training.size, [each.c for each in settings])
    return [float((scores.argmax(axis=1) == columns).mean()) for scores, columns, _ in held]


class _Training:
    def __init__(
        self, workspace: Workspace, examples: Examples, split: Split, settings: Settings, seed: int
    ) -> None:
        self._workspace, self._examples, self._split = workspace, examples, split
        self._settings, self._seed = settings, seed
        self.name = f"{split.name}-{digest(settings.cell())}"
        self.size = int(split.train.sum()), len(examples.trained(split))  # clips and classes

    def prepare(self, found: Arrays) -> Arrays:
        """Fit the codebooks unless `found` has them, and make both sides' features ready."""
        if not found:
            (found,) = self._workspace.run(self._fit_codebooks, [self._settings], "Codebooks")
            self._workspace.keep(self.name, found)
        encoder = Encoder.from_arrays(under("encoder", found), self._examples.layout)
        sides = {f"{self.name}-train": self._split.train, f"{self.name}-test": self._split.test}
        self._workspace.extract(partial(_features, encoder, sides), sides, "Features")
        return found

    def _fit_codebooks(self, settings: Settings) -> Arrays:
        wanted = np.zeros_like(self._split.train)
        wanted[np.flatnonzero(self._split.train)[sample_of(self.size[0], self._seed)]] = True
        sample = actors(self._workspace.clips.in_order(wanted))
        assert isinstance(settings.k, int)
        encoder = Encoder.fit(
            sample, self._examples.layout, settings.k, settings.levels, self._seed
        )
        return prefixed("encoder", encoder.arrays()) | {"key_poses": encoder.key_poses(sample)}

    def batches(self, order: list[int]) -> Iterator[Batch]:
        """`order` is given the index of each clip as it comes."""
        examples, split = self._examples, self._split
        columns, folds = examples.columns(split), examples.folds(split, self._seed)
        weights = np.ones(len(columns)) if examples.weights is None else examples.weights
        for part in self._workspace.features(f"{self.name}-train", split.train):
            order += (indexes := part["indexes"]).tolist()
            yield Batch(part["features"], columns[indexes], folds[indexes], weights[indexes])

    def solve(self, c: float) -> Arrays:
        order: list[int] = []
        linear, held = fit_ridge(self.batches(order), *self.size, c)
        parts = [Scored(held.scores[:0], np.zeros(0, int))] + [
            Scored(linear.scores(part["features"].astype(np.float32)), part["indexes"])
            for part in self._workspace.features(f"{self.name}-test", self._split.test)
        ]
        tested = Scored(*map(np.concatenate, zip(*parts, strict=True)))
        return (
            linear._asdict()
            | prefixed("held", Scored(held.scores, np.array(order)[held.rows])._asdict())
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
        # Half the bytes to store, and the rounding is far below what the classifier can tell.
        found[name] = {"indexes": batch.indexes[rows], "features": features.astype(np.float16)}
    return found
