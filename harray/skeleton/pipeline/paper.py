"""The paper's method in stages: k-means as Ray tasks, then postures and words on Ray Data.

Both stages work out the postures that they need, which is quicker than storing them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from harray.runtime.cluster.stages import map_shards, map_tasks
from harray.runtime.runs.run import Run, Shelf
from harray.runtime.storage.locations import Location, digest
from harray.runtime.storage.model_file import Arrays
from harray.runtime.storage.scratch import keep_arrays, read_arrays, write_arrays
from harray.skeleton.clip import Clip
from harray.skeleton.datasets.ntu_classes import class_name, people_in
from harray.skeleton.datasets.ntu_protocols import Split, action_of
from harray.skeleton.datasets.store import Shard
from harray.skeleton.formats.ntu import JOINTS
from harray.skeleton.layout import KINECT2
from harray.skeleton.learning.scoring import score
from harray.skeleton.learning.settings import Settings
from harray.skeleton.paper.codebook import ClassPostures
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures
from harray.skeleton.paper.pyramid import pyramid_width, pyramids
from harray.skeleton.paper.svm import as_matrix, fit_svm

WIDTH = 6 * JOINTS
REHEARSAL = "rehearsal"  # the split that `train` calibrates on
_TRAINS, _TESTS = 1, 2


@dataclass(frozen=True)
class Book:
    """One codebook: a split's training clips, and a K for each class. All L share it."""

    split: str
    ks: tuple[int, ...]

    @property
    def key(self) -> str:
        return f"{self.split}-{digest(self.ks)}"


@dataclass(frozen=True)
class _Piece:
    """A shard with the side that each of its clips takes in each split, which is all that a
    worker is told of the splits."""

    shard: Shard
    sides: dict[str, np.ndarray]
    work: Shelf

    def file(self, stage: str) -> Location:
        return self.shard.stage_file(self.work, stage)


class PaperStages:
    def __init__(self, shards: Sequence[Shard], splits: Sequence[Split], run: Run, seed: int):
        self._run, self._seed = run, seed
        self._actions = {split.name: split.actions for split in splits}
        pieces = (
            _Piece(shard, {s.name: _sides(shard, s) for s in splits}, run.work) for shard in shards
        )
        self._pieces = [piece for piece in pieces if any(map(np.any, piece.sides.values()))]
        self._holding: dict[int, list[_Piece]] = {}
        for piece in self._pieces:
            for action in set(map(action_of, piece.shard.names)):
                self._holding.setdefault(action, []).append(piece)

    def book(self, split: str, settings: Settings) -> Book:
        return Book(split, settings.class_ks(len(self._actions[split])))

    def prepare(self, books: Sequence[Book]) -> None:
        """Leave every clip's words under each of `books` in the run's folder."""
        books = list(dict.fromkeys(books))
        self.cluster(books)
        with self._run.timed("nearest key pose"):
            key_poses = {book: KeyPoses(centres) for book, centres in self.centres(books).items()}
            work = partial(_store_words, key_poses)
            sizes = [len(piece.shard.names) for piece in self._pieces]
            map_shards(work, self._pieces, "Nearest key poses", sizes)

    def cluster(self, books: Sequence[Book]) -> None:
        """Leave the key poses of `books` in the run's folder."""
        with self._run.timed("k-means"):
            actions = sorted({action for book in books for action in self._actions[book.split]})
            # Two-person classes take twice as long, so they go first.
            jobs = [self._class_job(a, books) for a in sorted(actions, key=people_in, reverse=True)]
            map_tasks(partial(_store_key_poses, self._seed), jobs, "k-means by class")

    def has_centres(self, book: Book) -> bool:
        files = [self._class_file(action) for action in self._actions[book.split]]
        return all(file.exists() and book.key in read_arrays(file) for file in files)

    def _class_file(self, action: int) -> Location:
        return self._run.fitted / f"A{action:03}"

    def _class_job(self, action: int, books: Sequence[Book]) -> _ClassJob:
        wanted = {}
        for book in books:
            if action in (actions := self._actions[book.split]):
                index = actions.index(action)
                wanted[book.key] = (book.split, index, book.ks[index])
        return _ClassJob(action, wanted, self._holding[action], self._class_file(action))

    def centres(self, books: Sequence[Book]) -> dict[Book, np.ndarray]:
        actions = {action for book in books for action in self._actions[book.split]}
        found = {action: read_arrays(self._class_file(action)) for action in actions}
        return {
            book: np.concatenate([found[action][book.key] for action in self._actions[book.split]])
            for book in books
        }

    def fit(self, split: str, settings: Settings) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """The SVM's weights, and its scores for the test clips with their actions."""
        book, actions = self.book(split, settings), self._actions[split]
        clips: dict[int, dict[str, np.ndarray]] = {_TRAINS: {}, _TESTS: {}}
        for piece in self._pieces:
            if used := np.flatnonzero(piece.sides[split]).tolist():
                stored = read_arrays(piece.file(f"words-{book.key}"))
                vocabulary, sides = int(stored["vocabulary"][0]), piece.sides[split].tolist()
                ends = itertools.pairwise([0, *stored["lengths"].cumsum().tolist()])
                for row, (start, end) in zip(used, ends, strict=True):
                    clips[sides[row]][piece.shard.names[row]] = stored["words"][start:end]

        def examples(side: int) -> tuple[csr_matrix, list[int]]:
            names = sorted(clips[side])  # so that the sharding leaves no trace in the result
            words = [clips[side][name] for name in names]
            lengths = np.array([len(each) for each in words])
            joined = np.concatenate(words) if words else lengths
            rows = pyramids(joined, lengths, vocabulary, settings.levels)
            width = pyramid_width(vocabulary, settings.levels)
            return as_matrix(rows, width), [action_of(name) for name in names]

        features, truth = examples(_TRAINS)
        weights = fit_svm(features, np.searchsorted(actions, truth), settings.c, self._seed)
        features, truth = examples(_TESTS)
        return weights, features @ weights, truth

    def trial(self, cell: dict[str, Any]) -> dict[str, Any]:
        settings = Settings.of("paper", cell["k"], cell["levels"], cell["c"])
        _, scores, truth = self.fit(cell["protocol"], settings)
        return score(scores, self._actions[cell["protocol"]], truth)


