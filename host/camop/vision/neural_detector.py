"""The neural face detector."""

from math import sqrt
from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.vision.cells import cells_above
from camop.vision.detector import MOST_PIXELS, Detector, Roi
from camop.vision.face import Face, distinct
from camop.vision.litert import Network

WEAKEST = 0.03  # below this score every cell is a candidate

# The network knows faces of 12 to 230 px, so a photo may need looks at other scales.
LEAST_SIDE = 128
LARGE_FACE, STEP_BACK = 180, 4
SMALL_FACE, ZOOM, ZOOM_SIDE, MOST_ZOOMS = 16, 2, 128, 16
HINT, SURE = 0.15, 0.7  # a small face that scores between these is worth a closer look


class NeuralDetector(Detector):
    """Inside, a face is a row: x, y, w, h, score, then five landmarks as x, y."""

    name = "neural"

    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        self.network = Network("detector", (64, 64), threads, folder)
        self.min_score = self.network.thresholds["score"]
        self.overlap = self.network.thresholds["overlap"]

    def look(self, image: Image, look: Roi, min_score: float) -> list[Face]:
        return _faces(self._rows(image, look, min_score))

    def detect(self, image: Image, min_score: float | None = None) -> list[Face]:
        min_score = self.min_score if min_score is None else max(min_score, WEAKEST)
        picture = Box.of(image)
        scale = min(sqrt(MOST_PIXELS / picture.area), max(1, LEAST_SIDE / max(picture.w, picture.h)))
        rows = self._rows(image, Roi.over(picture, scale), min(min_score, HINT))
        rows = self._with_small_faces(image, rows, scale, min_score)
        faces = _faces(rows[rows[:, 4] >= min_score])
        while min(picture.w, picture.h) * scale > LARGE_FACE:
            wider = self.look(image, Roi.over(picture, scale / STEP_BACK), max(min_score, HINT))
            if large := [face for face in wider if face.box.size * scale > LARGE_FACE]:
                faces = distinct(faces + large, self.overlap)
            scale /= STEP_BACK
        return faces

    def _with_small_faces(self, image: Image, rows: Array, scale: float, min_score: float) -> Array:
        """Look again, enlarged, where there are hints of small faces: far cheaper than enlarging all."""
        small = np.sqrt(rows[:, 2] * rows[:, 3]) * scale < SMALL_FACE
        centres = rows[:, :2] + rows[:, 2:4] / 2
        doubt = np.where(small & (rows[:, 4] >= HINT) & (rows[:, 4] < SURE), rows[:, 4], 0)
        side = ZOOM_SIDE / ZOOM / scale
        reach = side / 2 - SMALL_FACE / 2 / scale  # a small face this near a look's middle is whole in it
        closer: list[Array] = []
        kept = np.ones(len(rows), bool)
        while doubt.any() and len(closer) < MOST_ZOOMS:
            group = (doubt > 0) & (np.abs(centres - centres[doubt.argmax()]).max(1) < 2 * reach)
            hints = centres[group]
            middle = np.clip(
                (hints.min(0) + hints.max(0)) / 2, *(centres[doubt.argmax()] + [[-reach], [reach]])
            )
            found = self._rows(
                image, Roi.over(Box.around(tuple(middle), side, side), ZOOM * scale), min_score
            )
            inside = np.abs(found[:, :2] + found[:, 2:4] / 2 - middle).max(1) < 1.1 * reach
            closer.append(found[inside & (found[:, 2] * scale < 1.5 * SMALL_FACE)])
            covered = np.abs(centres - middle).max(1) < 1.01 * reach
            kept &= ~(covered & (doubt > 0))
            doubt[covered] = 0
        return self._suppressed(np.concatenate([rows[kept], *closer])) if closer else rows

    def _rows(self, image: Image, look: Roi, min_score: float) -> Array:
        numbers, centres, strides = cells_above(self.network, image, look, min_score)
        if not len(numbers):
            return np.empty((0, 15), np.float32)
        return self._suppressed(_decoded(numbers, centres, strides))

    def _suppressed(self, rows: Array) -> Array:
        return rows[list(cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 4].tolist(), 0, self.overlap))]


def _decoded(numbers: Array, centres: Array, strides: Array) -> Array:
    size = np.exp(numbers[:, 3:5]) * strides
    marks = centres[:, None] + numbers[:, 5:].reshape(-1, 5, 2) * np.sqrt(size[:, :1] * size[:, 1:])[:, None]
    corner = centres + numbers[:, 1:3] * strides - size / 2
    return np.concatenate([corner, size, 1 / (1 + np.exp(-numbers[:, :1])), marks.reshape(-1, 10)], axis=1)


def _faces(rows: Array) -> list[Face]:
    return [
        Face(Box(*row[:4]), row[4], tuple(zip(row[5::2], row[6::2], strict=True))) for row in rows.tolist()
    ]
