"""The face detector's samples: squares cut from scenes, mostly round a face, at any size and some tilt."""

from collections.abc import Sequence

import cv2
import numpy as np

from camop.core.geometry import Array, Image
from camop.errors import CamopError
from tools.train.neural.scenes import IGNORED, KIND, LANDMARKS, LURE, TARGET, Scene, scaled

SIDE, MOST_MARKS = 256, 80
FACE_SIZES = 12, 230
SMALLEST = 7  # pixels; a face below it is ignored
MIRRORED = [1, 0, 2, 4, 3]  # the landmarks' order, left first, after a flip


class Crops:
    """Each is a picture and its marks, padded to one length.

    A `tiled` crop is filled with copies of its scene, which are not marked.
    """

    def __init__(self, groups: Sequence[Sequence[Scene]], tiled: bool = False) -> None:
        """The groups take turns, so that a short one counts as much as a long one."""
        self._groups, self._tiled = [group for group in groups if group], tiled
        if not self._groups:
            raise CamopError("There is no picture to train on. Give some that can be read.")

    def __getitem__(self, number: int) -> tuple[Image, Array]:
        rng = np.random.default_rng(number)
        group = self._groups[number % len(self._groups)]
        scene = group[int(rng.integers(len(group)))]
        image = scene.image
        anchor, scale = self._aim(image, scene.marks, rng)
        shrink = min(1, 2 * scale)  # beforehand, as a warp does not average
        image, marks = scaled(image, scene.marks, shrink)
        angle = rng.uniform(-35, 35) * (rng.random() < 0.25)
        matrix = cv2.getRotationMatrix2D((0, 0), angle, scale / shrink) * [rng.choice([-1, 1]), 1, 1]
        matrix[:, 2] = rng.uniform(0.08, 0.92, 2) * SIDE - matrix[:, :2] @ (anchor * shrink)
        fill = float(rng.integers(256) * rng.integers(2))
        return warped(image, matrix, (SIDE, SIDE), fill, self._tiled), _moved(marks, matrix)

    def _aim(self, image: Image, marks: Array, rng: np.random.Generator) -> tuple[Array, float]:
        """A point of the scene that will be in the crop, and the scale."""
        sizes = np.sqrt(marks[:, 2] * marks[:, 3])
        (targets,) = np.nonzero((marks[:, KIND] != IGNORED) & (sizes > 5))
        if not len(targets) or rng.random() < 0.15:
            return rng.uniform(0.25, 0.75, 2) * image.shape[1::-1], np.exp(rng.uniform(-0.7, 0.9))
        target = rng.choice(targets)
        if marks[target, KIND] == LURE:  # it deceives at about the size that it has
            return marks[target, :2], np.exp(rng.uniform(-0.6, 0.4))
        scale = np.exp(rng.uniform(*np.log(FACE_SIZES))) / sizes[target]
        least = 0 if self._tiled else rng.uniform(0.4, 0.9)  # or the crop would be mostly empty
        return marks[target, :2], np.clip(scale, least, rng.uniform(1.3, 4))


def warped(image: Image, matrix: Array, size: tuple[int, int], fill: float, tiled: bool = False) -> Image:
    # OpenCV counts from the middle of the first pixel, and marks from its corner.
    by_index = matrix.copy()
    by_index[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5
    border = cv2.BORDER_WRAP if tiled else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, by_index, size, borderMode=border, borderValue=(fill,) * 3)


def padded(marks: Array, length: int) -> Array:
    """So many rows, for a batch. If there are more, the largest are kept."""
    largest = marks[np.argsort(-marks[:, 2] * marks[:, 3])[:length]]
    return np.pad(largest, ((0, length - len(largest)), (0, 0))).astype(np.float32)


def _moved(marks: Array, matrix: Array) -> Array:
    turn, shift = matrix[:, :2], matrix[:, 2]
    centres, sides = marks[:, :2] @ turn.T + shift, marks[:, 2:4] * np.hypot(*turn[0])
    landmarks = marks[:, LANDMARKS].reshape(-1, 5, 2) @ turn.T + shift
    if np.linalg.det(turn) < 0:
        landmarks = landmarks[:, MIRRORED]
    outside, sizes = np.abs(centres - SIDE / 2) - SIDE / 2, np.sqrt(sides.prod(1))
    plain = (sizes >= SMALLEST) & (marks[:, 2:4].prod(1) >= 20) & (outside <= 0).all(1)
    kinds = np.where(plain & (marks[:, KIND] == TARGET), TARGET, IGNORED)
    moved = np.column_stack([centres, sides, kinds, landmarks.reshape(-1, 10)])
    return padded(moved[(outside < sides / 2).all(1) & (marks[:, KIND] != LURE)], MOST_MARKS)
