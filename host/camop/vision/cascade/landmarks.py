"""Five landmarks from a rough guess: each step cuts the face out, and a linear map says how to correct it."""

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.vision.align import TEMPLATE, similarity

SIDE = 48
USUAL = (np.array(TEMPLATE) - (56, 68)) * 0.5 + SIDE / 2
HOG = cv2.HOGDescriptor((SIDE, SIDE), (12, 12), (6, 6), (6, 6), 8, _signedGradient=True)


def appearance(grey: Array, marks: Array) -> tuple[Array, Array]:
    """Gradient histograms of the face as `marks` would align it, and the matrix that does so."""
    matrix = similarity(marks.tolist(), USUAL.tolist())
    factor = int(np.clip(1 / max(np.hypot(*matrix[0, :2]), 1e-3), 1, 4))  # a large face is averaged down
    crop = cv2.warpAffine(grey, matrix * factor, (SIDE * factor,) * 2, borderMode=cv2.BORDER_REPLICATE)
    crop = cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.append(HOG.compute(crop), np.float32(1)), matrix


def refined(grey: Array, marks: Array, steps: Array) -> Array:
    for step in steps:
        looks, matrix = appearance(grey, marks)
        marks = moved(USUAL + (looks @ step).reshape(5, 2), cv2.invertAffineTransform(matrix))
    return marks


def moved(points: Array, matrix: Array) -> Array:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])
