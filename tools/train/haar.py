"""Haar features, and the search for the one that best splits weighted faces from non-faces."""

import numpy as np
from numba import njit

from camop.core.geometry import Array
from camop.vision.cascade.scan import BINS, WINDOW

SIDE = WINDOW + 1
DRAWN, GENERATIONS, PARENTS, CHILDREN = 2500, 4, 24, 24
SPREAD = 2.6  # deviations each way that the bins cover
SMALLEST = 4  # pixels; a smaller rectangle learns noise


def integrals(patches: Array) -> Array:
    """A row for each patch: its integral image, over its standard deviation."""
    patches = patches.astype(np.float32)
    patches = (patches - patches.mean((1, 2), keepdims=True)) / patches.std((1, 2), keepdims=True).clip(1)
    return np.pad(patches.cumsum(1).cumsum(2), ((0, 0), (1, 0), (1, 0))).reshape(len(patches), SIDE * SIDE)


def areas(features: Array) -> Array:
    return np.asarray((features[..., 2:] - features[..., :2]).prod(-1))


def values(feature: Array, rows: Array, among: Array) -> Array:
    corners = rows[among[:, None], _corners(feature[None]).ravel()].reshape(-1, 2, 4)
    return np.asarray(corners @ np.array([1, 1, -1, -1], np.float32) @ ((1, -1) / areas(feature)))


def best_feature(rows: Array, faces: int, chance: np.random.Generator) -> Array:
    """Of many drawn at random, the best few are varied again and again. The first `faces` rows are faces."""
    columns, features = np.ascontiguousarray(rows.T), _possible(_drawn(4 * DRAWN, chance))[:DRAWN]
    for _ in range(GENERATIONS + 1):
        losses = _losses(columns, faces, _corners(features), (1 / areas(features)).astype(np.float32))
        parents = features[np.argsort(losses)[:PARENTS]]
        children = parents.repeat(2 * CHILDREN, axis=0)
        children += chance.integers(-1, 2, children.shape) * (chance.random(children.shape) < 0.3)
        features = np.unique(np.concatenate([parents, _possible(children)[::2]]), axis=0)
    return np.asarray(parents[0])


def _drawn(count: int, chance: np.random.Generator) -> Array:
    """Edges, lines and centre-surrounds; and two rectangles apart, such as an eye and a cheek."""
    corner, size = (
        chance.integers(0, WINDOW, (count, 2)),
        np.exp(chance.uniform(0, 2.5, (count, 2))).astype(int),
    )
    first, kind = np.hstack([corner, corner + size]), chance.integers(0, 4, (count, 1))
    along = size * np.eye(2, dtype=int)[chance.integers(0, 2, count)]
    apart = chance.integers(-8, 9, (count, 2))
    changes = [(along, along), (-along, along), (-size // 2, -(-size // 2)), (apart, apart)]
    return np.stack([first, first + np.choose(kind, [np.hstack(change) for change in changes])], axis=1)


def _possible(features: Array) -> Array:
    inside = ((features >= 0) & (features <= WINDOW)).all((1, 2)) & (
        features[..., 2:] > features[..., :2]
    ).all((1, 2))
    distinct = (features[:, 0] != features[:, 1]).any(1)
    return np.asarray(features[inside & distinct & (areas(features) >= SMALLEST).all(1)])


def _corners(features: Array) -> Array:
    left, top, right, bottom = np.moveaxis(features, 2, 0)
    return np.stack([top * SIDE + left, bottom * SIDE + right, top * SIDE + right, bottom * SIDE + left], 2)


@njit(cache=True, nogil=True, fastmath=True)
def _losses(columns: Array, faces: int, corners: Array, shares: Array) -> Array:
    """Real AdaBoost's Z: the overlap of the two classes' histograms."""
    count = columns.shape[1]
    losses, value, bins = np.empty(len(corners)), np.empty(count, np.float32), np.empty(count, np.uint8)
    for feature in range(len(corners)):
        (a, b, c, d), (e, f, g, h) = corners[feature, 0], corners[feature, 1]
        (first, second), total, squares = shares[feature], np.float32(0), np.float32(0)
        for i in range(count):
            one = columns[a, i] + columns[b, i] - columns[c, i] - columns[d, i]
            value[i] = first * one - second * (columns[e, i] + columns[f, i] - columns[g, i] - columns[h, i])
            total, squares = total + value[i], squares + value[i] * value[i]
        mean = np.float32(total / count)
        gain = np.float32(BINS / 2 / SPREAD / np.sqrt(max(squares / count - mean * mean, 1e-6)))
        for i in range(count):
            bins[i] = np.int32(
                min(max((value[i] - mean) * gain + np.float32(BINS / 2), np.float32(0)), np.float32(BINS - 1))
            )
        counts = np.ones((2, BINS), np.int32)
        for i in range(faces):
            counts[0, bins[i]] += 1
            counts[1, bins[faces + i]] += 1
        losses[feature] = np.sqrt(counts[0] * counts[1].astype(np.float64)).sum()
    return losses
