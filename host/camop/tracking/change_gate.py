"""Thumbnails of a face. Comparing two is cheap, and tells when an embedding is worth its cost."""

from math import sqrt

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import cut

SIDE = 12
# Change is 1 less the correlation. Two people differ by over 0.1; one face, frame to frame, by about 0.02.
DRIFT = 0.35  # allowed since the last embedding
SUDDEN, RESTLESS = 0.07, 3.0  # allowed since the last frame: this, or so many times the track's usual


def glimpse(image: Image, box: Box) -> Array:
    small = cv2.resize(cut(image, box, 2 * SIDE, 2 * SIDE), (SIDE, SIDE)).astype(np.float32).ravel()
    small -= small.sum() / small.size
    return small / (sqrt(small @ small) + 1e-3)


class ChangeGate:
    def __init__(self) -> None:
        self._last: Array = np.zeros(SIDE * SIDE * 3, np.float32)
        self._checked = self._last
        self._usual = 0.0

    def steady(self, look: Array) -> bool:
        sudden = 1 - look @ self._last > max(SUDDEN, RESTLESS * self._usual)
        # A jolt of the box is no news if the face still looks as it did when it was last recognised.
        return bool(1 - look @ self._checked <= (SUDDEN if sudden else DRIFT))

    def take(self, look: Array, checked: bool) -> None:
        self._usual += 0.1 * (min(1 - float(look @ self._last), 0.1) - self._usual)
        self._last = look
        if checked:
            self._checked = look
