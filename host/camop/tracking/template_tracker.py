"""Follow a head and shoulders by their looks, while the face is hidden.

Two cues are added. A template, which adapts as the head turns, is exact but drifts. The person's
colours, against those around them, are rough but pull it back onto a shape like a head.
"""

from collections.abc import Sequence
from math import ceil

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import cut
from camop.vision.face import ASPECT

UNIT = 12  # pixels a face size
WIDTH, HEIGHT, CENTRE = 32, 32, (16, 13)  # the template, and the face's place in it
HEAD_RATE, BODY_RATE, COLOUR_RATE = 6.0, 2.0, 0.5  # how fast each adapts, per second
COLOUR_WEIGHT, STRAY_WEIGHT = 0.5, 0.05
LEAST_HEAD, LEAST_SHOWN = 0.8, 0.6  # shares that must be in sight
# The worst cost that counts: just after the face was there; to carry on; to be found again after a loss.
FRESH_COST, HELD_COST, LOST_COST = 0.85, 0.55, 0.35


def outline(canvas: Array, centre: tuple[float, float], unit: float, value: float) -> Array:
    """Paint a head and body around a face's centre."""
    x, y = centre
    body = np.array([(-0.3, 0.5), (-1.1, 1.2), (-1.2, 9), (1.2, 9), (1.1, 1.2), (0.3, 0.5)]) * unit + centre
    cv2.fillPoly(canvas, [np.rint(body).astype(np.int32)], value)
    return cv2.ellipse(canvas, ((x, y - 0.12 * unit), (1.1 * unit, 1.55 * unit), 0), value, -1)


SHAPE = outline(np.zeros((HEIGHT, WIDTH), np.float32), (CENTRE[0] - 0.5, CENTRE[1] - 0.5), UNIT, 1)
HEAD = (np.arange(HEIGHT) < CENTRE[1] + 0.6 * UNIT)[:, None]
FACE = SHAPE * HEAD
WEIGHT = (SHAPE * np.where(HEAD, 3, 1)).astype(np.float32)
RATES = np.where(HEAD, HEAD_RATE, BODY_RATE).astype(np.float32)[..., None]
CONTRAST = (WEIGHT / WEIGHT.sum() - (1 - SHAPE) / (1 - SHAPE).sum()).astype(np.float32)


