"""Cut a face out upright, at the size and place that the recognizer expects."""

from collections.abc import Sequence

import cv2
import numpy as np

from camop.core.geometry import Array, Image, Point

SIDE = 112
TEMPLATE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)


def similarity(source: Sequence[Point], target: Sequence[Point]) -> Array:
    """The 2x3 turn, scale and shift that takes `source` nearest to `target`, by least squares."""
    a, b = (np.array([complex(*point) for point in points]) for points in (source, target))
    centred = a - a.mean()
    turn = np.vdot(centred, b) / max(np.vdot(centred, centred).real, 1e-9)
    shift = b.mean() - turn * a.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def align(image: Image, landmarks: Sequence[Point]) -> Image:
    matrix = similarity(landmarks, TEMPLATE)
    # A large face is cut out larger and then averaged down, or its noise and fine detail would alias.
    factor = int(np.clip(1 / max(np.hypot(*matrix[0, :2]), 1e-3), 1, 4))
    crop = cv2.warpAffine(image, matrix * factor, (SIDE * factor, SIDE * factor))
    return crop if factor == 1 else cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