def _sides(shard: Shard, split: Split) -> np.ndarray:
    sides = [
        _TRAINS * (name in split.train) + _TESTS * (name in split.test) for name in shard.names
    ]
    return np.array(sides, np.int8)


def _postures(name: str, clip: Clip, sides: Iterable[int]) -> dict[int, np.ndarray]:
    """For each of the `sides` that is not zero. In training, the label may leave a body out."""
    tested = postures(clip, KINECT2)
    crowded = people_in(action_of(name)) == 1 and tested.shape[1] == WIDTH
    return {
        side: postures(clip, KINECT2, people=1) if crowded and side == _TRAINS else tested
        for side in set(sides) - {0}
    }


@dataclass(frozen=True)
class _ClassJob:
    action: int
    wanted: dict[str, tuple[str, int, int]]  # a book's key -> its split, the class's index, K
    pieces: list[_Piece]
    file: Location


def _store_key_poses(seed: int, job: _ClassJob) -> None:
    def compute(keys: Sequence[str]) -> Arrays:
        clips: dict[str, dict[str, np.ndarray]] = {job.wanted[key][0]: {} for key in keys}
        for piece in job.pieces:
            for row, (name, clip) in enumerate(piece.shard.clips()):
                splits = [split for split in clips if piece.sides[split][row] == _TRAINS]
                if splits and action_of(name) == job.action:
                    own = _postures(name, clip, [_TRAINS])[_TRAINS]
                    for split in splits:
                        clips[split][name] = own
        found, points = {}, {}
        for key in keys:
            split, index, k = job.wanted[key]
            if split not in points:
                ordered = [clips[split][name] for name in sorted(clips[split])]
                label = f"A{job.action:03} ({class_name(job.action)})"
                points = {split: ClassPostures(ordered, WIDTH, index, label)}
            found[key] = points[split].key_poses(k, seed, split == REHEARSAL)
        return found

    keep_arrays(job.file, sorted(job.wanted), compute)


def _store_words(key_poses: dict[Book, KeyPoses], piece: _Piece) -> None:
    todo = [
        book
        for book in key_poses
        if piece.sides[book.split].any() and not piece.file(f"words-{book.key}").exists()
    ]
    clips = [
        _postures(name, clip, (sides[row] for sides in piece.sides.values()))
        for row, (name, clip) in enumerate(piece.shard.clips() if todo else ())
    ]
    batches: dict[str, PostureBatch] = {}
    for book in todo:
        if book.split not in batches:
            sides = zip(clips, piece.sides[book.split], strict=True)
            batches = {book.split: PostureBatch([clip[side] for clip, side in sides if side])}
        batch, vocabulary = batches[book.split], np.array([len(key_poses[book].centres)])
        words = {"words": batch.words(key_poses[book]), "lengths": batch.lengths}
        write_arrays(piece.file(f"words-{book.key}"), words | {"vocabulary": vocabulary})