class Shoulders:
    def __init__(self, image: Image, face: Box, others: Sequence[Box]) -> None:
        face = Box.around(face.centre, max(face.w, face.h / ASPECT), face.h)  # one in profile is narrow
        patch, self._known, _ = _window(image, face, 0, others)
        self._template = patch.astype(np.float32)
        self._colours = _histogram(patch, WEIGHT * self._known)
        self._upstaged = False  # hidden by someone while facing us: only the face can bring them back
        self._size = face.w, face.h
        self._known *= ~HEAD  # the head no longer looks like that, and is learnt afresh

    def find(
        self, image: Image, expected: Box, others: Sequence[Box], unplaced: float, elapsed: float
    ) -> Box | None:
        """Where the face would be, `unplaced` seconds after it was last placed. `others` are other faces."""
        expected = Box.around(expected.centre, *self._size)
        reach = ceil(UNIT * min(0.6 + 4 * unplaced, 4))
        patch, visible, region = _window(image, expected, reach, others)
        surroundings = visible * (1 - np.pad(SHAPE, reach))
        mismatch, shown = self._mismatch(patch.astype(np.float32), visible, surroundings)
        head_shows = _correlate(visible, FACE / FACE.sum()) >= LEAST_HEAD
        possible = head_shows & (shown >= LEAST_SHOWN)
        colour = self._standing_out(patch, visible, surroundings)
        stray = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) / reach
        cost = mismatch - COLOUR_WEIGHT * colour + STRAY_WEIGHT * stray**2
        best = np.unravel_index(np.where(possible, cost, np.inf).argmin(), cost.shape)
        row, column = map(int, best)
        # Someone passing in front would push the best place along before them.
        lost = unplaced > 1.5 * elapsed + 0.05 or not head_shows[reach, reach]
        head_known = (self._known * HEAD).any()
        self._upstaged |= not (head_known or head_shows[reach, reach])
        worst = LOST_COST if lost else HELD_COST if head_known else FRESH_COST
        if self._upstaged or not possible[best] or cost[best] > worst or colour[best] < 0:
            return None
        x = region.x + (CENTRE[0] + column + _peak(cost[row], column)) * region.w / patch.shape[1]
        y = region.y + (CENTRE[1] + row + _peak(cost[:, column], row)) * region.h / patch.shape[0]
        found = Box.around((x, y), *self._size)
        if any(found.iou(other) > 0.4 for other in others):
            return None
        self._adapt(image, found, others, elapsed)
        return found

    def _mismatch(self, patch: Array, visible: Array, surroundings: Array) -> tuple[Array, Array]:
        """At each shift: the difference (a blank wall gives 1), and the share of pixels that show."""
        template, weight = self._template, WEIGHT * self._known
        whole, shown = weight.sum() + 1e-3, _correlate(visible, weight)
        total = _correlate((patch**2).sum(axis=2) * visible, weight)
        total -= 2 * _correlate(patch * visible[..., None], template * weight[..., None])
        total += _correlate(visible, (template**2).sum(axis=2) * weight)
        mean = np.tensordot(surroundings, patch) / (surroundings.sum() + 1e-3)
        spread = (((template - mean) ** 2).sum(axis=2) * weight).sum() / whole
        return np.sqrt(np.maximum(total, 0) / (shown + 1e-3) / (spread + 10)), shown / whole

    def _standing_out(self, patch: Image, visible: Array, surroundings: Array) -> Array:
        """At each shift: how much more of the person's colours lie in their shape than around it."""
        person, around = (h[_bins(patch)] for h in (self._colours, _histogram(patch, surroundings)))
        return _correlate((person - around) / (person + around + 1e-3) * visible, CONTRAST)

    def _adapt(self, image: Image, face: Box, others: Sequence[Box], elapsed: float) -> None:
        patch, visible, _ = _window(image, face, 0, others)
        rate = np.maximum(np.minimum(RATES * elapsed, 1), 1 - self._known[..., None])
        self._template += rate * visible[..., None] * (patch - self._template)
        self._known = np.maximum(self._known, visible)
        self._colours += min(COLOUR_RATE * elapsed, 1) * (_histogram(patch, WEIGHT * visible) - self._colours)


def _window(image: Image, face: Box, reach: int, others: Sequence[Box]) -> tuple[Image, Array, Box]:
    """The template's surroundings, which of their pixels can be seen, and where they lie."""
    (x, y), step = face.centre, face.size / UNIT
    width, height = WIDTH + 2 * reach, HEIGHT + 2 * reach
    corner = (x - (CENTRE[0] + reach) * step, y - (CENTRE[1] + reach) * step)
    region = Box(*(round(value) for value in (*corner, width * step, height * step)))
    rows, columns = (
        np.arange(n) * step + step / 2 + start for n, start in ((height, region.y), (width, region.x))
    )
    visible = np.outer(
        (rows > 0) & (rows < image.shape[0]), (columns > 0) & (columns < image.shape[1])
    ).astype(np.float32)
    for other in others:
        # Only someone nearer can hide us, and a face on our own chest is a print.
        if other.size > face.size and other.centre[1] < y + 1.5 * face.size:
            middle = ((other.centre[0] - region.x) / step, (other.centre[1] - region.y) / step)
            outline(visible, middle, 1.15 * other.size / step, 0)
    return cut(image, region, width, height), visible, region


def _bins(patch: Image) -> Array:
    bins: Array = (patch >> 5) @ np.array([64, 8, 1])
    return bins


def _histogram(patch: Image, weights: Array) -> Array:
    return np.bincount(_bins(patch).ravel(), weights.ravel(), 512) / float(weights.sum() + 1e-3)


def _correlate(image: Array, kernel: Array) -> Array:
    return cv2.matchTemplate(image.astype(np.float32), kernel.astype(np.float32), cv2.TM_CCORR)


def _peak(costs: Array, best: int) -> float:
    """How far from `best` the bottom of a parabola through it lies."""
    if not 0 < best < len(costs) - 1:
        return 0.0
    before, at, after = costs[best - 1 : best + 2]
    return float(np.clip((before - after) / (2 * max(before + after - 2 * at, 1e-6)), -0.5, 0.5))
