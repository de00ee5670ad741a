"""Histograms of key poses over a temporal pyramid, as sparse rows."""

from typing import NamedTuple

import numpy as np

from harray.runtime.compiled.kernels import kernel


class SparseRows(NamedTuple):
    """The three arrays of a CSR matrix, with each row's columns in order."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray


def pyramid_width(vocabulary: int, levels: int) -> int:
    return vocabulary * (2**levels - 1)


def pyramids(words: np.ndarray, lengths: np.ndarray, vocabulary: int, levels: int) -> SparseRows:
    """A row for each clip, from its `lengths[i]` consecutive `words`.

    Level l has 2^(l-1) segments, frame t of T is in segment floor(t 2^(l-1) / T), and every
    count is divided by T. Columns run by level, then segment, then word.
    """
    if lengths.sum() != len(words) or (
        len(words) and not 0 <= words.min() <= words.max() < vocabulary
    ):
        raise ValueError("the words do not fit the lengths or the vocabulary")
    return SparseRows(*_count(words.astype(np.int64), lengths.astype(np.int64), vocabulary, levels))


@kernel()
def _count(
    words: np.ndarray, lengths: np.ndarray, vocabulary: int, levels: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values, columns = np.empty(levels * len(words)), np.empty(levels * len(words), np.int32)
    starts, counts = np.zeros(len(lengths) + 1, np.int64), np.zeros(vocabulary, np.int64)
    first = used = 0
    for clip, length in enumerate(lengths):
        own = words[first : first + length]
        first += length
        distinct = np.empty(length, np.int64)
        found = 0
        for word in own:  # an insertion sort: a clip visits few key poses
            if not counts[word]:
                counts[word], at = 1, found
                while at and distinct[at - 1] > word:
                    distinct[at] = distinct[at - 1]
                    at -= 1
                distinct[at] = word
                found += 1
        for word in distinct[:found]:
            counts[word] = 0
        for level in range(levels):
            segments, frame = 1 << level, 0
            while frame < length:
                segment = frame * segments // length
                while frame * segments < (segment + 1) * length:
                    counts[own[frame]] += 1
                    frame += 1
                for word in distinct[:found]:
                    if counts[word]:
                        values[used] = counts[word] / length
                        columns[used] = (segments - 1 + segment) * vocabulary + word
                        counts[word] = 0
                        used += 1
        starts[clip + 1] = used
    return values[:used].copy(), columns[:used].copy(), starts
