"""Slide the window over one picture, and decide about each place as early as Wald's test allows."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit

from camop.core.geometry import Array

WINDOW, BINS = 24, 16
FLAT = 3.0  # grey levels of deviation under which a window is blank
ACCEPTED = 1e3  # added to the sum of a window that is accepted early
BATCH, LAST_BIN = 1024, np.float32(BINS - 1)
Batch = tuple[Array, Array, Array]  # of windows: their places, one over their deviations, their running sums
Corners = tuple[np.uint32, np.uint32, np.uint32, np.uint32]


class Stages(NamedTuple):
    """One row for each weak classifier. Its Haar feature is one rectangle's mean less another's."""

    rectangles: Array  # 2 x (left, top, right, bottom)
    gains: Array  # from each rectangle's sum over the window's deviation to a bin; then the bin of zero
    votes: Array  # for each bin
    thresholds: Array  # on the running sum: reject below the first, accept above the second


class Scan(NamedTuple):
    hits: Array  # x, y and running sum
    windows: int
    votes: int  # weak classifiers evaluated


def scan(grey: Array, stages: Stages, promising: int) -> Scan:
    """Coarse to fine: every other place, then the neighbours of those that outlast `promising` stages."""
    sums, squares = cv2.integral2(grey, sdepth=cv2.CV_32S, sqdepth=cv2.CV_64F)
    hits, windows, votes = _scan(sums.ravel(), squares.ravel(), sums.shape[1], *stages, promising)
    return Scan(hits.reshape(-1, 3), windows, votes)


compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def _scan(
    sums: Array,
    squares: Array,
    stride: int,
    rectangles: Array,
    gains: Array,
    votes: Array,
    thresholds: Array,
    promising: int,
) -> tuple[Array, int, int]:
    """Windows go through each stage in batches, so that no branch hangs on a window's fate."""
    height, width, size = len(sums) // stride - WINDOW, stride - WINDOW, BATCH + stride
    batch = np.empty(size, np.uint32), np.empty(size, np.float32), np.empty(size, np.float32)
    places, scales, totals = batch
    wanted = np.zeros(len(sums) + stride, np.bool_)  # shifted by a row and a column, so that it has no edge
    rows = np.zeros(height + 2, np.bool_)
    hits, windows, evaluated = [0.0][:0], 0, 0
    whole = _corners(np.array([0, 0, WINDOW, WINDOW]), stride)
    for step in range(2, 1 - (promising > 0), -1):
        alive = 0
        for y in range(0, height, step):
            for x in range(0, width if step == 2 or rows[y + 1] else 0, step):
                at = np.uint32(y * stride + x)
                if step == 2 or (wanted[at + stride + 1] and (x | y) & 1):
                    mean = _sum(sums, at, whole) * (1 / WINDOW**2)
                    variance = np.float32(_sum(squares, at, whole) * (1 / WINDOW**2) - mean * mean)
                    places[alive], scales[alive] = at, variance
                    alive += 1
            if alive < BATCH and y + step < height:
                continue
            for i in range(alive):
                totals[i] = 0 if scales[i] > FLAT**2 else -ACCEPTED  # the first stage rejects a blank one
                scales[i] = np.float32(1) / np.sqrt(max(scales[i], np.float32(1)))
            windows += alive
            for stage in range(len(votes)):
                for i in range(alive if stage == promising and step == 2 else 0):
                    for row in range(3):
                        rows[places[i] // stride + row] = True
                        wanted[places[i] + row * stride : places[i] + row * stride + 3] = True
                evaluated += alive
                pair = _corners(rectangles[stage, 0], stride), _corners(rectangles[stage, 1], stride)
                alive = _vote(sums, batch, alive, pair, gains[stage], votes[stage], thresholds[stage, 0])
                if thresholds[stage, 1] < ACCEPTED:
                    alive = _accept(batch, alive, thresholds[stage, 1], ACCEPTED, stride, hits)
                if not alive:
                    break
            _accept(batch, alive, -ACCEPTED, 0.0, stride, hits)
            alive = 0
    return np.array(hits), windows, evaluated


@compiled
def _vote(
    sums: Array,
    batch: Batch,
    alive: int,
    pair: tuple[Corners, Corners],
    gains: Array,
    votes: Array,
    reject: float,
) -> int:
    """Adds one weak classifier's votes, and closes up the windows that are not rejected."""
    (places, scales, totals), (first, second, zero), kept = batch, gains, np.uint64(0)
    for i in range(alive):
        at = places[i]
        value = first * np.float32(_sum(sums, at, pair[0])) - second * np.float32(_sum(sums, at, pair[1]))
        totals[i] += votes[np.uint8(np.int32(min(max(value * scales[i] + zero, np.float32(0)), LAST_BIN)))]
    for i in range(alive):  # apart, or each window's loads would wait to learn where the last one went
        at, scale, total = places[i], scales[i], totals[i]
        places[kept], scales[kept], totals[kept] = at, scale, total
        kept += np.uint64(total >= reject)  # unsigned, so that numba checks no index for being negative
    return np.int64(kept)  # type: ignore[return-value]


@compiled
def _accept(batch: Batch, alive: int, least: float, bonus: float, stride: int, hits: list[float]) -> int:
    (places, scales, totals), kept = batch, 0
    for i in range(alive):
        if totals[i] > least:
            hits.extend([float(places[i] % stride), float(places[i] // stride), totals[i] + bonus])
        else:
            places[kept], scales[kept], totals[kept] = places[i], scales[i], totals[i]
            kept += 1
    return kept


@compiled
def _corners(rectangle: Array, stride: int) -> Corners:
    left, top, right, bottom = rectangle
    top, bottom = top * stride, bottom * stride
    return np.uint32(top + left), np.uint32(bottom + right), np.uint32(top + right), np.uint32(bottom + left)


@njit(inline="always")
def _sum(integral: Array, at: np.uint32, corners: Corners) -> Any:
    a, b, c, d = corners
    return integral[at + a] + integral[at + b] - integral[at + c] - integral[at + d]
