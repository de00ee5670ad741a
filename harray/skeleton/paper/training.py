"""The paper's sequence: key poses for each class, a word for each frame, pyramids, an SVM.

The first two steps each work out the postures that they need, which is quicker than storing them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays
from harray.skeleton.clips.clip import Clip
from harray.skeleton.learning.calibration import HeldOut, fit_gain
from harray.skeleton.learning.examples import HELD_OUT, Examples, Split
from harray.skeleton.learning.scoring import Fit, Scored
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import ClipBatch, Workspace
from harray.skeleton.paper.codebook import ClassPostures
from harray.skeleton.paper.model import PaperModel
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures
from harray.skeleton.paper.pyramid import pyramid_width, pyramids
from harray.skeleton.paper.svm import as_matrix, fit_svm, thinning


@dataclass(frozen=True)
class Book:
    """Names one codebook: a split's training clips, and a K for each class. All L share it."""

    split: str
    ks: tuple[int, ...]

    @property
    def key(self) -> str:
        return f"{self.split}-{digest(self.ks)}"


class Codebook(NamedTuple):
    split: Split
    key_poses: KeyPoses
    alone: np.ndarray  # (clips,) bool: the training clips of classes with one person


def train_paper(
    workspace: Workspace, examples: Examples, split: Split, settings: Settings, seed: int
) -> Fit[PaperModel]:
    # Key poses fit their own clips too well, so calibration needs a codebook without its clips.
    splits = [split, examples.held_out(split, seed)]
    training = PaperTraining(workspace, examples, splits, seed)
    books = [training.book(each.name, settings) for each in splits]
    key_poses = training.prepare(books)[books[0]].key_poses
    fit = partial(training.fit, settings=settings)
    (weights, tested), (_, held) = workspace.run(fit, [each.name for each in splits], "SVM")
    gain = fit_gain(HeldOut(held.scores, examples.columns(split)[held.indexes]))
    model = PaperModel(examples.layout, key_poses, weights)
    return Fit(model, gain, held, tested, key_poses.centres)


def validate_paper(
    workspace: Workspace, examples: Examples, split: Split, settings: Sequence[Settings], seed: int
) -> list[float]:
    """The accuracy of each on held-out training clips. The test side is never read."""
    inner = examples.held_out(split, seed)
    training = PaperTraining(workspace, examples, [inner], seed)
    training.prepare([training.book(inner.name, each) for each in settings])
    scored = (training.fit(inner.name, each)[1] for each in settings)
    trained = examples.trained(inner)
    taken = ((trained[s.scores.argmax(axis=1)], examples.classes[s.indexes]) for s in scored)
    return [float((found == truth).mean()) for found, truth in taken]


