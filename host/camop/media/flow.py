"""How the scenery moves across the picture, by following corners."""

from collections.abc import Iterable

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import resized


class Corners:
    """The corners of one picture, outside `avoid`. Work is done `width` pixels wide; points are full-size."""

    def __init__(self, image: Image, width: int, most: int, avoid: Iterable[Box] = ()) -> None:
        self._width, self._scale = width, image.shape[1] / width
        self._grey = self._shrunk(image)
        mask = np.full_like(self._grey, 255)
        for box in avoid:
            x, y, w, h = (round(value / self._scale) for value in box)
            cv2.rectangle(mask, (x, y, w, h), 0, -1)
        strength = cv2.cornerMinEigenVal(self._grey, 5)
        mask[strength < 2e-4] = 0  # weaker ones are sensor noise
        found = cv2.goodFeaturesToTrack(self._grey, most, 0.01, width / 28, mask=mask, blockSize=5)
        self._corners = np.empty((0, 1, 2), np.float32) if found is None else found
        self.points: Array = (self._corners[:, 0] + 0.5) * self._scale

    def find_in(self, image: Image) -> Array:
        """Where each of `points` is in a later picture; NaN for one that is lost."""
        moved, found, error = cv2.calcOpticalFlowPyrLK(
            self._grey, self._shrunk(image), self._corners, self._corners.copy(), winSize=(15, 15)
        )
        places: Array = np.where((found == 1) & (error < 20), (moved[:, 0] + 0.5) * self._scale, np.nan)
        return places

    def _shrunk(self, image: Image) -> Array:
        return cv2.cvtColor(
            resized(image, self._width, round(image.shape[0] / self._scale)), cv2.COLOR_RGB2GRAY
        )


def too_dark(image: Image) -> bool:
    return bool(image[::16, ::16].mean() < 14)
