"""The paper's equations, slowly and word for word, as an independent reference."""

import itertools
import math

import numpy as np


def read(path):
    """A list of frames, each a list of (body id, joints)."""
    lines = iter(path.read_text().splitlines())
    frames = []
    for _ in range(int(next(lines))):
        frames.append([])
        for _ in range(int(next(lines))):
            body_id = int(next(lines).split()[0])
            joints = [[float(w) for w in next(lines).split()[:3]] for _ in range(int(next(lines)))]
            frames[-1].append((body_id, np.array(joints, np.float32).astype(np.float64)))
    return frames


def postures(frames, people):
    def quiet(joints):
        return np.std(joints[:, 0]) <= 0.8 * np.std(joints[:, 1])

    kept = [[body for body in frame if quiet(body[1])] for frame in frames]
    kept = [frame[:people] for frame in (kept if any(kept) else frames) if frame]
    tracks = {}
    for body_id, joints in itertools.chain(*kept):
        tracks.setdefault(body_id, []).append(joints)
    motion = {
        body_id: sum(np.linalg.norm(b - a, axis=1).sum() for a, b in itertools.pairwise(track))
        for body_id, track in tracks.items()
    }
    vectors = []
    for frame in kept:
        bodies = [joints for _, joints in sorted(frame, key=lambda body: -motion[body[0]])]
        x = bodies[0][4] - bodies[0][8]
        x /= np.linalg.norm(x)
        y = bodies[0][1] - bodies[0][0]
        y -= (y @ x) * x
        y /= np.linalg.norm(y)
        bodies = [joints @ np.array([x, y, np.cross(x, y)]).T for joints in bodies]
        centre = sum(bodies[0]) / 25  # equation 1
        size = sum(np.linalg.norm(joint - centre) for joint in bodies[0]) / 25  # 2
        differences = [(joint - centre) / size for body in bodies for joint in body]  # 3
        vectors.append(np.concatenate([*differences, np.zeros(75 * (2 - len(bodies)))]))  # 4
    return np.array(vectors)


def nearest(vectors, centres):
    return [int(np.argmin(((centres.astype(np.float64) - v) ** 2).sum(axis=1))) for v in vectors]


def pyramid(words, vocabulary, levels):
    histograms = []
    for level in range(1, levels + 1):
        counts = np.zeros((2 ** (level - 1), vocabulary))
        for frame, word in enumerate(words):
            counts[math.floor(frame * 2 ** (level - 1) / len(words)), word] += 1
        histograms.append(counts.ravel() / len(words))
    return np.concatenate(histograms)
