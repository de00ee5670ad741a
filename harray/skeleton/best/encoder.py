"""`best`'s features: a clip's people through every part's codebooks, as one vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harray.runtime.compiled.threads import map_on_blas_threads
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.skeleton.best import streams
from harray.skeleton.best.codebooks import PartCodebooks
from harray.skeleton.best.people import Actors
from harray.skeleton.best.view import mirrored, spine_direction, upright
from harray.skeleton.layouts.layout import Layout

SAMPLE_CLIPS = 1000  # the codebooks are small, and more clips do not move them
BATCH = 16  # clips at a time, which keeps the arrays in the cache
# A mirror image counts for less than the clip, so a left-hander's wave resembles a
# right-hander's, and yet "left arm up" can still be told from "right arm up".
_MIRROR_WEIGHT = 0.6
_BETWEEN_WEIGHT = 1.5
_FEWEST_PAIRS = 3


def sample_of(count: int, seed: int) -> np.ndarray:
    """Which of `count` training clips the codebooks are fitted on."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:SAMPLE_CLIPS])


@dataclass(frozen=True)
class Encoder:
    layout: Layout
    levels: int
    vertical: np.ndarray  # (3,): the training clips' mean spine, so any sensor's axes will do
    own: list[PartCodebooks]
    between: list[PartCodebooks]  # empty if the training clips show no two people

    @staticmethod
    def fit(sample: Actors, layout: Layout, k: int, levels: int, seed: int) -> Encoder:
        random = np.random.default_rng(seed)
        vertical = spine_direction(sample.joints[:, 0], layout).mean(axis=0)
        pairs = sample.joints[sample.together.mean(axis=1) > 0.5]
        everyone = np.concatenate([sample.joints[:, :1], pairs[:, 1:]])
        groups: list[Any] = [*layout.parts.values(), range(everyone.shape[3])]
        own = [
            PartCodebooks.fit(stream, groups, k, random)
            for stream in streams.own_streams(_both_ways(everyone, layout, vertical)[:, 0], layout)
        ]
        between = []
        if len(pairs) >= _FEWEST_PAIRS:
            both_roles = _both_ways(np.concatenate([pairs, pairs[:, ::-1]]), layout, vertical)
            for stream in streams.between_streams(both_roles, layout):
                between.append(PartCodebooks.fit(stream, [range(len(stream[0]))], k, random))
        return Encoder(layout, levels, vertical, own, between)

    def encode(self, actors: Actors) -> np.ndarray:
        """(clips, features) float32."""
        starts = range(0, len(actors.joints), BATCH)
        batches = [actors.rows(slice(start, start + BATCH)) for start in starts]
        return np.concatenate([*map_on_blas_threads(self._encode, batches)])

    def _encode(self, actors: Actors) -> np.ndarray:
        clips, presence = len(actors.joints), actors.together.mean(axis=1, keepdims=True)
        paired = np.flatnonzero(presence if self.between else [])
        # Each of two people comes first in turn, so it matters little who is the main actor.
        views = np.concatenate([actors.joints, actors.joints[paired, ::-1]])
        alone = _both_ways(views[:, :1], self.layout, self.vertical)[:, 0]
        own = self._pooled(self.own, streams.own_streams(alone, self.layout))
        share = presence[paired]
        own[paired] = (own[paired] + share * own[clips:]) / (1 + share)
        between = np.zeros(
            (clips, own.shape[1] // self._own_blocks * len(self.between)), np.float32
        )
        if len(paired):
            rows = np.concatenate([paired, clips + np.arange(len(paired))])
            pairs = _both_ways(views[rows], self.layout, self.vertical)
            found = self._pooled(self.between, streams.between_streams(pairs, self.layout))
            first, second = np.split(found, 2)
            between[paired] = (
                _BETWEEN_WEIGHT * presence[paired] * (first + share * second) / (1 + share)
            )
        return np.concatenate([own[:clips], between], axis=1) / np.float32(self._own_blocks**0.5)

    @property
    def _own_blocks(self) -> int:
        return sum(len(codebooks.centres) for codebooks in self.own)

    def _pooled(self, codebooks: list[PartCodebooks], measured: list[streams.Stream]) -> np.ndarray:
        encoded = [c.encode(s, self.levels) for c, s in zip(codebooks, measured, strict=True)]
        seen, mirror = np.split(np.concatenate(encoded, axis=1), 2)
        return (seen + _MIRROR_WEIGHT * mirror) / (1 + _MIRROR_WEIGHT)

    def features(self) -> dict[str, int]:
        """The name and the width of each block of features, in order."""
        parts = [*self.layout.parts, "whole body"]
        groups = [
            *zip(self.own, streams.OWN_STREAMS, [parts] * len(self.own), strict=True),
            *zip(self.between, streams.BETWEEN_STREAMS, [["two people"]] * 3, strict=False),
        ]
        return {
            f"{stream} of {part}: {block}": width
            for codebooks, stream, names in groups
            for part in names
            for block, width in codebooks.blocks(self.levels).items()
        }

    def key_poses(self, sample: Actors) -> np.ndarray:
        """(K, joints, 3): the mean body of the steps at each of the whole body's key poses."""
        person = upright(sample.joints[:, :1], self.layout, self.vertical)[:, 0]
        _, shares = self.own[0].assign(streams.own_streams(person, self.layout)[0])
        weights = shares[-1].reshape(shares.shape[1], -1)
        bodies = person.reshape(-1, *person.shape[2:])
        return np.tensordot(weights / weights.sum(axis=1, keepdims=True), bodies, 1)

    def arrays(self) -> Arrays:
        arrays = {"vertical": self.vertical, "levels": np.array([self.levels])}
        for name, several in (("own", self.own), ("between", self.between)):
            for index, codebooks in enumerate(several):
                arrays |= prefixed(f"{name}{index}", codebooks.arrays())
        return arrays

    @staticmethod
    def from_arrays(arrays: Arrays, layout: Layout) -> Encoder:
        def several(name: str) -> list[PartCodebooks]:
            found: list[PartCodebooks] = []
            while stored := under(f"{name}{len(found)}", arrays):
                found.append(PartCodebooks(**stored))
            return found

        levels = int(arrays["levels"][0])
        return Encoder(layout, levels, arrays["vertical"], several("own"), several("between"))


def _both_ways(people: np.ndarray, layout: Layout, vertical: np.ndarray) -> np.ndarray:
    """The clips upright, and after them their mirror images."""
    turned = upright(people, layout, vertical)
    return np.concatenate([turned, mirrored(turned, layout)])