class PaperTraining:
    """The steps, for any number of splits and settings that share their work."""

    def __init__(
        self, workspace: Workspace, examples: Examples, splits: Sequence[Split], seed: int
    ) -> None:
        self._workspace, self._examples, self._seed = workspace, examples, seed
        self._splits = {split.name: split for split in splits}
        self._trained = {split.name: examples.trained(split).tolist() for split in splits}

    def book(self, split: str, settings: Settings) -> Book:
        return Book(split, settings.class_ks(len(self._trained[split])))

    def prepare(self, books: Sequence[Book]) -> dict[Book, Codebook]:
        """Make every clip's words under each of `books` ready."""
        codebooks = self.codebooks(books)
        named = {f"words-{book.key}": codebook for book, codebook in codebooks.items()}
        wanted = {name: each.split.train | each.split.test for name, each in named.items()}
        extract = partial(_words, self._examples, named)
        self._workspace.extract(extract, wanted, "Nearest key pose")
        return codebooks

    def codebooks(self, books: Sequence[Book]) -> dict[Book, Codebook]:
        books = list(dict.fromkeys(books))
        classes = sorted({each for book in books for each in self._trained[book.split]})
        found = {each: self._workspace.kept(_class_name(each)) for each in classes}
        todo = [each for each in classes if self._lacking(each, books, found[each])]
        # Classes of two people take twice as long, so they go first.
        todo.sort(key=lambda each: -self._examples.people.get(each, 1))
        clustered = self._workspace.run(partial(self._cluster, books), todo, "k-means")
        found |= dict(zip(todo, clustered, strict=True))
        codebooks = {}
        for book in books:
            split, trained = self._splits[book.split], self._trained[book.split]
            centres = np.concatenate([found[each][book.key] for each in trained])
            single = [each for each in trained if found[each][f"{book.split}-people"] == 1]
            alone = split.train & np.isin(self._examples.classes, single)
            codebooks[book] = Codebook(split, KeyPoses(centres), alone)
        return codebooks

    def _lacking(self, own: int, books: Sequence[Book], found: Arrays) -> list[Book]:
        return [b for b in books if own in self._trained[b.split] and b.key not in found]

    def _cluster(self, books: Sequence[Book], own: int) -> Arrays:
        """The key poses of the class `own` for each book."""
        examples, found = self._examples, self._workspace.kept(_class_name(own))
        books = self._lacking(own, books, found)
        trains = {b.split: self._splits[b.split].train & (examples.classes == own) for b in books}
        clips: dict[int, Clip] = {}
        for batch in self._workspace.clips.batches(np.any([*trains.values()], axis=0)):
            clips |= dict(zip(batch.indexes.tolist(), batch.clips, strict=True))
        seen = {index: _Postures(clip, examples) for index, clip in clips.items()}
        for split, mask in trains.items():
            members = [seen[index] for index in np.flatnonzero(mask).tolist()]
            # The class says how many people belong. If it cannot, most of its clips do.
            mostly_pairs = 2 * sum(member.is_pair for member in members) > len(members)
            people = examples.people.get(own, 2 if mostly_pairs else 1)
            column = self._trained[split].index(own)
            frames = [member.alone if people == 1 else member.all for member in members]
            points = ClassPostures(frames, 6 * examples.joints, column, repr(examples.labels[own]))
            found[f"{split}-people"] = np.array([people])
            for book in (book for book in books if book.split == split):
                make_do = split.startswith(HELD_OUT)
                found[book.key] = points.key_poses(book.ks[column], self._seed, make_do)
        self._workspace.keep(_class_name(own), found)
        return found

    def fit(self, split: str, settings: Settings, cores: int = 1) -> tuple[np.ndarray, Scored]:
        """The SVM's weights, and its scores for the test clips. `prepare` comes first."""
        sides, name = self._splits[split], f"words-{self.book(split, settings).key}"
        words: dict[int, np.ndarray] = {}
        for part in self._workspace.features(name, sides.train | sides.test):
            spans = pairwise([0, *part["lengths"].cumsum().tolist()])
            each = [part["words"][start:end] for start, end in spans]
            words |= dict(zip(part["indexes"].tolist(), each, strict=True))
            vocabulary = int(part["vocabulary"][0])

        def histograms(side: np.ndarray) -> csr_matrix:
            clips = [words[index] for index in np.flatnonzero(side).tolist()]
            lengths = np.array([len(clip) for clip in clips], np.int64)
            joined = np.concatenate(clips) if clips else lengths
            rows = pyramids(joined, lengths, vocabulary, settings.levels)
            return as_matrix(rows, pyramid_width(vocabulary, settings.levels))

        columns = self._examples.columns(sides)[sides.train]
        given = self._examples.weights
        costs = None if given is None else given[sides.train]
        thin = thinning(vocabulary, settings.levels)
        features = histograms(sides.train) @ thin
        weights = fit_svm(features, columns, settings.c, self._seed, costs, cores)
        weights = thin.astype(np.float32) @ weights
        return weights, Scored(histograms(sides.test) @ weights, np.flatnonzero(sides.test))


def _class_name(index: int) -> str:
    return f"class{index + 1:03}"


class _Postures:
    """A clip's postures with all its people, and with only the first."""

    def __init__(self, clip: Clip, examples: Examples) -> None:
        self._clip, self._layout = clip, examples.layout
        self.all = postures(clip, examples.layout)
        self.is_pair = self.all.shape[1] == 6 * examples.joints

    @property
    def alone(self) -> np.ndarray:
        return postures(self._clip, self._layout, people=1) if self.is_pair else self.all


def _words(
    examples: Examples, codebooks: Mapping[str, Codebook], batch: ClipBatch, names: Sequence[str]
) -> dict[str, Arrays]:
    seen = [_Postures(clip, examples) for clip in batch.clips]
    found, joined_for = {}, None
    for name in names:
        split, key_poses, alone = codebooks[name]
        if joined_for != split.name:  # a split's books follow each other
            rows = np.flatnonzero((split.train | split.test)[batch.indexes])
            indexes, joined_for = batch.indexes[rows], split.name
            pairs = zip(rows, alone[indexes], strict=True)
            joined = PostureBatch([seen[row].alone if one else seen[row].all for row, one in pairs])
        found[name] = {
            "indexes": indexes,
            "words": joined.words(key_poses),
            "lengths": joined.lengths,
            "vocabulary": np.array([len(key_poses.centres)]),
        }
    return found
